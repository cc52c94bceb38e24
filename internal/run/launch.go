package run

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/cgroup"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/run/control"
)

// OwnerCommand is the argument with which this program must call [Own].
const OwnerCommand = "owner"

// A launch is a [Request] on its way to a new owner.
type launch struct {
	// Resume is the id of the run to go on with, if any.
	Resume           string
	Dir, Name, Agent string
	Argv             []string
	Options          Options
	Wiring           wiring
	// OwnStderr says that the command's standard error is the owner's, and not the terminal.
	Detach, Typing, OwnStderr bool
}

// A progress is what a new owner tells the process that started it.
type progress struct {
	Update     update
	Note       string
	Copied     *[2]int64 // files and bytes
	Installing *toolchain.Progress
	// Run is set when the command is about to start, which waits for an input; and with the Outcome.
	Run     string
	Outcome *Outcome
}

// needsOwner reports whether the run could outlive this process, and so needs one of its own.
func (r Request) needsOwner() bool {
	_, isFile := r.Stderr.(*os.File)
	return r.terminal == nil && (r.Detach || r.direct() && isFile)
}

// launchOwner carries out a request in a new process, and shows its terminal
// until the run ends or is detached. Until then, the owner dies with this process.
func launchOwner(ctx context.Context, resume string, request Request) (*Outcome, error) {
	l := launch{
		Resume: resume, Dir: request.Dir, Name: request.Name, Agent: request.Agent, Argv: request.Argv,
		Options: request.Options, Detach: request.Detach, Typing: request.atTerminal(),
	}
	l.Options.Sandbox.Progress = nil
	stderr := request.Stderr
	if request.Detach {
		l.Wiring.Size = request.size()
		request.Stdin, request.Stdout, request.Stderr = nil, nil, nil
	} else {
		l.OwnStderr, request.Stderr = stdio.Streams(request.streams())[2] != wire.Terminal, request.Stdout
	}
	streams, err := newRelay(request)
	if err != nil {
		return nil, err
	}
	defer streams.close()
	if !request.Detach {
		l.Wiring = streams.wiring
	}
	file, _ := stderr.(*os.File)
	owner, conn, err := startOwner(file, streams.far)
	if streams.sent(); err != nil {
		return nil, fmt.Errorf("cannot start the run's process: %w", err)
	}
	defer conn.Close()
	_ = conn.Send(l) // if that fails, so does the next read
	defer context.AfterFunc(ctx, func() { _ = conn.Send(input{Cancel: true}) })()
	following, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	outcome, err := follow(following, conn, streams, request)
	if outcome != nil && outcome.Detached {
		go owner.Wait() //nolint:errcheck // its end is in the record
	} else {
		_ = owner.Wait() // it has said how it ended
	}
	return outcome, err
}

func startOwner(stderr *os.File, streams []*os.File) (*exec.Cmd, *control.Conn, error) {
	cgroup.Claim() // while this process is alone
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	far := os.NewFile(uintptr(pair[1]), "the owner's end")
	defer far.Close()
	conn, err := connOf(pair[0])
	if err != nil {
		return nil, nil, err
	}
	owner := exec.Command(program, OwnerCommand)
	owner.ExtraFiles, owner.SysProcAttr = append([]*os.File{far}, streams...), &syscall.SysProcAttr{Setsid: true}
	if stderr != nil {
		owner.Stderr = stderr
	}
	if err := owner.Start(); err != nil {
		conn.Close()
		return nil, nil, err
	}
	return owner, conn, nil
}

// connOf takes over a socket.
func connOf(descriptor int) (*control.Conn, error) {
	file := os.NewFile(uintptr(descriptor), "the launcher's socket")
	defer file.Close()
	socket, err := net.FileConn(file)
	if local, ok := socket.(*net.UnixConn); ok {
		return control.NewConn(local), nil
	}
	return nil, errors.Join(errors.New("it is no local socket"), err)
}

// follow passes a new owner's progress to the observer, up to its last word.
func follow(ctx context.Context, conn *control.Conn, streams *relay, request Request) (*Outcome, error) {
	observer := request.Observer
	var r *Run
	for {
		var p progress
		if conn.Receive(&p) != nil {
			if r == nil {
				return nil, hint.Wrap(fmt.Errorf("the run's process %w", ErrKilled), "airlock ls shows what it left")
			}
			return nil, r.killed()
		}
		if p.Run != "" {
			var err error
			if r, err = find(p.Run); err != nil {
				_ = conn.Send(input{Cancel: true}) // it may have ended already
				return nil, err
			}
		}
		switch {
		case p.Update.Done:
			if p.Outcome != nil {
				p.Outcome.Run = r
			}
			return p.Outcome, p.Update.Failure.err()
		case p.Run != "":
			if observer.Started != nil {
				observer.Started(r)
			}
			_ = conn.Send(input{Continue: true}) // if that fails, so does the next read
			go forwardSignals(ctx, conn, request.Signals)
			streams.start(conn, r.shortcuts(ctx, request))
		case p.Note != "" && observer.Note != nil:
			observer.Note(p.Note)
		case p.Copied != nil && observer.Copying != nil:
			observer.Copying(p.Copied[0], p.Copied[1])
		case p.Installing != nil && observer.Installing != nil:
			observer.Installing(*p.Installing)
		default:
			streams.hear(p.Update, observer)
		}
	}
}
