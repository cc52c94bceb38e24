package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// An enclosure is a sandbox that stands ready, and what its command needs to
// find its way about in it.
type enclosure struct {
	box    sandbox.Sandbox
	spec   sandbox.Spec
	env    []string
	files  []sandbox.File
	events func(timeline.Event)
	close  func() error
}

// enclose builds the session's sandbox. It lives as long as ctx; the work of
// building it ends with building.
func (s *session) enclose(ctx, building context.Context) (_ *enclosure, err error) {
	tools, err := s.toolchains(building)
	if err != nil {
		return nil, err
	}
	var targets []string
	for _, mount := range s.shown {
		targets = append(targets, mount.Target)
	}
	// What the user mounts is shown whole, with whatever a toolchain would hide.
	tools.Mounts = slices.DeleteFunc(tools.Mounts, func(m sandbox.Mount) bool {
		return slices.ContainsFunc(targets, func(target string) bool { return fspath.Within(m.Target, target) })
	})
	caches, err := s.run.projectCaches().Open(building, s.run.ownCaches())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			caches.Close()
		}
	}()
	cacheFiles, err := caches.AddTo(&tools, s.Root, s.home, s.shown)
	if err != nil {
		return nil, err
	}
	own := []sandbox.Mount{{Source: s.run.home(), Target: s.home, Access: sandbox.Writable}}
	spec := sandbox.Spec{
		Mounts:     slices.Concat(own, s.copy.Mounts(), tools.Mounts, s.shown, s.covers()),
		Home:       s.home,
		User:       sandbox.HostAccount(),
		Limits:     s.limits,
		WatchReads: s.reads,
		Terminal:   s.command(&enclosure{}).HasTerminal(),
	}
	record := s.recorder()
	gateway, err := s.gateway(record)
	if err != nil {
		return nil, err
	}
	events := record
	if gateway != nil {
		spec.Network = gateway
	}
	if gateway != nil && s.agentName != "" {
		ports := &agentPorts{Gateway: gateway, program: filepath.Base(s.agent.Argv[0]), record: record}
		spec.Network, events = ports, func(e timeline.Event) {
			ports.observe(e)
			record(e)
		}
	}
	box, err := s.tier.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}

	built := &enclosure{box: box, spec: spec, events: events, env: slices.Concat(spec.User.Env(), mending, tools.Env)}
	built.close = sync.OnceValue(func() error {
		err := errors.Join(box.Close(), caches.Close())
		if gateway != nil {
			err = errors.Join(err, gateway.Close())
		}
		return err
	})
	built.files = slices.DeleteFunc(slices.Concat(s.agent.Files, cacheFiles, s.gitSettings(building, tiers.ImageOf(s.tier) == "")), func(f sandbox.File) bool {
		return isSupplied(f.Path, spec.Mounts, s.resumed)
	})
	if gateway != nil {
		files, env := gateway.Trust()
		built.files, built.env = append(built.files, files...), append(built.env, env...)
	}
	return built, nil
}

func (s *session) toolchains(ctx context.Context) (toolchain.Plan, error) {
	machine := toolchain.Machine{Getenv: os.Getenv, Home: s.home, State: s.state, Private: s.GitDirs, NoInstall: !s.install}
	machine.OnlyPrograms = tiers.ImageOf(s.tier) != ""
	if path := settings.Path(); path != "" {
		machine.Private = append([]string{filepath.Dir(path)}, machine.Private...)
	}
	if s.agentName != "" && filepath.IsAbs(s.agent.Argv[0]) {
		machine.Programs = s.agent.Argv[:1]
	}
	if installing := s.request.Observer.Installing; installing != nil {
		machine.Progress = func(p toolchain.Progress) { s.tell(func() { installing(p) }) }
	}
	tools, err := machine.Plan(ctx, s.Root, s.Dir)
	for _, note := range tools.Notes {
		s.note("%s", note)
	}
	s.outcome.Languages = tools.Languages
	return tools, err
}

// gateway returns the way out, or nil if the sandbox is to have none at all.
func (s *session) gateway(record func(timeline.Event)) (*egress.Gateway, error) {
	config := egress.Config{Policy: s.policy, Providers: s.agent.Providers, Events: record}
	switch {
	case s.offline && len(config.Providers)+len(config.HostPorts) == 0:
		return nil, nil
	case s.offline:
		config.Allow, config.Locked, config.NoForward = nil, true, true
	case len(config.Allow) > 0:
		config.Allow = slices.Concat(config.Allow, s.agent.Hosts)
	default:
		config.Expected = slices.Concat(config.Expected, s.agent.Hosts)
	}
	if network := s.request.Observer.Network; network != nil {
		config.Notices = func(n egress.Notice) { s.tell(func() { network(n) }) }
	}
	return egress.New(config)
}

// isSupplied reports whether the sandbox has a file of its own at path: one that
// the user mounted, or one that an earlier session left.
func isSupplied(path string, mounts []sandbox.Mount, resumed bool) bool {
	var holder sandbox.Mount
	for _, mount := range mounts {
		if fspath.Within(path, mount.Target) && len(mount.Target) >= len(holder.Target) {
			holder = mount
		}
	}
	if holder.Access == sandbox.Scratch { // which is empty at every start
		return false
	}
	if holder.Access != sandbox.Writable {
		return true
	}
	if !resumed {
		return false
	}
	root, err := os.OpenRoot(holder.Source)
	if err != nil {
		return true
	}
	defer root.Close()
	_, err = root.Lstat("." + path[len(holder.Target):])
	return !errors.Is(err, os.ErrNotExist)
}

func (s *session) command(built *enclosure) sandbox.Command {
	inherited, _ := share.Env(passed)
	own := []string{"SHELL=" + shell(), "PWD=" + s.Dir, "AIRLOCK_RUN=" + s.run.ID}
	if tiers.ImageOf(s.tier) != "" { // which may lack the user's shell
		own[0] = "SHELL=/bin/sh"
	}
	return sandbox.Command{
		Argv:  s.argv,
		Env:   sandbox.Environ(s.home, slices.Concat(sandbox.Inherited(), inherited, own, built.env, s.agent.Env, s.userEnv)...),
		Dir:   s.Dir,
		Files: built.files,
		Stdin: s.request.Stdin, Stdout: s.request.Stdout, Stderr: s.request.Stderr,
		Interactive: s.request.Interactive,
		Signals:     s.request.Signals,
		Events:      built.events,
	}
}
