package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

var errTimeout = errors.New("time limit")

// Exit codes as shells have them.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	// ExitKilled is also the code of a command that went down with its sandbox.
	ExitKilled = 128 + int(syscall.SIGKILL)
)

// A command is one call of Run or Exec.
type command struct {
	sandbox.Command
	*request
	client *Client
	main   bool
	streams
	// failure says why it never started.
	failure wire.Failure
}

// Run implements [sandbox.Sandbox].
func (c *Client) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	if c.hasMain.Swap(true) {
		return c.Result, errors.New("a sandbox ends with only one command")
	}
	return c.execute(ctx, &command{Command: cmd, client: c, main: true})
}

// Exec implements [sandbox.Sandbox].
func (c *Client) Exec(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	cmd.Idle = false
	return c.execute(ctx, &command{Command: cmd, client: c})
}

func (c *Client) execute(ctx context.Context, cmd *command) (result sandbox.Result, err error) {
	result = c.Result
	result.Mechanisms = maps.Clone(result.Mechanisms)
	if err := check(cmd.Command); err != nil {
		return result, err
	}
	defer c.Observe(cmd.Events)()
	if cmd.main { // a guest that has stopped reading must not hold up a cancelled start
		defer context.AfterFunc(ctx, func() { time.AfterFunc(killGrace, c.Kill) })()
	}

	began := time.Now()
	result.ExitCode = ExitKilled
	if err = cmp.Or(ctx.Err(), cmd.writeFiles(ctx)); err == nil {
		err = cmd.start(ctx)
	}
	if err == nil {
		err = cmd.supervise(ctx, &result)
	}
	result.Duration = time.Since(began)
	if err != nil {
		err = cmp.Or(ctx.Err(), err)
	}
	if cmd.main || cmd.sent && errors.Is(err, sandbox.ErrClosed) {
		err = c.Stop(&result, err)
	} else if c.Hit != nil {
		result.Hit = cmp.Or(result.Hit, c.Hit())
	}
	cmd.close(ctx)
	if err == nil && cmd.failure.Step != "" {
		err = cmd.reportFailure(&result)
	}
	return result, err
}

// check reports a command that no sandbox can run.
func check(cmd sandbox.Command) error {
	hasNUL := func(s string) bool { return strings.Contains(s, "\x00") }
	switch {
	case len(cmd.Argv) == 0 && !cmd.Idle:
		return errors.New("there is no command to run")
	case slices.ContainsFunc(cmd.Argv, hasNUL), slices.ContainsFunc(cmd.Env, hasNUL), hasNUL(cmd.Dir):
		return errors.New("a command's arguments, variables and folder cannot hold a NUL byte")
	}
	return nil
}

func (cmd *command) writeFiles(ctx context.Context) error {
	if !cmd.main { // whose failure must not end the sandbox
		if err := cmd.client.begin(nil); err != nil {
			return err
		}
	}
	return cmd.client.WriteFiles(ctx, cmd.Files)
}

func (cmd *command) start(ctx context.Context) error {
	c := cmd.client
	if cmd.Idle {
		cmd.request = c.newRequest(nil)
		return c.send(wire.KindStart, &wire.Start{Ref: cmd.Ref, MeterLater: c.MeterLater})
	}
	if err := c.takeTurn(ctx); err != nil {
		return err
	}
	defer func() { <-c.turn }()
	cmd.request = c.newRequest(cmd.Started)
	start := &wire.Start{
		Ref: cmd.Ref, Argv: cmd.Argv, Env: cmd.Env, Dir: cmp.Or(cmd.Dir, c.Home),
		Main: cmd.main, MeterLater: c.MeterLater, Announce: cmd.Started != nil,
	}
	if err := cmd.openStreams(start); err != nil {
		return err
	}
	err := c.send(wire.KindStart, start, cmd.pipes...)
	cmd.sent = err == nil
	return err
}

func (c *Client) takeTurn(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.ended:
		return c.gone()
	}
}

// supervise follows a command to its end. A time-out is an exit like any other;
// if the command had to be killed for another reason, the error says why.
func (cmd *command) supervise(ctx context.Context, result *sandbox.Result) error {
	c := cmd.client
	if timeout := cmp.Or(cmd.Timeout, c.Timeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(timeout), errTimeout)
		defer cancel()
	}
	done, err := cmd.relayUntilDone(ctx)
	if err != nil && ctx.Err() != nil {
		done = cmd.kill()
		if errors.Is(context.Cause(ctx), errTimeout) {
			done, err = wire.Done{Code: sandbox.ExitTimeout, Hit: string(sandbox.Timeout)}, nil
		}
	} else if err != nil {
		return err
	}
	result.ExitCode, result.Hit, cmd.failure = done.Code, sandbox.Limit(done.Hit), done.Failure
	return err
}

// relayUntilDone passes on signals and sizes.
func (cmd *command) relayUntilDone(ctx context.Context) (wire.Done, error) {
	c, signals := cmd.client, cmd.Signals
	var sizes <-chan sandbox.WindowSize
	if cmd.Terminal != nil {
		sizes = cmd.Terminal.Resized
	}
	for {
		select {
		case done := <-cmd.done:
			return done, nil
		case <-ctx.Done():
			return wire.Done{}, ctx.Err()
		case <-c.ended:
			if cmd.main && c.exit != nil {
				return *c.exit, nil
			}
			return c.await(ctx, cmd.request)
		case signal, open := <-signals:
			if open && cmd.Idle {
				return wire.Done{Hit: cmd.kill().Hit}, nil
			}
			if number, ok := signal.(syscall.Signal); ok {
				cmd.signal(number)
			}
			if !open {
				signals = nil
			}
		case size, open := <-sizes:
			if !open {
				sizes = nil
				continue
			}
			_ = cmd.pty.Resize(size.Rows, size.Columns) // the command may have just ended
		case <-cmd.stopped:
			if cmd.user != nil && cmd.main {
				cmd.user.Suspend()
			} else if cmd.Terminal != nil && cmd.Terminal.Stopped != nil {
				cmd.Terminal.Stopped(ctx)
			}
			cmd.signal(unix.SIGCONT)
		}
	}
}

func (cmd *command) signal(number syscall.Signal) {
	cmd.client.tell(wire.KindSignal, &wire.Signal{Ref: cmd.Ref, Number: int(number)})
}

// kill ends the command, and the sandbox with the main one.
func (cmd *command) kill() wire.Done {
	c, killed := cmd.client, wire.Done{Code: ExitKilled}
	if cmd.main {
		defer time.AfterFunc(killGrace, c.Kill).Stop()
		c.tell(wire.KindKill, nil)
		if <-c.ended; c.exit != nil {
			killed.Hit = c.exit.Hit
		}
		return killed
	}
	c.tell(wire.KindCancel, &cmd.Ref)
	// A process that is slow to die is no reason to end the others.
	ctx, cancel := context.WithTimeout(context.Background(), killGrace)
	defer cancel()
	if done, err := c.await(ctx, cmd.request); err == nil {
		return done
	}
	cmd.sent = false // so its pipes will not be ended from inside
	return killed
}

// reportFailure says why a command never started: as a shell would, if the program is at fault.
func (cmd *command) reportFailure(result *sandbox.Result) error {
	errno := unix.Errno(cmd.failure.Errno)
	if cmd.failure.Step != wire.StepExec {
		return cmd.client.Explain(cmd.failure.Step, errno)
	}
	var cause error = errno
	result.ExitCode = exitCannotRun
	switch errno {
	case unix.ENOENT:
		result.ExitCode, cause = exitNotFound, errors.New("not found inside the sandbox")
	case unix.ENOEXEC:
		cause = hint.New("not a program", "a script needs a first line such as #!/bin/sh")
	}
	to, text := cmd.Piped().Stderr, fmt.Sprintf("airlock: cannot run %q: %s\n", cmd.Argv[0], hint.Text(cause))
	if cmd.Terminal != nil && to == nil {
		to, text = cmd.Stdout, strings.ReplaceAll(text, "\n", "\r\n")
	}
	if to != nil {
		fmt.Fprint(to, text)
	}
	return nil
}
