package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/workspace"
)

const (
	// cachesDir holds one folder of package caches for each project.
	cachesDir = "package-caches/v2"
	// layersDir, in such a folder, holds the layers. Their names sort by age.
	layersDir = "layers"
	// withdrawnPrefix starts the name of a layersDir that waits to be removed.
	withdrawnPrefix = "withdrawn-"
)

// A Cache is one project's package caches. No other project, nor the host, ever
// uses them.
//
// They are a stack of layers that no sandbox can change. A run writes to a
// folder of its own above them, which becomes a layer only by [Cache.Accept].
type Cache struct{ dir string }

// CacheOf returns the caches of the project at root.
func CacheOf(state, root string) Cache {
	digest := sha256.Sum256([]byte(root))
	return Cache{filepath.Join(state, cachesDir, fmt.Sprintf("%x", digest[:16]))}
}

// Caches returns the caches of all projects, in every format.
func Caches(state string) []Cache {
	var caches []Cache
	for _, dir := range matches(state, []string{filepath.Dir(cachesDir) + "/v*/*"}) {
		caches = append(caches, Cache{dir})
	}
	return caches
}

// Dir returns the folder on the host. Its content is hostile.
func (c Cache) Dir() string { return c.dir }

// Used returns when a sandbox last got the caches.
func (c Cache) Used() time.Time {
	info, err := os.Stat(c.dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// A Stack is a [Cache] that is held still for one sandbox.
type Stack struct {
	layers []string // oldest first
	own    string
	lock   *filelock.Lock
}

// Open returns the caches for a sandbox that writes to the folder own, which
// lies on the same file system. The caller closes it once the sandbox is gone.
func (c Cache) Open(ctx context.Context, own string) (_ *Stack, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot keep the project's package caches: %w", err)
		}
	}()
	now := time.Now()
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), os.Chtimes(c.dir, now, now)); err != nil {
		return nil, err
	}
	if alone, err := filelock.Folder(c.dir).Try(filelock.Exclusive); err == nil {
		if c.compact() != nil {
			err = c.Withdraw() // half a merge is worth less than an empty cache
		}
		if alone.Close(); err != nil {
			return nil, err
		}
	}
	lock, err := filelock.Folder(c.dir).Wait(ctx, filelock.Shared)
	if err != nil {
		return nil, err
	}
	layers := c.layers()
	return &Stack{layers: layers[:min(len(layers), maxLayers)], own: own, lock: lock}, nil
}

// Close lets the layers be merged again, and removes the kernel's work folders,
// which not even their owner can read and which would stop a backup.
func (s *Stack) Close() error {
	failures := []error{s.lock.Close()}
	for _, volume := range volumes {
		failures = append(failures, workspace.Remove(filepath.Join(s.own, volume)+wire.WorkSuffix))
	}
	return errors.Join(failures...)
}

func (c Cache) layers() []string { return matches(c.dir, []string{layersDir + "/*"}) }

// Accept hands what a run wrote to the folder own to all later runs. No sandbox
// may be using that folder.
func (c Cache) Accept(own string) error {
	if !exists(own) {
		return nil
	}
	err := os.MkdirAll(filepath.Join(c.dir, layersDir), 0o700)
	if err == nil {
		err = os.Rename(own, filepath.Join(c.dir, layersDir, stamp()))
	}
	if err != nil {
		return fmt.Errorf("cannot keep the run's package caches: %w", err)
	}
	return nil
}

// Withdraw empties the caches for later runs. Live ones keep what they have.
func (c Cache) Withdraw() error {
	err := os.Rename(filepath.Join(c.dir, layersDir), filepath.Join(c.dir, withdrawnPrefix+stamp()))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot empty the project's package caches: %w", err)
	}
	return nil
}

func stamp() string { return fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid()) }

// compact merges all layers into the oldest. No sandbox may be using them.
func (c Cache) compact() error {
	for _, dir := range matches(c.dir, []string{withdrawnPrefix + "*"}) {
		_ = workspace.Remove(dir) // gc reports what cannot be removed
	}
	layers := c.layers()
	for i := 1; i < len(layers); i++ {
		if err := mergeLayer(filepath.Dir(layers[0]), filepath.Base(layers[i]), filepath.Base(layers[0])); err != nil {
			return err
		}
		if err := workspace.Remove(layers[i]); err != nil {
			return err
		}
	}
	return nil
}

// HasCaches reports whether a run has left a file in the folder own.
func HasCaches(own string) (found bool) {
	for _, volume := range volumes {
		_ = filepath.WalkDir(filepath.Join(own, volume), func(_ string, entry fs.DirEntry, err error) error {
			if found = found || err == nil && entry.Type().IsRegular(); found {
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}
