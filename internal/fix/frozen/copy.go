package frozen

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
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

// Output is what came of a job.
type Output = session.Output

// Run runs a job in a session of its own. An error means that the sandbox failed or ctx ended.
func (c *Copy) Run(ctx context.Context, job Job) (Output, error) {
	spec := c.spec(job)
	cmd := sandbox.Command{Argv: job.Argv, Timeout: job.Timeout}
	if job.Stdin != "" {
		cmd.Stdin = strings.NewReader(job.Stdin)
	}
	return session.Capture(ctx, spec.Run, cmd, spec.Walls.Limits, cmp.Or(job.Keep, 2*maxSaid))
}

// Open starts a session for many commands. It must be closed before the copy is
// reset or read from outside.
func (c *Copy) Open(ctx context.Context, events func(timeline.Event)) (*session.Session, error) {
	return session.Start(ctx, c.spec(Job{Events: events}))
}

func (c *Copy) spec(job Job) session.Spec {
	t := c.of
	// Python would write beside every module that it imports.
	env := slices.Concat([]string{"PYTHONDONTWRITEBYTECODE=1", "PWD=" + t.Root}, t.env, job.Env)
	for _, name := range slices.Sorted(maps.Keys(t.options.Env)) {
		env = append(env, name+"="+t.options.Env[name])
	}
	return session.Spec{
		Tier:   t.options.Tier,
		Walls:  sandbox.Spec{Home: t.Home, Limits: t.Limits, Mounts: slices.Concat(t.mounts, job.Mounts, c.mounts())},
		Egress: job.Network, DefaultEnv: env, Dir: t.Root, Files: job.Files, Events: job.Events,
	}
}

func (c *Copy) mounts() []sandbox.Mount {
	mounts := []sandbox.Mount{{Source: c.Dir(), Target: c.of.Root, Access: sandbox.Writable}}
	if c.cache != nil {
		mounts = append(mounts, sandbox.Mount{
			Source: c.cache.fork.CopyDir(), Target: cacheDir, Access: sandbox.Writable,
		})
	}
	return mounts
}
