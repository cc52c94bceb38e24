// Package frozen holds a project still, and runs commands on copies of it.
//
// [Freeze] takes the project's content and digest once. [Tree.Prepare] installs
// its dependencies. Each [Copy] then starts from that state, and runs commands
// in sandboxes that have no secrets and no network.
package frozen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/core/workspace"
)

// Options say what is frozen and what holds its sandboxes.
type Options struct {
	// Dir is the project; empty means the current folder.
	Dir  string
	Tier sandbox.Tier
	// Limits are filled from [DefaultLimits] where they are zero.
	Limits sandbox.Limits
	// Hide lists paths that are left out, and Withhold content that is left out
	// under whatever name.
	Hide     []string
	Withhold [][]byte
	// KeepSecrets leaves in the files that look like secrets.
	KeepSecrets bool
	// Env is set in every sandbox.
	Env map[string]string
	// Programs lists programs to show that are not on PATH, by absolute path.
	Programs []string
	OnStep   step.Listener
}

// A Tree is a project as it was at one moment. It is not for concurrent use.
type Tree struct {
	// Root is the project's real path, and its path in every sandbox.
	Root string
	// Prefix is Root's path in the repository above it, such as "lib/", if any.
	Prefix string
	// Home is the home folder in every sandbox.
	Home string
	// Digest identifies the project's files, before any preparation.
	Digest string
	// Files is the tree as it is before any patch. It must not be written to.
	Files  *os.Root
	Limits sandbox.Limits
	// Languages lists the toolchains that met the project's pins.
	Languages []toolchain.Choice

	options Options
	state   string
	scratch *scratch.Folder
	folders int
	source  *workspace.Workspace
	cache   *workspace.Workspace // build caches; nil if nothing was prepared
	mounts  []sandbox.Mount
	env     []string
	release func() // of the prepared dependencies
}

// Freeze copies a project. The caller must close the Tree.
func Freeze(ctx context.Context, options Options) (*Tree, error) {
	t, err := locate(options)
	if err != nil {
		return nil, err
	}
	if t.scratch, err = scratch.InState(t.state); err != nil {
		return nil, err
	}
	if err := t.fill(ctx); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// locate returns a tree that knows its paths and holds nothing.
func locate(options Options) (*Tree, error) {
	if info, err := os.Stat(options.Dir); options.Dir != "" && (errors.Is(err, os.ErrNotExist) ||
		err == nil && !info.IsDir()) {
		return nil, hint.Wrap(fmt.Errorf("%q is not a folder", options.Dir),
			"name the project's folder, or leave it out for the current one")
	}
	project, err := workspace.Find(options.Dir)
	if err != nil {
		return nil, err
	}
	t := &Tree{
		Root: project.Dir, Home: session.Home(), Limits: options.Limits.Or(DefaultLimits()), options: options,
		release: func() {},
	}
	if project.Dir != project.Root {
		t.Prefix = project.Dir[len(project.Root)+1:] + "/"
	}
	if t.state, err = state.Dir(); err != nil {
		return nil, err
	}
	if strings.HasPrefix(t.Root+"/", t.state+"/") {
		return nil, hint.Wrap(fmt.Errorf("will not work in %q, because it is Airlock's own state", t.Root),
			"name a project's folder")
	}
	return t, nil
}

func (t *Tree) fill(ctx context.Context) error {
	leftOut, err := t.leftOut(ctx)
	if err != nil {
		return err
	}
	if err := t.setSource(ctx, t.Root, leftOut...); err != nil {
		return err
	}
	if skipped := t.source.Skipped; len(skipped) > 0 {
		return hint.Wrap(fmt.Errorf("cannot freeze %q: %s", skipped[0].Path, skipped[0].Reason),
			"make it readable, or move it out of the project")
	}
	if t.Digest, err = digest(t.source.CopyDir()); err != nil {
		return fmt.Errorf("cannot freeze the project: %w", err)
	}
	tools, err := Tools(ctx, t.options.Tier, t.state, t.Root, t.options.Programs, t.options.OnStep)
	t.mounts, t.env, t.Languages = tools.Mounts, tools.Env, tools.Languages
	for _, hidden := range append([]string{filepath.Join(strings.TrimSuffix(t.Root+"/", t.Prefix), ".git")},
		t.options.Hide...) {
		t.mounts = append(t.mounts, cover(hidden, tools.Mounts)...)
	}
	return err
}

// setSource makes what a folder holds now the start of every later [Copy].
func (t *Tree) setSource(ctx context.Context, dir string, exclude ...string) (err error) {
	t.closeFiles()
	if t.source, err = t.snapshot(ctx, dir, exclude...); err == nil {
		t.Files, err = os.OpenRoot(t.source.CopyDir())
	}
	return err
}

func (t *Tree) closeFiles() {
	if t.Files != nil {
		t.Files.Close()
	}
}

// snapshot keeps what a folder holds now. No sandbox ever gets the result's own copy.
func (t *Tree) snapshot(ctx context.Context, dir string, exclude ...string) (*workspace.Workspace, error) {
	return workspace.Create(ctx, t.newFolder(), workspace.Project{Root: dir, Dir: dir},
		workspace.Options{Exclude: exclude})
}

// newFolder returns a path that is free, and goes when the tree does.
func (t *Tree) newFolder() string {
	t.folders++
	return filepath.Join(t.scratch.Dir, strconv.Itoa(t.folders))
}

// Tier names what holds the tree's sandboxes.
func (t *Tree) Tier() string { return t.options.Tier.Name() }

// Has reports whether the tree holds something at a path.
func (t *Tree) Has(name string) bool {
	_, err := t.Files.Lstat(name)
	return err == nil
}

// Close removes the tree and all its copies.
func (t *Tree) Close() error {
	t.release()
	t.closeFiles()
	return t.scratch.Close()
}
