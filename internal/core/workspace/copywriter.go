package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A copyWriter makes the files of a copy from stored content, so that the copy
// equals its manifest even if the user's files change meanwhile.
type copyWriter struct {
	blobs    *store.Store
	uid, gid int
	chown    bool
}

func newCopyWriter(blobs *store.Store) *copyWriter {
	uid, gid := sandbox.Owner()
	return &copyWriter{blobs, uid, gid, uid != os.Geteuid()}
}

// file makes the file or link n in dir, and stamps n.
func (c *copyWriter) file(dir *folder, n *node) error {
	if n.Shape.isLink() {
		target, err := c.blobs.Read(n.Blob)
		if err != nil {
			return err
		}
		return c.link(dir, n, string(target))
	}
	return c.create(dir, n, func(f *os.File) error { return c.blobs.CopyTo(f, n.Blob) })
}

// create makes the file n in dir, with what write puts into it.
func (c *copyWriter) create(dir *folder, n *node, write func(*os.File) error) error {
	f, err := dir.OpenFile(n.base, os.O_RDWR|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, n.Shape.mode())
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = c.finishFile(dir, f, n)
	}
	return errors.Join(err, f.Close())
}

// finishFile gives a file that has its content its owner, time and mode, and stamps n.
func (c *copyWriter) finishFile(dir *folder, f *os.File, n *node) error {
	if c.chown {
		if err := f.Chown(c.uid, c.gid); err != nil {
			return err
		}
	}
	if err := dir.Chtimes(n.base, time.Time{}, time.Unix(0, n.modified)); err != nil {
		return err
	}
	info, err := f.Stat()
	if err == nil && shapeOf(info) != n.Shape { // the umask took something
		if err = f.Chmod(n.Shape.mode()); err == nil {
			info, err = f.Stat()
		}
	}
	if err == nil {
		n.copied = stampOf(info)
	}
	return err
}

func (c *copyWriter) link(dir *folder, n *node, target string) error {
	if err := errors.Join(dir.Symlink(target, n.base), c.give(dir, n.base)); err != nil {
		return err
	}
	if holder, err := dir.Open("."); err == nil { // git's index knows the times of links too
		at := unix.NsecToTimespec(n.modified)
		_ = unix.UtimesNanoAt(int(holder.Fd()), n.base, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
		holder.Close()
	}
	info, err := dir.Lstat(n.base)
	if err == nil {
		n.copied = stampOf(info)
	}
	return err
}

func (c *copyWriter) give(dir *folder, base string) error {
	if !c.chown {
		return nil
	}
	return dir.Lchown(base, c.uid, c.gid)
}

// folder opens a folder in dir for filling, in place of old if that is not nil,
// and reports whether it is old itself. In a folder that is shared with
// Airlock's other parts it may exist already.
func (c *copyWriter) folder(dir *folder, base string, old fs.FileInfo, shared bool) (*folder, bool, error) {
	used := old != nil && old.IsDir()
	var err error
	switch {
	case used && old.Mode()&0o700 != 0o700:
		err = dir.Chmod(base, 0o700)
	case !used && old != nil:
		err = dir.Remove(base)
	}
	if err == nil && !used {
		if err = dir.Mkdir(base, 0o755); err == nil || shared && errors.Is(err, fs.ErrExist) {
			err = c.give(dir, base)
		}
	}
	if err != nil {
		return nil, false, err
	}
	root, err := dir.OpenRoot(base)
	return &folder{Root: root, ours: true}, used, err
}

// reuseFolder strips a folder of what an earlier sandbox may have attached to
// it, and returns its entries.
func (*copyWriter) reuseFolder(dir *folder) ([]string, error) {
	f, err := dir.OpenFile(".", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for _, attribute := range attributes(f) {
		if err := unix.Fremovexattr(int(f.Fd()), attribute); err != nil {
			return nil, err
		}
	}
	return sortedNames(f)
}

// finishFolder gives a filled folder its mode.
func (*copyWriter) finishFolder(dir *folder, want shape) error {
	info, err := dir.Lstat(".")
	if err != nil || fullShapeOf(info) == want {
		return err
	}
	return dir.Chmod(".", want.mode())
}

// isPlainCopy reports whether a file has the given content, one name, and
// nothing attached.
func isPlainCopy(dir *folder, info fs.FileInfo, want store.Digest) bool {
	if info.Sys().(*syscall.Stat_t).Nlink != 1 {
		return false
	}
	r, err := dir.content(info)
	if err != nil {
		return false
	}
	defer r.Close()
	if f, ok := r.(*os.File); ok && len(attributes(f)) > 0 {
		return false
	}
	got, err := store.Sum(r)
	return err == nil && got == want
}

// attributes lists a file's extended attributes, but for the system's own labels.
func attributes(f *os.File) []string {
	size, err := unix.Flistxattr(int(f.Fd()), nil)
	if err != nil || size == 0 {
		return nil
	}
	list := make([]byte, size)
	size, _ = unix.Flistxattr(int(f.Fd()), list)
	var names []string
	for name := range strings.SplitSeq(string(list[:max(size, 0)]), "\x00") {
		if name != "" && name != "security.selinux" && !strings.HasPrefix(name, "com.apple.") {
			names = append(names, name)
		}
	}
	return names
}
