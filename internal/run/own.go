package run

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/run/control"
)

// launcherSocket is a new owner's descriptor for the process that started it. The terminal's pipes follow.
const launcherSocket = 3

// An owner is a process that exists for one session of one run.
type owner struct {
	launch
	conn     *control.Conn
	terminal *terminal
	first    *viewer // the launcher, unless the run starts detached
	signals  chan os.Signal
	cancel   func()
	// ready is closed once the launcher has shown what precedes the command.
	ready chan struct{}
}

// Own is the whole life of the process that [Start] and [Run.Resume] launch for a
// run which has a terminal or is detached.
func Own(ctx context.Context) error {
	conn, err := connOf(launcherSocket)
	o := &owner{conn: conn, signals: make(chan os.Signal, maxSignals), ready: make(chan struct{})}
	if err == nil {
		native.Expect()
		err = conn.Receive(&o.launch)
	}
	if err != nil {
		return hint.New("this command is for Airlock's own use", "airlock run --detach starts a run in the background")
	}
	ctx, o.cancel = context.WithCancel(ctx)
	defer o.cancel()
	if o.terminal = newTerminal(o.Wiring); o.OwnStderr {
		o.terminal.Stderr = os.Stderr
	}
	if !o.Detach {
		var p pipes
		p[keysPipe], p[screenPipe] = control.Adopt(launcherSocket+1), control.Adopt(launcherSocket+2)
		o.first = newViewer(p, func(u update) { o.tell(progress{Update: u}) })
		o.terminal.show(o.first)
	}
	go o.listen()
	o.endOnSignal()

	outcome, err := o.carryOut(ctx)
	last := progress{Update: update{Done: true, Failure: failureOf(err)}, Outcome: outcome}
	if outcome != nil {
		last.Run, outcome.Run = outcome.Run.ID, nil
	}
	o.tell(last)
	return nil
}

// tell fails once the launcher has gone, which listen sees to.
func (o *owner) tell(p progress) { _ = o.conn.Send(p) }

func (o *owner) carryOut(ctx context.Context) (*Outcome, error) {
	o.Options.Sandbox.Progress = os.Stderr
	request := Request{
		Dir: o.Dir, Name: o.Name, Argv: o.Argv, Agent: o.Agent, Options: o.Options, Detach: o.Detach,
		Signals: o.signals, terminal: o.terminal, typing: o.Typing,
		Observer: Observer{
			Copying:    func(files, bytes int64) { o.tell(progress{Copied: &[2]int64{files, bytes}}) },
			Installing: func(p toolchain.Progress) { o.tell(progress{Installing: &p}) },
			Note:       func(text string) { o.tell(progress{Note: text}) },
			Started:    func(r *Run) { o.started(ctx, r.ID) },
			Network:    o.terminal.notice,
		},
	}
	if o.Resume == "" {
		return Start(ctx, request)
	}
	r, err := find(o.Resume)
	if err != nil {
		return nil, err
	}
	return r.Resume(ctx, request)
}

func (o *owner) started(ctx context.Context, id string) {
	if !o.OwnStderr { // whoever reads the launcher's must see it end with the launcher
		_ = unix.Dup2(int(os.Stdout.Fd()), unix.Stderr) // both are open
	}
	o.tell(progress{Run: id})
	select {
	case <-o.ready:
	case <-ctx.Done():
		return
	}
	release := func() { o.tell(progress{Update: update{Done: true}, Outcome: &Outcome{Detached: true}}) }
	if o.Detach {
		o.terminal.detached.Store(true)
		release()
		return
	}
	go func() {
		<-o.first.gone
		release()
	}()
}

// listen takes what the launcher says. Until the run is detached, the two are as one process.
func (o *owner) listen() {
	for started := false; ; {
		var in input
		switch err := o.conn.Receive(&in); {
		case o.terminal.detached.Load():
			return
		case err != nil:
			os.Exit(ExitKilled)
		case in.Cancel:
			o.cancel()
		case in.Signal != 0:
			offer(o.signals, os.Signal(in.Signal))
		case !started && in.Continue:
			started = true
			close(o.ready)
		default:
			o.terminal.hear(o.first, in)
		}
	}
}

// endOnSignal gives the command time to end when the owner is told to, as at a shutdown.
func (o *owner) endOnSignal() {
	// With its reader gone, a write to standard error must fail rather than kill the owner.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	told := make(chan os.Signal, 1)
	signal.Notify(told, syscall.SIGTERM)
	go func() {
		offer(o.signals, <-told)
		time.AfterFunc(StopGrace, o.cancel)
	}()
}
