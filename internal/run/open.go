package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/rules/secretread"
)

// The account and the working folder in a [Sandbox].
const (
	SandboxUser = "user"
	SandboxHome = "/home/user"
)

const (
	// sandboxKind is the [Record.Kind] of a [Sandbox].
	sandboxKind = "sandbox"
	// emptyFolder, in Airlock's state, stands for the project of a run that has none.
	emptyFolder = "empty"
)

// WorkArea returns the project and the working folder as the run's commands see them.
func (r *Run) WorkArea() (project, dir string) {
	if r.Kind == sandboxKind {
		return SandboxHome, SandboxHome
	}
	return r.Project, r.Dir
}

// A Sandbox is a run that a program holds open and sends commands to. It has no
// project and no command of its own. Its files go when it ends; its record,
// timeline and receipts stay.
type Sandbox struct {
	*live.Session
	// ID is the run's.
	ID     string
	Limits sandbox.Limits

	session *session
	ledger  *ledger.Ledger
	servers servers
	signals chan os.Signal
	done    chan struct{}
	err     error // once done

	mu       sync.RWMutex
	redactor timeline.Redactor // of the secrets that single commands were given
}

// OpenSandbox makes a sandbox, and returns when it stands. ctx bounds only that.
// The caller must close it.
func OpenSandbox(ctx context.Context, book *ledger.Ledger, request SandboxRequest) (*Sandbox, error) {
	native.Expect()
	b := &Sandbox{ledger: book, signals: make(chan os.Signal, 1), done: make(chan struct{})}
	s, release, err := b.create(request)
	if err != nil {
		return nil, err
	}
	b.session, b.ID, b.Limits, s.assemble = s, s.run.ID, s.limits, b.assemble
	ready := make(chan struct{})
	s.request.Signals, s.request.Observer.Started = b.signals, func(*Run) {
		b.Session, s.Dir = s.sandbox, SandboxHome
		close(ready)
	}
	life, abandon := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(b.done)
		defer abandon()
		defer release()
		b.err = b.carryOut(life)
	}()
	select {
	case <-ready:
		native.Expect() // for the next one
		return b, nil
	case <-ctx.Done():
		abandon()
		return nil, errors.Join(ctx.Err(), b.Close())
	case <-b.done:
		return nil, cmp.Or(b.Err(), sandbox.ErrClosed)
	}
}

// create plans the session, and gives it its run, locked.
func (b *Sandbox) create(request SandboxRequest) (s *session, release func(), err error) {
	options, err := request.options()
	if err != nil {
		return nil, nil, err
	}
	s = &session{argv: []string{sandboxKind, request.Template}}
	s.request.Argv = s.argv
	if s.walls, err = request.walls(options); err != nil {
		return nil, nil, err
	}
	if s.place, err = placeOf(workspace.Project{}); err != nil {
		return nil, nil, err
	}
	s.Root = filepath.Join(s.state, emptyFolder)
	s.Dir = s.Root
	if err := os.MkdirAll(s.Root, 0o700); err != nil {
		return nil, nil, fmt.Errorf("cannot keep a run: %w", err)
	}
	if s.shown, err = s.readOnly(s.mounts); err != nil {
		return nil, nil, err
	}
	s.userEnv, _ = share.Env(s.env)
	if err := s.planGrants(options); err != nil {
		return nil, nil, err
	}
	s.run, release, err = create(s.state, Record{
		Version: recordVersion, Kind: sandboxKind, Created: time.Now().UTC(), Project: s.Root, Dir: s.Dir,
		Argv: s.argv, Options: options.forRecord(), Sessions: []Session{s.entry()},
	})
	return s, release, err
}

func (b *Sandbox) carryOut(ctx context.Context) (err error) {
	s := b.session
	var outcome *Outcome
	if s.copy, err = workspace.New(s.run.WorkspaceDir(), s.Project, workspace.Options{}); err == nil {
		outcome, err = s.carryOut(ctx, s.copy.Fill)
	}
	if outcome == nil {
		return errors.Join(err, discard(s.run.folder))
	}
	return errors.Join(err, workspace.Remove(s.run.home()))
}

// assemble builds the sandbox. It has the user's programs, and nothing else of theirs.
func (b *Sandbox) assemble(ctx, building context.Context) (*live.Session, error) {
	s := b.session
	tools, err := s.toolchains(building)
	if err != nil {
		return nil, err
	}
	tools.MoveHome(s.home, SandboxHome)
	way := s.egress()
	if way == nil { // servers inside are reached through the gateway
		way = &egress.Config{Policy: egress.Policy{Locked: true, NoForward: true}}
	}
	account, record := sandbox.Account{Name: SandboxUser}, s.recorder()
	return live.Start(ctx, live.Spec{
		Tier: s.tier,
		Walls: sandbox.Spec{
			Mounts: []sandbox.Mount{{Source: s.run.home(), Target: SandboxHome, Access: sandbox.Writable}},
			Home:   SandboxHome, User: account, Limits: s.limits, WatchReads: s.reads, WatchNames: secretread.Names(),
		},
		Tools: tools, Shown: s.shown, Covers: s.covers(), Dir: SandboxHome,
		DefaultEnv: slices.Concat([]string{"AIRLOCK_RUN=" + b.ID}, account.Env(), mending), Env: s.userEnv,
		Egress: way,
		Front: func(gateway *egress.Gateway) sandbox.Network {
			b.servers.Gateway = gateway
			return &b.servers
		},
		Events: func(e timeline.Event) {
			b.mu.RLock()
			defer b.mu.RUnlock()
			record(b.redactor.Event(e))
		},
		Ledger: b.ledger, Subject: map[string]string{"run": b.ID},
	})
}

// Exec is [live.Session.Exec]. Secrets in the command's variables stay out of the timeline.
func (b *Sandbox) Exec(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	b.conceal(cmd.Env)
	return b.Session.Exec(ctx, cmd)
}

// AdmitCode gives a receipt and a line of the timeline to code that is about to
// be sent, with these variables, to an interpreter inside.
func (b *Sandbox) AdmitCode(code string, env []string) error {
	b.conceal(env)
	digest := ledger.Digest([]byte(code))
	subject := map[string]string{"run": b.ID, "code": digest}
	_, err := b.ledger.Append(ledger.Entry{Kind: "command", Decision: decisionStarted, Subject: subject})
	if err != nil {
		return fmt.Errorf("the code has no receipt, so it does not run: %w", err)
	}
	b.session.step("the interpreter was sent code %.19s", digest)
	return nil
}

func (b *Sandbox) conceal(env []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		for _, secret := range share.Secrets(name, value) {
			b.redactor.Add(name, secret)
		}
	}
}

// Dial connects to a TCP server inside.
func (b *Sandbox) Dial(ctx context.Context, port int) (net.Conn, error) {
	return b.servers.dial(ctx, port)
}

// Done is closed once the sandbox has ended, for whatever reason, and its run is summed up.
func (b *Sandbox) Done() <-chan struct{} { return b.done }

// Err waits for the sandbox's end, and says what failed.
func (b *Sandbox) Err() error {
	<-b.done
	return b.err
}

// Close ends the sandbox, and returns [Sandbox.Err]. It may be called twice.
func (b *Sandbox) Close() error {
	select {
	case b.signals <- syscall.SIGTERM:
	default:
	}
	return b.Err()
}
