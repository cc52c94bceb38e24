package workspace

import (
	"context"
	"io"
	"io/fs"
	"syscall"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A Guest changes a copy from inside a sandbox that has it. Nothing else may
// write to one that is mounted.
type Guest interface {
	WriteFile(ctx context.Context, name string, mode fs.FileMode, r io.Reader) error
	Remove(ctx context.Context, name string) error
	Mkdir(ctx context.Context, name string, mode fs.FileMode) error
	Symlink(ctx context.Context, target, name string) error
	Chmod(ctx context.Context, name string, mode fs.FileMode) error
}

// write turns a copy that holds was into now, all of whose content is stored.
func (t *tree) write(ctx context.Context, guest Guest, was, now *node) error {
	blobs := store.At(t.dir)
	defer blobs.Close()
	return guestWriter{ctx, guest, blobs, t.Role == roleOutside}.folder(string(t.Target), was, now)
}

type guestWriter struct {
	ctx   context.Context
	guest Guest
	blobs *store.Store
	// lenient says that the folder also has what is not compared: tools' state, and other mounts.
	lenient bool
}

func (g guestWriter) folder(path string, was, now *node) error {
	delta := deltaOf(was, now)
	if delta == nil {
		return nil
	}
	locked := was.Shape&0o700 != 0o700
	if locked {
		if err := g.guest.Chmod(g.ctx, path, was.Shape.mode()|0o700); err != nil {
			return err
		}
	}
	for _, change := range delta.children {
		if err := g.entry(path+"/"+change.base, was.child(change.base), now.child(change.base)); err != nil {
			return err
		}
	}
	if locked || was.Shape != now.Shape {
		return g.guest.Chmod(g.ctx, path, now.Shape.mode())
	}
	return nil
}

// entry changes one. was and now are nil if it is absent.
func (g guestWriter) entry(path string, was, now *node) error {
	if was != nil && now != nil && !now.Shape.isFolder() && was.equal(now.entry) {
		return nil
	}
	// A file that can be is written in place, for the programs that have it open.
	if was != nil && (now == nil || !was.Shape.sameType(now.Shape) || was.Shape.isLink() ||
		was.Shape.isFile() && was.Shape&0o200 == 0) {
		if err := g.remove(path, was); err != nil {
			return err
		}
		was = nil
	}
	switch {
	case now == nil:
		return nil
	case now.Shape.isFolder() && was == nil:
		if err := ignoring(g.guest.Mkdir(g.ctx, path, 0o700), fs.ErrExist); err != nil {
			return err
		}
		return g.folder(path, &node{entry: entry{Shape: shapeFolder}}, now)
	case now.Shape.isFolder():
		return g.folder(path, was, now)
	case now.Shape.isLink():
		target, err := g.blobs.Read(now.Blob)
		return firstError(err, g.guest.Symlink(g.ctx, string(target), path))
	}
	content, err := g.blobs.Reader(now.Blob)
	if err == nil && (was == nil || was.Blob.Digest != now.Blob.Digest) {
		err = g.guest.WriteFile(g.ctx, path, 0o600, content)
	}
	if err == nil && (was == nil || was.Shape != now.Shape) {
		err = g.guest.Chmod(g.ctx, path, now.Shape.mode())
	}
	return err
}

func (g guestWriter) remove(path string, was *node) error {
	if was.Shape.isFolder() {
		if err := g.folder(path, was, &node{entry: was.entry}); err != nil {
			return err
		}
	}
	// A folder stays if it holds a socket or a FIFO, which no snapshot knows.
	err := ignoring(g.guest.Remove(g.ctx, path), syscall.ENOTEMPTY)
	if g.lenient {
		return ignoring(ignoring(err, syscall.EBUSY), syscall.EROFS)
	}
	return err
}
