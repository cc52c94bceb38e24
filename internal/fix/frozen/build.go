package frozen

import (
	"context"
	"io/fs"
	"os"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/airlock/airlock/internal/core/timeline"
)

// Build runs commands on a fresh copy, offline, until one fails. It returns a
// copy that starts from what they left, and how the last of them failed, if it did.
func (c *Copy) Build(ctx context.Context, commands [][]string) (built *Copy, failure string, err error) {
	if err := c.Reset(ctx); err != nil || len(commands) == 0 {
		return c, "", err
	}
	for i := 0; i < len(commands) && failure == ""; i++ {
		out, err := c.Run(ctx, Job{Argv: commands[i]})
		if err != nil {
			return nil, "", err
		}
		if out.Failure() != "" {
			failure = timeline.CommandLine(commands[i]) + " " + out.Failure()
		}
	}
	built = &Copy{of: c.of}
	if built.tree, err = c.of.keep(ctx, c.tree); err == nil && c.cache != nil {
		built.cache, err = c.of.keep(ctx, c.cache)
	}
	return built, failure, err
}

// keep returns a folder that is put back to what p holds now.
func (t *Tree) keep(ctx context.Context, p *pristine) (*pristine, error) {
	if p.untouched() {
		return p, nil
	}
	source, err := t.snapshot(ctx, p.fork.CopyDir())
	return &pristine{source: source, folder: t.newFolder()}, err
}

// Discard removes the files that match, so that an earlier run's report cannot
// pass for the next one's. No sandbox may have the copy meanwhile.
func (c *Copy) Discard(patterns []string) error {
	return c.eachFile(patterns, func(root *os.Root, name string, _ int64) error { return root.Remove(name) })
}

// Collect reads the files that match, as far as they fit into limit bytes
// together. No sandbox may have the copy meanwhile.
func (c *Copy) Collect(patterns []string, limit int64) (files [][]byte) {
	_ = c.eachFile(patterns, func(root *os.Root, name string, size int64) error {
		if size <= limit {
			data, _ := root.ReadFile(name) // what cannot be read is missed by the caller
			files, limit = append(files, data), limit-size
		}
		return nil
	})
	return files
}

func (c *Copy) eachFile(patterns []string, visit func(root *os.Root, name string, size int64) error) error {
	root, err := os.OpenRoot(c.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, pattern := range patterns {
		names, _ := doublestar.Glob(folders{root.FS()}, pattern, doublestar.WithNoFollow()) // the patterns are valid
		for _, name := range names {
			if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() {
				if err := visit(root, name, info.Size()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// folders lists only what is a folder: opening a named pipe would wait for ever.
type folders struct{ fs.FS }

func (f folders) Stat(name string) (fs.FileInfo, error) { return fs.Stat(f.FS, name) }

func (f folders) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := f.Stat(name); err != nil || !info.IsDir() {
		return nil, fs.ErrNotExist
	}
	return fs.ReadDir(f.FS, name)
}
