package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/agent/bridge"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/grant"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A session is one sandbox's work on a run, from the plan to the receipt.
type session struct {
	place
	*walls
	request Request
	resumed bool

	// Decided by plan, before anything is made.
	argv      []string
	userEnv   []string
	shown     []sandbox.Mount // the user's mounts
	agentName string
	agent     agent.Setup
	// grantNames are as the user typed them.
	grantNames []string
	grants     *grant.Set
	approvals  *approval.Queue

	// assemble, if set, builds the sandbox in place of the usual one, and no command of the session's own runs in it.
	assemble func(ctx, building context.Context) (*live.Session, error)

	run       *Run
	copy      *workspace.Workspace
	sandbox   *live.Session
	ledger    *ledger.Ledger
	events    *timeline.Writer
	outcome   Outcome
	inbox     approval.Inbox
	suggester grant.Suggester
	tries     tries
	servers   []*bridge.Bridge

	// While the command runs, these reach it and end it.
	signals chan os.Signal
	kill    context.CancelCauseFunc

	mu sync.Mutex // held while the observer is called, and over outcome
}

// plan checks all that the user asked for, and changes nothing.
func plan(p place, ref string, request Request, options Options, resumed bool) (*session, error) {
	w, err := userWalls(options)
	if err != nil {
		return nil, err
	}
	s := &session{place: p, walls: w, request: request, resumed: resumed, argv: request.Argv}
	notes, err := w.tightenBy(p.Root, p.Dir)
	if err != nil && (!resumed || !errors.Is(err, os.ErrNotExist)) {
		return nil, err
	}
	for _, other := range p.also {
		more, err := w.tightenBy(other.Root, other.Root)
		if notes = append(notes, more...); err != nil && (!resumed || !errors.Is(err, os.ErrNotExist)) {
			return nil, fmt.Errorf("in %q: %w", other.Root, err)
		}
	}
	if s.shown, err = p.readOnly(w.mounts); err != nil {
		return nil, err
	}
	var unset []string
	if s.userEnv, unset = share.Env(w.env); len(unset) > 0 {
		notes = append(notes, "not set on the host, and so not inside: "+joinSome(unset, maxNamed))
	}
	if err := s.planGrants(options); err != nil {
		return nil, err
	}
	if err := s.planAgent(ref); err != nil {
		return nil, err
	}
	for _, note := range slices.Concat(p.Notes, notes, s.agent.Notes) {
		s.note("%s", note)
	}
	return s, nil
}

// planAgent applies the profile that the command or the request names, if any.
func (s *session) planAgent(ref string) error {
	profile, err := agent.Find(s.argv[0])
	direct := err == nil
	if errors.Is(err, agent.ErrUnknown) {
		if s.request.Agent == "" {
			return nil
		}
		profile, err = agent.Find(s.request.Agent)
	}
	if err != nil {
		return err
	}
	request := agent.Request{
		Environ: os.Environ(), Given: s.userEnv, Home: s.home, Project: s.Root, Dir: s.Dir,
		Resume: s.resumed, Locked: s.network() != netPublic, Instructions: s.instructions(ref) + s.grantInstructions(),
		WithServers: true, Grants: s.grantNames,
	}
	for _, provider := range s.grants.Providers {
		request.GrantedHosts = append(request.GrantedHosts, provider.Hosts...)
	}
	if len(s.GitDirs) > 0 && filepath.Base(s.GitDirs[0]) == ".git" {
		request.Repository = filepath.Dir(s.GitDirs[0])
	}
	if direct {
		request.Args = s.argv[1:]
		if err := checkInstalled(profile); err != nil {
			return err
		}
	}
	if s.agent, err = profile.Setup(request); err != nil {
		return err
	}
	if s.agentName = profile.Name; direct {
		s.argv = s.agent.Argv
	}
	s.shown = append(s.shown, s.agent.Mounts...)
	s.withhold(s.agent.Withheld)
	return nil
}

func checkInstalled(profile agent.Profile) error {
	program := profile.Command[0]
	if _, err := exec.LookPath(program); err == nil || strings.HasPrefix(program, "./") { // which is in the project
		return nil
	}
	cure := profile.InstallHint
	if cure == "" {
		cure = "install it, or set command under [agent." + profile.Name + "] in the settings"
	}
	return hint.Wrap(fmt.Errorf("cannot find %q on PATH", program), "%s", cure)
}

// entry returns the session as the record has it at the start.
func (s *session) entry() Session {
	return Session{
		Started: time.Now().UTC(), Argv: s.request.Argv, Tier: s.tier.Name(), Network: s.network(), Limits: s.limits,
	}
}

// tell calls one of the observer's functions, never two at once.
func (s *session) tell(call func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call()
}

func (s *session) note(format string, args ...any) {
	if note := s.request.Observer.Note; note != nil {
		s.tell(func() { note(fmt.Sprintf(format, args...)) })
	}
}

// joinSome names the first few of a list.
func joinSome(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
