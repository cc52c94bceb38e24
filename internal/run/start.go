package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/workspace"
)

// Start runs a command on a new copy of a project, and returns when it has
// ended. If the command never started, nothing is kept and the Outcome is nil.
// An error beside an Outcome means that the sandbox or the record failed; the
// work so far can still be reviewed.
//
// A run that is detached, or has a terminal and so can be, is owned by a process
// of its own; see [Own].
func Start(ctx context.Context, request Request) (*Outcome, error) {
	if len(request.Argv) == 0 || request.Argv[0] == "" {
		return nil, hint.New("there is no command to run", "try airlock run claude, or airlock run -- make test")
	}
	if request.needsOwner() {
		return launchOwner(ctx, "", request)
	}
	native.Expect() // every tier stands on a native sandbox
	p, err := findPlace(request.Dir)
	if err != nil {
		return nil, err
	}
	options := request.Options
	if options.Mounts, err = p.pin(options.Mounts); err != nil {
		return nil, err
	}
	if options.Also, err = p.addProjects(options.Also); err != nil {
		return nil, err
	}
	id := newID()
	s, err := plan(p, cmp.Or(request.Name, id), request, options, false)
	if err != nil {
		return nil, err
	}
	first := s.redactedEntry()
	r, release, err := create(p.state, Record{
		Version: recordVersion, ID: id, Name: request.Name, Created: time.Now().UTC(), Project: p.Root, Dir: p.Dir,
		Argv: first.Argv, Agent: s.agentName, Options: options.forRecord(), Sessions: []Session{first},
	})
	if err != nil {
		return nil, err
	}
	defer release()
	s.run = r

	var outcome *Outcome
	if s.copy, err = workspace.New(r.WorkspaceDir(), p.Project, s.copyOptions(ctx)); err == nil {
		s.copy.Sandbox = r.gitSandbox(p, s.copy)
		outcome, err = s.carryOut(ctx, s.copy.Fill)
	}
	if outcome == nil {
		err = errors.Join(err, discard(r.folder))
	}
	return outcome, err
}

// Resume runs a command in the run's copy and home, as they were left. With no
// command it goes on with the agent's conversation, or repeats the run's own
// command. It returns as [Start] does, and never discards the run.
func (r *Run) Resume(ctx context.Context, request Request) (*Outcome, error) {
	if r.Kind != "" {
		return nil, hint.Wrap(fmt.Errorf("run %s is a %s, which cannot be resumed", r.Ref(), r.Kind),
			"start a new %s, or name a run from airlock ls", r.Kind)
	}
	if request.needsOwner() {
		return launchOwner(ctx, r.ID, request)
	}
	native.Expect()
	release, err := r.Lock()
	if err != nil {
		return nil, err
	}
	defer release()
	copied, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	p, err := r.place(copied)
	if err != nil {
		return nil, err
	}
	if request.Options.Mounts, err = p.pin(request.Options.Mounts); err != nil {
		return nil, err
	}
	if asked := request.Options.Secrets; asked != "" && (asked != secretsKeep || len(copied.Masked()) > 0 ||
		r.Options.Secrets == secretsExclude) {
		return nil, hint.New("a run's copy is already made, so --secrets cannot change it", "start a new run")
	}
	if len(request.Options.Also) > 0 {
		return nil, hint.New("a run's copy is already made, so --also cannot add to it", "start a new run")
	}
	options := r.Options.over(request.Options)
	request.Agent = cmp.Or(request.Agent, r.Agent)
	request.Argv = r.resumedArgv(request)
	if err := r.checkNotRedacted(request.Argv); err != nil {
		return nil, err
	}
	s, err := plan(p, r.Ref(), request, options, true)
	if err != nil {
		return nil, err
	}
	s.run, s.copy = r, copied
	if err := s.checkSecrets(ctx); err != nil {
		return nil, err
	}
	r.Options = options.forRecord()
	if names := r.Options.Withheld; len(names) > 0 {
		s.note("%s looked secret, so it was not kept for this resume\nhint: give --env %s=VALUE again",
			joinSome(names, maxNamed), names[0])
	}
	s.noteLaterWork(ctx)
	if copied.Shared() && !s.canOverlay(ctx) {
		if err := copied.Flatten(ctx); err != nil {
			return nil, err
		}
	}
	// The mounts' sources must exist before the walls go up.
	if err := copied.Restore(ctx); err != nil {
		return nil, err
	}
	r.Sessions = append(r.Sessions, s.redactedEntry())
	outcome, err := s.carryOut(ctx, func(context.Context) error { return nil })
	if outcome == nil {
		r.reload()
	}
	return outcome, err
}

// resumedArgv completes the command of a resume.
func (r *Run) resumedArgv(request Request) []string {
	isAgent := r.Agent != "" && r.Argv[0] == r.Agent
	switch argv := request.Argv; {
	case len(argv) > 0 && isAgent && strings.HasPrefix(argv[0], "-"):
		return append([]string{r.Agent}, argv...)
	case len(argv) > 0:
		return argv
	case isAgent && request.atTerminal(): // the user will say what comes next
		return append([]string{r.Agent}, agent.SettingsFlags(r.Argv)...)
	}
	return r.Argv
}
