package sandbox

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// A FileSystem reaches a sandbox's files with the workload's own rights. Paths
// are absolute and lie inside, and so does whatever a link leads to. A refusal
// is an [*fs.PathError]. Nothing here makes an event.
type FileSystem interface {
	// ReadFile streams a regular file to w.
	ReadFile(ctx context.Context, path string, w io.Writer) error
	// WriteFile streams r into a regular file, in place. If there is none, it
	// makes one with the mode, and the folders above it.
	WriteFile(ctx context.Context, path string, mode fs.FileMode, r io.Reader) error
	// WriteFiles writes each of them. It is much cheaper as a sandbox's very first
	// request, but then a failure ends the sandbox, and shows in the next call.
	WriteFiles(ctx context.Context, files []File) error
	// ReadDir lists a folder by name. It describes links, not what they lead to.
	ReadDir(ctx context.Context, path string) ([]FileInfo, error)
	// Stat describes what a path leads to.
	Stat(ctx context.Context, path string) (FileInfo, error)
	// Lstat is Stat, but describes a link itself.
	Lstat(ctx context.Context, path string) (FileInfo, error)
	// Watch reports [WatchBegun] and then the changes in a folder, one call at a time,
	// until ctx ends. It fails rather than leave one out, as when changed is too slow.
	Watch(ctx context.Context, path string, recursive bool, changed func(Change)) error
	// Remove removes a file, a link or an empty folder.
	Remove(ctx context.Context, path string) error
	// Mkdir makes one folder, Symlink a link, and Rename gives another name.
	Mkdir(ctx context.Context, path string, mode fs.FileMode) error
	Symlink(ctx context.Context, target, path string) error
	Rename(ctx context.Context, from, to string) error
	// Chmod sets the permissions of anything but a link.
	Chmod(ctx context.Context, path string, mode fs.FileMode) error
	// SetXattrs gives a file these [FileInfo.Xattrs] in place of all whose names start with prefix.
	SetXattrs(ctx context.Context, path, prefix string, xattrs map[string]string) error
}

// FileInfo describes a file inside. Its text is hostile.
type FileInfo struct {
	Name    string
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	Link    string // the text of a symbolic link
	// Own says that it belongs to the workload's user.
	Own bool
	// Xattrs are the extended attributes in the "user." namespace, without that prefix.
	Xattrs map[string]string
}

// A Change happened to Name, a hostile path that is relative to a watched folder.
type Change struct {
	Kind ChangeKind
	Name string
}

// ChangeKind says what a [Change] was.
type ChangeKind string

// The kinds of change. A rename is [Renamed] for the old name and [Created] for the new.
const (
	WatchBegun ChangeKind = "begin"
	Created    ChangeKind = "create"
	Written    ChangeKind = "write"
	Removed    ChangeKind = "remove"
	Renamed    ChangeKind = "rename"
	Chmodded   ChangeKind = "chmod"
)
