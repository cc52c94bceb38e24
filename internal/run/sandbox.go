package run

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// startSandbox builds the session's sandbox. It lives as long as ctx; the work of
// building it ends with building.
func (s *session) startSandbox(ctx, building context.Context) (*live.Session, error) {
	if s.assemble != nil {
		return s.assemble(ctx, building)
	}
	tools, err := s.toolchains(building)
	if err != nil {
		return nil, err
	}
	home := sandbox.Mount{Source: s.run.home(), Target: s.home, Access: sandbox.Writable}
	gitSettings := s.gitSettings(building, tiers.ImageOf(s.tier) == "", tiers.Strength(s.tier.Name()) == 0)
	spec := live.Spec{
		Tier: s.tier,
		Walls: sandbox.Spec{
			Mounts:     append([]sandbox.Mount{home}, s.copy.Mounts()...),
			Home:       s.home,
			User:       sandbox.HostAccount(),
			Limits:     s.limits,
			WatchReads: s.reads,
			WatchNames: s.watchedNames(),
			Terminal:   s.command().HasTerminal(),
		},
		Tools: tools, Shown: s.shown, Covers: s.covers(), Project: s.Root, Dir: s.Dir,
		DefaultEnv: s.defaultEnv(), Env: slices.Concat(s.grants.Env, s.agent.Env, s.userEnv),
		Files:        s.grants.Files,
		DefaultFiles: slices.Concat(s.agent.Files, withGitHelper(gitSettings)),
		Resumed:      s.resumed,
		Egress:       s.egress(), Events: s.recorder(),
	}
	if spec.Egress != nil && s.agentName != "" {
		keepAgentPorts(&spec, filepath.Base(s.agent.Argv[0]))
	}
	if spec.Caches, err = s.run.projectCaches().Open(building, s.run.ownCaches()); err != nil {
		return nil, err
	}
	return live.Start(ctx, spec)
}

func (s *session) toolchains(ctx context.Context) (toolchain.Plan, error) {
	machine := toolchain.Machine{
		Home: s.home, State: s.state, Private: s.copied(), Scripts: s.agent.Scripts, NoInstall: !s.install,
	}
	if s.agentName != "" && filepath.IsAbs(s.agent.Argv[0]) {
		machine.Programs = s.agent.Argv[:1]
	}
	if installing := s.request.Observer.Installing; installing != nil {
		machine.Progress = func(p toolchain.Progress) { s.tell(func() { installing(p) }) }
	}
	tools, err := live.Tools(ctx, s.tier, machine, s.Root, s.Dir)
	for _, note := range tools.Notes {
		s.note("%s", note)
	}
	s.outcome.Languages = tools.Languages
	return tools, err
}

// egress describes the way out, or nil if the sandbox is to have none at all.
func (s *session) egress() *egress.Config {
	providers := slices.Concat(s.watchedProviders(), s.serverProviders(), s.grants.Providers)
	config := egress.Config{Policy: s.policy, Providers: providers}
	if !s.projectOffline {
		config.AllowCommand = "airlock allow " + s.run.Ref()
	}
	switch {
	case s.offline && len(config.Providers)+len(config.HostPorts) == 0:
		return nil
	case s.offline:
		config.Allow, config.Locked, config.NoForward = nil, true, true
	case len(config.Allow) > 0:
		config.Allow = slices.Concat(config.Allow, s.agent.Hosts)
	default:
		config.Expected = slices.Concat(config.Expected, s.agent.Hosts, s.agent.Expected)
	}
	if network := s.request.Observer.Network; network != nil {
		config.Notices = func(n egress.Notice) { s.tell(func() { network(n) }) }
	}
	return &config
}

func (s *session) defaultEnv() []string {
	inherited, _ := share.Env(passed)
	own := []string{"SHELL=" + s.shell(), "PWD=" + s.Dir, "AIRLOCK_RUN=" + s.run.ID}
	return slices.Concat(sandbox.Inherited(), inherited, own, sandbox.HostAccount().Env(), mending)
}

// shell returns the user's shell inside.
func (s *session) shell() string {
	if tiers.ImageOf(s.tier) != "" { // which may lack the user's own
		return "/bin/sh"
	}
	return shell()
}

func (s *session) command() sandbox.Command {
	cmd := s.request.streams()
	if t := s.request.terminal; t != nil {
		cmd = sandbox.Command{Stdin: t.keys, Stdout: t, Terminal: &t.Terminal}
	}
	cmd.Argv, cmd.Signals, cmd.Idle = s.argv, s.signals, s.assemble != nil
	return cmd
}
