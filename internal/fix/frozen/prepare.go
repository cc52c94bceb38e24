package frozen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/core/timeline"
)

// preparedFolder holds dependencies by project and manifests. Only a preparing
// sandbox, which runs unpatched code and has seen no report, can write to them.
const preparedFolder = "prepared/v1"

// A Preparation says how dependencies are installed.
type Preparation struct {
	// Commands replace the usual ones, and must succeed. Nil means the usual
	// ones, whose failure is only a note: the host may have all that is needed.
	Commands *[][]string
	// Allow and HostPorts open more than the package registries, as for a mirror.
	Allow, HostPorts []string
	// Events receives what happens in the sandboxes. It may be nil.
	Events func(timeline.Event)
}

// Prepare installs dependencies in sandboxes that are locked to package
// registries, and makes the result the start of every later [Copy].
func (t *Tree) Prepare(ctx context.Context, p Preparation) error {
	policy := egress.Policy{Allow: append([]string{"registries"}, p.Allow...), HostPorts: p.HostPorts, NoForward: true}
	if err := policy.Check(); err != nil {
		return err
	}
	todo := t.plan(p.Commands)
	var err error
	if t.env = append(t.env, todo.env...); len(todo.steps) > 0 {
		err = t.install(ctx, todo, policy, p)
	}
	t.env = append(t.env, todo.offline...)
	return err
}

func (t *Tree) install(ctx context.Context, todo plan, policy egress.Policy, p Preparation) error {
	store := filepath.Join(t.state, preparedFolder, todo.key)
	deps, cache := filepath.Join(store, "deps"), filepath.Join(store, "cache")
	unlock, err := t.claim(ctx, store, deps, cache)
	if err != nil {
		return fmt.Errorf("cannot keep the project's dependencies: %w", err)
	}
	defer unlock()
	var edit func(dir string) error
	if todo.byTime {
		edit = renew
	}
	work := t.Copy(edit)
	t.env = append(t.env, "XDG_CACHE_HOME="+cacheDir, "AIRLOCK_DEPS="+depsDir)
	job := Job{Events: p.Events, Timeout: max(prepareTime, t.Limits.Timeout), Mounts: []sandbox.Mount{
		{Source: deps, Target: depsDir, Access: sandbox.Writable},
		{Source: cache, Target: cacheDir, Access: sandbox.Writable},
	}}
	job.Network = &egress.Config{
		Policy: policy, Notices: func(n egress.Notice) { t.options.OnStep.Say(step.Note, "%s", n.Text) },
	}
	for i, each := range todo.steps {
		done := filepath.Join(store, fmt.Sprint("done-", i))
		if doneFor, err := os.ReadFile(done); err == nil && (each.once || string(doneFor) == t.Digest) {
			continue
		}
		if work.tree.fork == nil {
			if err := work.Reset(ctx); err != nil {
				return err
			}
		}
		out, err := work.prepare(ctx, job, each)
		switch {
		case err != nil:
			return err
		case out.Failure() != "" && p.Commands != nil:
			return hint.Wrap(fmt.Errorf("cannot prepare the project: %s %s", each.argv[0], out.Failure()),
				"only package registries can be reached; --allow HOST adds a mirror")
		case out.Failure() != "":
			t.options.OnStep.Say(step.Note, "%s", hint.Text(hint.Wrap(
				fmt.Errorf("going on, though %s %s", each.argv[0], out.Failure()),
				"prepare in the checks replaces these commands, and --no-prepare skips them")))
		case each.once || each.perTree:
			_ = os.WriteFile(done, []byte(t.Digest), 0o600) // without it, the command only runs again
		}
	}
	t.mounts = append(t.mounts, sandbox.Mount{Source: deps, Target: depsDir})
	t.env = extendPath(t.env, depsDir+"/bin", depsDir+"/python/bin")
	unchanged := work.tree.fork == nil || edit == nil && work.tree.untouched()
	if t.cache, err = t.snapshot(ctx, cache); err != nil || unchanged {
		return err
	}
	return t.setSource(ctx, work.Dir())
}

func (c *Copy) prepare(ctx context.Context, job Job, what installation) (Output, error) {
	say := c.of.options.OnStep.Say
	say(step.Prepare, "%s", timeline.CommandLine(what.argv))
	job.Argv, job.Files = what.argv, what.files
	out, err := c.Run(ctx, job)
	if err != nil || what.instead == nil {
		return out, err
	}
	var why string
	if job.Argv, why = what.instead(out); job.Argv == nil {
		return out, nil
	}
	say(step.Note, "%s", why)
	return c.Run(ctx, job)
}

// claim keeps a store from being pruned while the tree lasts, and from other
// preparations until unlock is called.
func (t *Tree) claim(ctx context.Context, store string, inner ...string) (unlock func(), err error) {
	now := time.Now()
	_ = os.Chtimes(store, now, now) // it may not be there yet
	scratch.Prune(filepath.Dir(store), "", preparedLife)
	use, err := lockStore(ctx, store)
	if err != nil {
		return nil, err
	}
	t.release = func() { use.Close() }
	uid, gid := sandbox.Owner()
	turn := filepath.Join(store, "turn")
	for _, dir := range append(inner, turn) {
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Lchown(dir, uid, gid)); err != nil {
			return nil, err
		}
	}
	lock, err := filelock.Folder(turn).Poll(ctx, filelock.Exclusive)
	return func() { lock.Close() }, err
}

// lockStore makes a store and shares it. One that is pruned meanwhile is made anew.
func lockStore(ctx context.Context, store string) (*filelock.Lock, error) {
	for {
		if err := os.MkdirAll(store, 0o700); err != nil {
			return nil, err
		}
		lock, err := filelock.Removable(store).Poll(ctx, filelock.Shared)
		if !errors.Is(err, os.ErrNotExist) {
			return lock, err
		}
	}
}

func extendPath(env []string, dirs ...string) []string {
	i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	return append(env, env[i]+":"+strings.Join(dirs, ":"))
}
