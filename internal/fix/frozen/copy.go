package frozen

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A Copy is a writable copy of a tree and its build caches. What commands write
// stays in it until [Copy.Reset], and reaches no other Copy.
type Copy struct {
	of    *Tree
	tree  *pristine
	cache *pristine // may be nil
}

// Copy returns a copy that edit, which may be nil, changes first. It is made by
// the first call of [Copy.Reset].
func (t *Tree) Copy(edit func(dir string) error) *Copy {
	c := &Copy{of: t, tree: &pristine{source: t.source, edit: edit, folder: t.newFolder()}}
	if t.cache != nil {
		c.cache = &pristine{source: t.cache, folder: t.newFolder()}
	}
	return c
}

// Reset undoes all that commands have done to the copy.
func (c *Copy) Reset(ctx context.Context) error {
	if err := c.tree.reset(ctx); err != nil || c.cache == nil {
		return err
	}
	return c.cache.reset(ctx)
}

// Dir returns the copy's path on the host. It is hostile: open it only through os.Root.
func (c *Copy) Dir() string { return c.tree.fork.CopyDir() }

// ReadFile returns a regular file of at most limit bytes, and else nothing. No
// sandbox may have the copy meanwhile.
func (c *Copy) ReadFile(name string, limit int64) []byte {
	root, err := os.OpenRoot(c.Dir())
	if err != nil {
		return nil
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	data, _ := root.ReadFile(name)
	return data
}

// Diff compares the copy with the tree.
func (c *Copy) Diff(ctx context.Context) (*workspace.Diff, error) { return c.tree.fork.Diff(ctx) }

// A Job is a command to run at the root of a copy.
type Job struct {
	Argv  []string
	Stdin string
	Files []sandbox.File
	// Env and Mounts add to the tree's.
	Env    []string
	Mounts []sandbox.Mount
	// Network is nil for none at all.
	Network *egress.Config
	// Timeout, if set, replaces the tree's.
	Timeout sandbox.Duration
	// Keep is how many bytes of each stream are kept: half from its start and
	// half from its end. Zero keeps enough for a message.
	Keep   int
	Events func(timeline.Event)
}

// Run runs a job in a new sandbox. An error means that the sandbox failed or ctx ended.
func (c *Copy) Run(ctx context.Context, job Job) (out Output, err error) {
	t := c.of
	spec := sandbox.Spec{Home: t.Home, Limits: t.Limits, Mounts: slices.Concat(t.mounts, job.Mounts, c.mounts())}
	spec.Limits.Timeout = cmp.Or(job.Timeout, t.Limits.Timeout)
	// Python would write beside every module that it imports.
	env := slices.Concat([]string{"PYTHONDONTWRITEBYTECODE=1", "PWD=" + t.Root}, t.env, job.Env)
	for _, name := range slices.Sorted(maps.Keys(t.options.Env)) {
		env = append(env, name+"="+t.options.Env[name])
	}
	if job.Network != nil {
		config := *job.Network
		config.Events = job.Events
		gateway, err := egress.New(config)
		if err != nil {
			return out, err
		}
		defer gateway.Close()
		files, trust := gateway.Trust()
		spec.Network, job.Files, env = gateway, slices.Concat(job.Files, files), append(env, trust...)
	}
	keep := cmp.Or(job.Keep, 2*maxSaid)
	stdout, stderr := &Clip{Keep: keep}, &Clip{Keep: keep}
	cmd := sandbox.Command{Argv: job.Argv, Env: sandbox.Environ(t.Home, env...), Dir: t.Root, Files: job.Files, Stdout: stdout, Stderr: stderr, Events: job.Events}
	if job.Stdin != "" {
		cmd.Stdin = strings.NewReader(job.Stdin)
	}
	result, err := sandbox.Run(ctx, t.options.Tier, spec, cmd)
	if err == nil && result.Survivors > 0 {
		err = hint.New("processes have outlived their sandbox, so nothing of it can be trusted",
			"run airlock doctor")
	}
	return Output{Result: result, Stdout: stdout.String(), Stderr: stderr.String(), Limits: spec.Limits}, err
}

func (c *Copy) mounts() []sandbox.Mount {
	mounts := []sandbox.Mount{{Source: c.Dir(), Target: c.of.Root, Access: sandbox.Writable}}
	if c.cache != nil {
		mounts = append(mounts, sandbox.Mount{Source: c.cache.fork.CopyDir(), Target: cacheDir, Access: sandbox.Writable})
	}
	return mounts
}
