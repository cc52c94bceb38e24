package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// Workspace opens the run's copy.
func (r *Run) Workspace() (*workspace.Workspace, error) {
	copied, err := workspace.Open(r.WorkspaceDir())
	if errors.Is(err, workspace.ErrIncomplete) && !r.Live() {
		return nil, hint.Wrap(err, "nothing ran in it; airlock rm %s discards it", r.Ref())
	}
	if err != nil {
		return nil, err
	}
	p, err := placeOf(workspace.Project{Root: r.Project})
	if r.Kind == "" {
		copied.Watch(r.privateHome(p), p.state) // a record of version 1 does not name it
	}
	copied.Sandbox = r.gitSandbox(p, copied)
	return copied, err
}

func (r *Run) privateHome(p place) workspace.Outside {
	return workspace.Outside{Source: p.home, Copy: r.home(), Label: "~"}
}

// gitSpec describes a sandbox with the user's git, and the isolation that the run last
// had, whatever the default is by now: its repository is as hostile as its command was.
func (r *Run) gitSpec(ctx context.Context, p place, copied *workspace.Workspace) (spec live.Spec, err error) {
	choice := r.Options.Sandbox
	choice.Isolation, choice.Image = r.Last().Tier, tiers.NoImage
	if spec.Tier, _, err = choice.Resolve(); err != nil {
		return spec, err
	}
	path := copied.GitPath()
	spec.Env = []string{"PATH=" + path}
	if dir, _, _ := strings.Cut(path, ":"); !slices.Contains(filepath.SplitList(sandbox.SystemPath), dir) {
		only := map[string]string{"PATH": dir}
		machine := toolchain.Machine{
			Getenv: func(name string) string { return only[name] }, Home: p.home, State: p.state,
			Private: p.copied(), NoInstall: true,
		}
		spec.Tools, err = live.Tools(ctx, spec.Tier, machine, p.Root, p.Root)
	}
	return spec, err
}

func (r *Run) gitSandbox(p place, copied *workspace.Workspace) workspace.Sandbox {
	return func(ctx context.Context, walls sandbox.Spec, cmd sandbox.Command) (sandbox.Result, error) {
		spec, err := r.gitSpec(ctx, p, copied)
		if err != nil {
			return sandbox.Result{}, err
		}
		spec.Walls = walls
		return spec.Run(ctx, cmd)
	}
}

// copyOptions says what a new run's copy holds.
func (s *session) copyOptions(ctx context.Context) workspace.Options {
	options := workspace.Options{
		Cache: filepath.Join(s.state, copiesFolder),
		Bases: filepath.Join(s.state, basesFolder), CanOverlay: sync.OnceValue(func() bool {
			return s.canOverlay(ctx)
		}),
		Also:    s.also,
		Exclude: append([]string{s.state}, s.agent.Ignore...),
		Mask:    s.secrets == secretsMask || s.secrets == secretsExclude || s.secrets == "" && s.canLeak(),
		Rewrite: s.agent.Rewrite,
		Extra:   s.broughtFiles(),
		Outside: []workspace.Outside{s.run.privateHome(s.place)},
	}
	if around := filepath.Dir(s.Root); !fspath.Within(around, s.home) && !fspath.Within(around,
		fspath.Resolved(s.home)) && isUsersOwn(around) {
		options.Outside = append(options.Outside, workspace.Outside{Source: around})
	}
	var secret []string
	if options.LeaveOut, secret = s.leaveOut(ctx, s.place); len(secret) > 0 {
		s.note("left out of the copy, since they look like secrets: %s", joinSome(secret, maxNamed))
	}
	if copying := s.request.Observer.Copying; copying != nil {
		options.Progress = func(p workspace.Progress) { s.tell(func() { copying(p.Files, p.Bytes) }) }
	}
	return options
}

// leaveOut returns what keeps names out of a copy, if anything does, and the secret files among them.
func (w *walls) leaveOut(ctx context.Context, p place) (_ func(string, bool) bool, secret []string) {
	for _, project := range append([]workspace.Project{p.Project}, p.also...) {
		if w.secrets == secretsExclude {
			secret = append(secret, secrets.Files(ctx, project.Root, []string{p.state})...)
		}
	}
	if len(secret)+len(w.exclude) == 0 {
		return nil, nil
	}
	return func(name string, isFolder bool) bool {
		return slices.Contains(secret, name) || w.exclude.match(name, isFolder)
	}, secret
}

// isUsersOwn reports whether an empty folder can stand for the one that holds
// the project: the sandbox needs neither its content nor its name.
func isUsersOwn(dir string) bool {
	system := func(top string) bool { return fspath.Within(dir, top) }
	return !slices.Contains([]string{"/", "/tmp", "/var", "/var/tmp", "/var/lib", "/var/cache", "/run"}, dir) &&
		!slices.ContainsFunc([]string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/dev", "/nix"}, system)
}

// canLeak reports whether anything can leave the sandbox.
func (s *session) canLeak() bool {
	return !s.offline || len(s.policy.HostPorts)+len(s.agent.Providers)+len(s.grantNames) > 0
}

// checkSecrets refuses to open the network for a copy that got real secrets because it had none.
func (s *session) checkSecrets(ctx context.Context) error {
	closed := func(earlier Session) bool { return earlier.Network == netNone }
	if s.secrets != "" || !s.canLeak() || s.run.Agent != "" || len(s.run.Options.HostPorts) > 0 ||
		slices.ContainsFunc(s.run.Sessions, func(earlier Session) bool { return !closed(earlier) }) {
		return nil
	}
	if found := s.copy.Unmasked(ctx); len(found) > 0 {
		return hint.Wrap(fmt.Errorf("this run had no network, so its copy has the real %s", joinSome(found, maxNamed)),
			"start a new run, whose secrets are masked, or go on with --secrets keep")
	}
	return nil
}

// broughtFiles places the agent's files of the user's. They are named from the
// home folder down, since the sandbox can turn any folder in it into a link.
func (s *session) broughtFiles() []workspace.Extra {
	var extras []workspace.Extra
	inHome := workspace.Extra{Source: s.home, Copy: s.run.home(), Label: "~"}
	for _, folder := range s.agent.Bring {
		if folder.Source != folder.Target { // the user has moved it
			extras = append(extras, workspace.Extra{
				Source: folder.Source, Target: folder.Target, Only: folder.Only, Label: folder.Source,
			})
			continue
		}
		below, _ := filepath.Rel(s.home, folder.Source)
		for _, name := range folder.Only {
			inHome.Only = append(inHome.Only, filepath.Join(below, name))
		}
	}
	if len(inHome.Only) > 0 {
		extras = append(extras, inHome)
	}
	return extras
}
