package session

import (
	"errors"
	"os"
	"slices"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// A Spec says what a session is made of. Only Tier is needed.
type Spec struct {
	Tier sandbox.Tier
	// Walls gets the mounts of Tools, Shown and Covers, and the gateway as its
	// network. Of two mounts at one target, the later in that order counts.
	Walls sandbox.Spec
	// Tools are the user's programs; see [Tools].
	Tools toolchain.Plan
	// Shown are the user's own mounts. Each is shown whole, with whatever Tools would hide in it.
	Shown []sandbox.Mount
	// Covers hide what nothing may show.
	Covers []sandbox.Mount
	// Caches, if set, are the build caches of the project at the path Project.
	// The session takes them over, even if it cannot start.
	Caches  *toolchain.Stack
	Project string

	// Egress, if set, gives the sandbox a gateway, which its programs trust.
	Egress *egress.Config
	// Front, if set, returns what stands before that gateway.
	Front func(*egress.Gateway) sandbox.Network

	// A command's variables are, from the weakest: a few fixed ones, DefaultEnv,
	// those of Tools, those that trust the gateway, Env, and its own.
	DefaultEnv, Env []string
	// Dir is the working folder of a command that names none.
	Dir string
	// Files are written before anything runs. So are DefaultFiles, except where
	// a mount is in the way or, if Resumed, an earlier session has left a file.
	Files, DefaultFiles []sandbox.File
	Resumed             bool

	// Events, if set, gets all that happens: the processes' events, the gateway's
	// and the session's own changes to files. It is called concurrently.
	Events func(timeline.Event)
	// Ledger, if set, gets a receipt before each command of [Session.Exec]
	// starts. Subject is added to that receipt's.
	Ledger  *ledger.Ledger
	Subject map[string]string
}

// mount adds the tools, the caches and the user's mounts to the walls.
func (spec *Spec) mount() error {
	spec.Tools.Env = slices.Clone(spec.Tools.Env)
	spec.Tools.Mounts = slices.DeleteFunc(slices.Clone(spec.Tools.Mounts), func(tool sandbox.Mount) bool {
		return slices.ContainsFunc(spec.Shown, func(m sandbox.Mount) bool {
			return fspath.Within(tool.Target, m.Target)
		})
	})
	if spec.Caches != nil {
		files, err := spec.Caches.AddTo(&spec.Tools, spec.Project, spec.Walls.Home, spec.Shown)
		if err != nil {
			return err
		}
		spec.DefaultFiles = slices.Concat(spec.DefaultFiles, files)
	}
	spec.Walls.Mounts = slices.Concat(spec.Walls.Mounts, spec.Tools.Mounts, spec.Shown, spec.Covers)
	return nil
}

// files returns what is to be written. The mounts must be complete.
func (spec *Spec) files() []sandbox.File {
	return append(slices.DeleteFunc(slices.Clone(spec.DefaultFiles), spec.isSupplied), spec.Files...)
}

// isSupplied reports whether the sandbox has a file of its own in the place of this one.
func (spec *Spec) isSupplied(file sandbox.File) bool {
	var holder sandbox.Mount
	for _, mount := range spec.Walls.Mounts {
		if fspath.Within(file.Path, mount.Target) && len(mount.Target) >= len(holder.Target) {
			holder = mount
		}
	}
	switch {
	case holder.Access == sandbox.Scratch: // which is empty at every start
		return false
	case holder.Access != sandbox.Writable:
		return true
	case !spec.Resumed:
		return false
	}
	root, err := os.OpenRoot(holder.Source)
	if err != nil {
		return true
	}
	defer root.Close()
	_, err = root.Lstat("." + file.Path[len(holder.Target):])
	return !errors.Is(err, os.ErrNotExist)
}
