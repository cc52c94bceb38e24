// Package airlock runs commands in a sandbox, on a copy of a project.
//
// It starts the installed airlock program, so the user's settings apply, and each
// session is a run: airlock review, apply and timeline take its [Session.ID]. A
// session ends with the program that started it, at the latest.
package airlock

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/base/visible"
)

const (
	// exitFailed is the program's exit status when it has failed itself.
	exitFailed = 125
	// maxSaid is how much of a command's errors explains its failure.
	maxSaid = 2000
)

// Config says how to start the program. The zero value takes it from PATH.
type Config struct {
	// Program is its name or path.
	Program string
	// Env is its environment, which no sandbox gets. Nil means this process's.
	Env []string
}

// A Client starts sessions. It may be used concurrently.
type Client struct{ config Config }

// Open finds the program.
func Open(config Config) (*Client, error) {
	var err error
	if config.Program, err = exec.LookPath(cmp.Or(config.Program, "airlock")); err != nil {
		return nil, fmt.Errorf("airlock: install it, or set Config.Program: %w", err)
	}
	return &Client{config}, nil
}

// command prepares a call of the program, which is asked to end when ctx does.
func (c *Client) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.config.Program, args...)
	cmd.Env, cmd.WaitDelay = c.config.Env, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// A Spec describes a session. What it leaves open comes from the user's settings.
type Spec struct {
	// Dir is a folder of the project; empty means the current one.
	Dir string
	// Offline leaves no network. Allow locks it to some hosts.
	Offline bool
	Allow   []string
	// Env holds NAME=VALUE, or NAME for the value in [Config.Env]. Give a secret in
	// the second way: other users of the machine can see the first.
	Env []string
	// Flags are more of those of airlock run, such as "--memory=2G" or "--isolation=vm".
	Flags []string
}

// A Session is a sandbox that stands until it is closed. It may be used concurrently.
type Session struct {
	client  *Client
	id, dir string
	close   func() error
}

// Start copies the project and builds a sandbox around it. ctx bounds only that.
// The caller must close the session.
func (c *Client) Start(ctx context.Context, spec Spec) (*Session, error) {
	args := append([]string{"run", "--quiet"}, spec.Flags...)
	if spec.Offline {
		args = append(args, "--net=none")
	}
	for _, host := range spec.Allow {
		args = append(args, "--allow="+host)
	}
	for _, variable := range spec.Env {
		args = append(args, "--env="+variable)
	}
	life, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abandon)()
	// The run's own command waits for the end of its input, which this process holds.
	cmd := c.command(life, append(args, "--", "sh", "-c", `echo "$AIRLOCK_RUN"; read _ || :`)...)
	var said bytes.Buffer
	cmd.Dir, cmd.Stderr = spec.Dir, &said
	hold, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		abandon()
		return nil, fmt.Errorf("airlock: %w", err)
	}
	s := &Session{client: c, dir: spec.Dir, close: sync.OnceValue(func() error {
		defer abandon()
		hold.Close()
		err := cmd.Wait()
		return explain(err, said.String())
	})}
	line, err := bufio.NewReader(out).ReadString('\n')
	if s.id = strings.TrimSpace(line); err != nil || ctx.Err() != nil {
		ended := s.Close()
		return nil, cmp.Or(ctx.Err(), ended, err)
	}
	return s, nil
}

// explain adds what the program has said to its failure.
func explain(err error, said string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (%w)", cmp.Or(strings.TrimSpace(said), "airlock"), err)
}

// ID returns the id of the session's run.
func (s *Session) ID() string { return s.id }

// A Command runs in the folder of the [Spec]. A nil stream is the null device.
type Command struct {
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a command and returns its exit code. Commands share files, the loopback
// device and what they leave in the background. The code 125 comes with an error,
// since it also says that Airlock has failed. Ending ctx ends the command.
func (s *Session) Exec(ctx context.Context, command Command) (exitCode int, err error) {
	if len(command.Argv) == 0 {
		return -1, errors.New("airlock: there is no command to run")
	}
	cmd := s.client.command(ctx, append([]string{"shell", s.id, "--"}, command.Argv...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, command.Stdin, command.Stdout, command.Stderr
	said := capped.Ends(maxSaid)
	if cmd.Stderr == nil {
		cmd.Stderr = said
	}
	err = cmd.Run()
	exitCode = cmd.ProcessState.ExitCode()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && exitCode > 0 && exitCode != exitFailed {
		err = nil
	}
	return exitCode, cmp.Or(ctx.Err(), explain(err, visible.Text(said.String())))
}

// must is Exec for a command whose every failure is an error.
func (s *Session) must(ctx context.Context, command Command) error {
	said := capped.Ends(maxSaid)
	command.Stderr = said
	code, err := s.Exec(ctx, command)
	if err == nil && code != 0 {
		err = fmt.Errorf("exit status %d", code)
	}
	return explain(err, visible.Text(said.String()))
}

// ReadFile streams a file inside to w. A relative path starts at the folder of the [Spec].
func (s *Session) ReadFile(ctx context.Context, path string, w io.Writer) error {
	return s.must(ctx, Command{Argv: []string{"sh", "-c", `exec cat <"$1"`, "airlock", path}, Stdout: w})
}

// WriteFile streams r into a file inside, and makes the folders above it.
func (s *Session) WriteFile(ctx context.Context, path string, r io.Reader) error {
	const script = `mkdir -p -- "$(dirname -- "$1")" && exec cat >"$1"`
	return s.must(ctx, Command{Argv: []string{"sh", "-c", script, "airlock", path}, Stdin: r})
}

func (s *Session) call(ctx context.Context, args ...string) ([]byte, error) {
	var said bytes.Buffer
	cmd := s.client.command(ctx, args...)
	cmd.Dir, cmd.Stderr = s.dir, &said
	out, err := cmd.Output()
	return out, cmp.Or(ctx.Err(), explain(err, said.String()))
}

// Snapshot saves the state of the copy under a name.
func (s *Session) Snapshot(ctx context.Context, name string) error {
	_, err := s.call(ctx, "snapshot", "save", "--", s.id, name)
	return err
}

// Restore takes the copy back to a snapshot.
func (s *Session) Restore(ctx context.Context, name string) error {
	_, err := s.call(ctx, "snapshot", "restore", "--", s.id, name)
	return err
}

// Diff returns what has changed in the copy, as airlock diff prints it. It also works after Close.
func (s *Session) Diff(ctx context.Context) ([]byte, error) { return s.call(ctx, "diff", s.id) }

// Close ends the sandbox and every process in it. The run is kept, and the project is
// as it was. It may be called twice.
func (s *Session) Close() error { return s.close() }
