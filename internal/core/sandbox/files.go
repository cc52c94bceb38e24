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
	// Remove removes a file, a link or an empty folder.
	Remove(ctx context.Context, path string) error
	// Mkdir makes one folder, Symlink a link, and Rename gives another name.
	Mkdir(ctx context.Context, path string, mode fs.FileMode) error
	Symlink(ctx context.Context, target, path string) error
	Rename(ctx context.Context, from, to string) error
	// Chmod sets the permissions of anything but a link.
	Chmod(ctx context.Context, path string, mode fs.FileMode) error
}

// FileInfo describes a file inside. Its Name and Link are hostile.
type FileInfo struct {
	Name    string
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	Link    string // the text of a symbolic link
}
