package session

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// These are as in [sandbox.FileSystem]. A relative path starts at the session's
// working folder, and a change is an event that names no process.

// ReadFile streams a regular file to w.
func (s *Session) ReadFile(ctx context.Context, name string, w io.Writer) error {
	return s.onFile(ctx, name, "", func(name string) error { return s.box.ReadFile(ctx, name, w) })
}

// WriteFile streams r into a regular file. If there is none, it makes one with
// the mode, and the folders above it.
func (s *Session) WriteFile(ctx context.Context, name string, mode fs.FileMode, r io.Reader) error {
	return s.onFile(ctx, name, timeline.Write, func(name string) error { return s.box.WriteFile(ctx, name, mode, r) })
}

// Remove removes a file, a link or an empty folder.
func (s *Session) Remove(ctx context.Context, name string) error {
	return s.onFile(ctx, name, timeline.Delete, func(name string) error { return s.box.Remove(ctx, name) })
}

// Mkdir makes one folder.
func (s *Session) Mkdir(ctx context.Context, name string, mode fs.FileMode) error {
	return s.onFile(ctx, name, "", func(name string) error { return s.box.Mkdir(ctx, name, mode) })
}

// Symlink makes a link.
func (s *Session) Symlink(ctx context.Context, target, name string) error {
	return s.onFile(ctx, name, timeline.Write, func(name string) error { return s.box.Symlink(ctx, target, name) })
}

// Chmod sets the permissions of anything but a link.
func (s *Session) Chmod(ctx context.Context, name string, mode fs.FileMode) error {
	return s.onFile(ctx, name, "", func(name string) error { return s.box.Chmod(ctx, name, mode) })
}

// Rename gives a file or a folder another name.
func (s *Session) Rename(ctx context.Context, from, to string) error {
	return s.onFile(ctx, to, timeline.Write, func(to string) error {
		return s.onFile(ctx, from, timeline.Delete, func(from string) error { return s.box.Rename(ctx, from, to) })
	})
}

// Stat describes what a path leads to.
func (s *Session) Stat(ctx context.Context, name string) (info sandbox.FileInfo, err error) {
	err = s.onFile(ctx, name, "", func(name string) (err error) {
		info, err = s.box.Stat(ctx, name)
		return err
	})
	return info, err
}

// Lstat is Stat, but describes a link itself.
func (s *Session) Lstat(ctx context.Context, name string) (info sandbox.FileInfo, err error) {
	err = s.onFile(ctx, name, "", func(name string) (err error) {
		info, err = s.box.Lstat(ctx, name)
		return err
	})
	return info, err
}

// SetXattrs replaces those of a file's extended attributes whose names start with prefix.
func (s *Session) SetXattrs(ctx context.Context, name, prefix string, xattrs map[string]string) error {
	return s.onFile(ctx, name, "", func(name string) error { return s.box.SetXattrs(ctx, name, prefix, xattrs) })
}

// Watch reports the changes in a folder until ctx ends.
func (s *Session) Watch(ctx context.Context, name string, recursive bool, changed func(sandbox.Change)) error {
	return s.onFile(ctx, name, "", func(name string) error { return s.box.Watch(ctx, name, recursive, changed) })
}

// ReadDir lists a folder by name.
func (s *Session) ReadDir(ctx context.Context, name string) (entries []sandbox.FileInfo, err error) {
	err = s.onFile(ctx, name, "", func(name string) (err error) {
		entries, err = s.box.ReadDir(ctx, name)
		return err
	})
	return entries, err
}

func (s *Session) onFile(ctx context.Context, name string, change timeline.Kind, do func(string) error) error {
	if _, err := s.fill(ctx); err != nil {
		return err
	}
	if !path.IsAbs(name) { // and not cleaned: ".." after a link is for the kernel to resolve
		name = cmp.Or(s.spec.Dir, s.spec.Walls.Home, sandbox.Home) + "/" + name
	}
	err := do(name)
	if err == nil && change != "" && s.spec.Events != nil {
		s.spec.Events(timeline.Event{Time: time.Now().UTC(), Kind: change, Path: path.Clean(name)})
	}
	return err
}
