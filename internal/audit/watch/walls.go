package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/audit/pin"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	"github.com/airlock/airlock/internal/core/session"
)

// shared returns the mounts that the user asked for. Holes are those inside the
// pinned folder, relative to it: they are the user's data, and are not compared.
func (w *watch) shared() (mounts []sandbox.Mount, holes []string, err error) {
	for i, given := range slices.Concat(w.Mounts, w.Writes) {
		mount, err := w.mount(given, i >= len(w.Mounts))
		if err != nil {
			return nil, nil, fmt.Errorf("cannot mount %q: %w", given, err)
		}
		if layout.Within(mount.Source, w.pin.Path) {
			holes, mount.Target = append(holes, mount.Source[len(w.pin.Path)+1:]), mount.Source
		}
		mounts = append(mounts, mount)
	}
	return mounts, holes, nil
}

func (w *watch) mount(given string, writable bool) (mount sandbox.Mount, err error) {
	if given == "" {
		return mount, hint.New("the path is empty", "write --mount PATH or --write PATH")
	}
	if mount.Target, err = filepath.Abs(given); err != nil {
		return mount, err
	}
	var forbidden []share.Forbidden
	if path := settings.Path(); writable && path != "" {
		forbidden = append(forbidden, share.Forbidden{
			Path: pin.Resolve(filepath.Dir(path)), What: "Airlock's settings", Hint: share.Beside,
		})
	}
	if mount.Source, err = share.Source(mount.Target, os.Getenv("HOME"), w.State, forbidden...); err != nil {
		return mount, err
	}
	info, err := os.Stat(mount.Source)
	switch {
	case err != nil:
	case mount.Source == w.pin.Path:
		err = hint.New("it is the pinned folder, of which the server has a read-only copy",
			"name the folder in it that holds its data")
	case !info.IsDir() && (writable || layout.Within(mount.Source, w.pin.Path)):
		err = hint.New("it is not a folder", "put the file in a folder of its own, and name that")
	case writable:
		mount.Access = sandbox.Writable
	}
	return mount, err
}

// serve runs the server. The result is nil if it was never started.
func (w *watch) serve(ctx context.Context, files []*recon.File, shared []sandbox.Mount) (*sandbox.Result, error) {
	if err := share.CheckEnv(w.Env); err != nil {
		return nil, err
	}
	machine, err := replica.UserMachine(ctx)
	if err != nil {
		return nil, err
	}
	var packages []string
	if len(w.pin.Packages) > 0 {
		packages = replica.PackagesAbove(w.pin.Path)
	}
	copied, err := replica.Sealed(machine, w.pin.Path, w.pin.Single, files, packages, w.holes)
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	home := pin.StoreIn(w.State).Home(w.pin.Path)
	if err := os.Mkdir(home, 0o700); err == nil {
		if err := sandbox.Give(home); err != nil {
			return nil, err
		}
	}
	for _, mount := range append(shared, sandbox.Mount{Source: home, Target: copied.Home(), Access: sandbox.Writable}) {
		copied.Mount(mount)
	}

	log := &logWriter{to: w.Stderr}
	guard := &guard{watch: w, copied: copied, log: log}
	spec := copied.Spec(w.Tier, w.Limits.Or(DefaultLimits()))
	spec.Egress = &egress.Config{
		Policy: egress.Policy{
			Allow: slices.Concat(w.pin.Behaviour.Hosts, w.Allow), Locked: true, HostPorts: w.HostPorts, NoForward: true,
		},
		Events: guard.network,
		Notices: func(n egress.Notice) {
			if n.Kind == egress.Failed {
				fmt.Fprintf(log, "airlock: %s\n", n.Text)
			}
		},
	}
	box, err := session.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	if _, err := w.record("started", &Outcome{}); err != nil {
		return nil, err
	}

	given, unset := share.Env(w.Env)
	for _, name := range unset {
		fmt.Fprintf(log, "airlock: %s is not set, so the server does not get it\n", visible.Line(name))
	}
	cmd := sandbox.Command{
		Argv: w.argv(), Dir: w.dir(shared), Stderr: log, Events: guard.see,
		Env: copied.Environ(copied.Root, nil, given...),
	}
	result, err := newRelay(w, log).run(ctx, box, cmd)
	return &result, err
}

// argv has the words that lead into the pinned folder by their real paths, since
// the links and folders on the way there are not inside.
func (w *watch) argv() []string {
	argv := slices.Clone(w.Command)
	for i := range argv {
		meanings := replica.Meanings(w.Command, i)
		at := slices.IndexFunc(meanings, func(path string) bool { return layout.Within(path, w.pin.Path) })
		if at >= 0 && (i < 1 || argv[i-1] != "-m") { // a module's name is not a path, even where a folder has it
			argv[i] = meanings[at]
		}
	}
	return argv
}

// dir is the user's working folder if the server has it, and else its own.
func (w *watch) dir(shared []sandbox.Mount) string {
	here := pin.Resolve(".")
	switch {
	case layout.Within(here, w.pin.Path),
		slices.ContainsFunc(shared, func(m sandbox.Mount) bool { return layout.Within(here, m.Target) }):
		return here
	case w.pin.Single:
		return filepath.Dir(w.pin.Path)
	}
	return w.pin.Path
}
