package e2b

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

type startRequest struct {
	Process struct {
		Cmd  string            `json:"cmd"`
		Args []string          `json:"args,omitempty"`
		Env  map[string]string `json:"envs,omitempty"`
		Dir  string            `json:"cwd,omitempty"`
	}
	PTY   *terminal
	Tag   *string
	Stdin *bool // on, unless it is said
}

type terminal struct{ Size struct{ Rows, Cols uint16 } }

func (t *terminal) size() sandbox.WindowSize {
	return sandbox.WindowSize{Rows: t.Size.Rows, Columns: t.Size.Cols}
}

// A selector names a process by its id or its tag.
type selector struct {
	Process struct {
		PID int
		Tag *string
	}
}

func (b *box) process(s selector) (*process, error) {
	tag := s.Process.Tag
	for _, p := range b.running() {
		if tag == nil && p.pid == s.Process.PID || tag != nil && p.asked.Tag != nil && *p.asked.Tag == *tag {
			return p, nil
		}
	}
	if tag != nil {
		return nil, notFound.errorf("no command with the tag %.80q is running", *tag)
	}
	return nil, notFound.errorf("no command with the pid %d is running", s.Process.PID)
}

// environ returns NAME=VALUE for each variable.
func environ(variables map[string]string) (env []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		entry := name + "=" + variables[name]
		if name == "" || strings.Contains(name, "=") || strings.Contains(entry, "\x00") {
			return nil, hint.Wrap(invalid.errorf("cannot set the variable %.80q", name),
				"a name has no =, and neither it nor its value has a NUL")
		}
		env = append(env, entry)
	}
	return env, nil
}

// workingDir checks a folder that a client has named.
func (b *box) workingDir(ctx context.Context, name string) (string, error) {
	dir := resolve(name)
	if name == "" {
		return dir, nil
	}
	if info, err := b.Stat(ctx, dir); err != nil || !info.Mode.IsDir() {
		return "", hint.Wrap(invalid.errorf("cannot work in %.200q, which is no folder", dir), "make it first")
	}
	return dir, nil
}

func startCommand(ctx context.Context, b *box, q startRequest, out stream) (err error) {
	cmd := sandbox.Command{Argv: append([]string{q.Process.Cmd}, q.Process.Args...)}
	if q.Process.Cmd == "" || strings.Contains(strings.Join(cmd.Argv, ""), "\x00") {
		return invalid.errorf("a command cannot be empty or hold a NUL byte")
	}
	if cmd.Env, err = environ(q.Process.Env); err != nil {
		return err
	}
	if cmd.Dir, err = b.workingDir(ctx, q.Process.Dir); err != nil {
		return err
	}
	p := newProcess(ctx, b, q)
	f := p.join()
	defer p.leave(f)
	go p.run(b, cmd)
	select {
	case <-p.started:
	case <-p.ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.pid == 0 && p.err == nil {
		return hint.Wrap(invalid.errorf("cannot run %.200q inside the sandbox", q.Process.Cmd),
			"commands need it in the template's image")
	} else if p.pid == 0 {
		return p.err
	}
	return relay(ctx, b, p, f, out)
}

func followCommand(ctx context.Context, b *box, q selector, out stream) error {
	p, err := b.process(q)
	if err != nil {
		return err
	}
	f := p.join()
	defer p.leave(f)
	return relay(ctx, b, p, f, out)
}

// relay sends a process's id, its output and its end.
func relay(ctx context.Context, b *box, p *process, f *follower, out stream) error {
	send := func(kind string, event any) error { return out.send(object{"event": object{kind: event}}) }
	keepAlive := time.NewTicker(keepAliveTime)
	defer keepAlive.Stop()
	err := send("start", object{"pid": p.pid})
	for err == nil {
		select {
		case piece := <-f.output:
			err = send("data", piece)
		case <-keepAlive.C:
			err = send("keepalive", empty{})
		case <-ctx.Done():
			return ctx.Err()
		case <-p.ended:
			if len(f.output) > 0 {
				continue
			}
			if p.err != nil && (!errors.Is(p.err, context.Canceled) || b.life.Err() != nil) {
				return p.err
			}
			return send("end", ending(p.result, b.Limits))
		}
	}
	return err
}

func ending(result sandbox.Result, limits sandbox.Limits) object {
	status := fmt.Sprint("exit status ", result.ExitCode)
	if result.Hit != "" {
		status += ": the sandbox " + limits.Explain(result.Hit)
	}
	end := object{"exitCode": result.ExitCode, "exited": true, "status": status}
	if result.ExitCode != 0 || result.Hit != "" {
		end["error"] = status
	}
	return end
}

func listCommands(_ context.Context, b *box, _ empty) (object, error) {
	var all []object
	for _, p := range b.running() {
		all = append(all, object{"pid": p.pid, "tag": p.asked.Tag, "config": p.asked.Process})
	}
	return object{"processes": all}, nil
}

type updateRequest struct {
	selector
	PTY *terminal
}

func resizeTerminal(ctx context.Context, b *box, q updateRequest) (none empty, err error) {
	p, err := b.process(q.selector)
	switch {
	case err != nil || q.PTY == nil:
		return none, err
	case p.asked.PTY == nil:
		return none, invalid.errorf("process %d has no terminal", p.pid)
	}
	return none, offer(ctx, p, p.sizes, q.PTY.size())
}

type input struct{ Stdin, PTY []byte }

func (p *process) take(ctx context.Context, in input) error {
	switch hasTerminal := p.asked.PTY != nil; {
	case p.input == nil:
		return hint.Wrap(invalid.errorf("process %d takes no input", p.pid), "start it with stdin set to true")
	case hasTerminal && in.Stdin != nil:
		return hint.Wrap(invalid.errorf("process %d has a terminal", p.pid), "send its input with the SDK's pty")
	case !hasTerminal && in.PTY != nil:
		return hint.Wrap(invalid.errorf("process %d has no terminal", p.pid), "send its input with the SDK's commands")
	}
	return p.send(ctx, append(in.Stdin, in.PTY...))
}

type inputRequest struct {
	selector
	Input input
}

func sendInput(ctx context.Context, b *box, q inputRequest) (none empty, err error) {
	p, err := b.process(q.selector)
	if err != nil {
		return none, err
	}
	return none, p.take(ctx, q.Input)
}

func streamInput(b *box, w http.ResponseWriter, r *http.Request) error {
	return withStream(b, w, r, func(ctx context.Context, out stream) error {
		var p *process
		for {
			var q struct {
				Start *selector
				Data  *inputRequest
			}
			err := readMessage(r.Body, &q)
			switch {
			case errors.Is(err, io.EOF):
				return out.send(empty{})
			case err != nil:
			case q.Start != nil:
				p, err = b.process(*q.Start)
			case q.Data != nil && p == nil:
				err = invalid.errorf("input came before its process was named")
			case q.Data != nil:
				err = p.take(ctx, q.Data.Input)
			}
			if err != nil {
				return err
			}
		}
	})
}

func closeStdin(_ context.Context, b *box, q selector) (none empty, err error) {
	p, err := b.process(q)
	switch {
	case err != nil || p.input == nil:
		return none, err
	case p.asked.PTY != nil:
		return none, hint.Wrap(invalid.errorf("a terminal's input cannot be closed"), "send it Ctrl-D")
	}
	return none, p.input.Close()
}

type signalRequest struct {
	selector
	Signal any // its name or its number
}

func sendSignal(ctx context.Context, b *box, q signalRequest) (none empty, err error) {
	p, err := b.process(q.selector)
	if err != nil {
		return none, err
	}
	switch signal := fmt.Sprint(q.Signal); signal {
	case "SIGNAL_SIGTERM", "15":
		return none, offer(ctx, p, p.signals, os.Signal(syscall.SIGTERM))
	case "SIGNAL_SIGKILL", "9":
		p.kill()
		<-p.ended
		return none, nil
	default:
		return none, invalid.errorf("the protocol has SIGTERM and SIGKILL, and no signal %.40s", signal)
	}
}
