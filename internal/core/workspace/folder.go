package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// trust says whose changes a file system's stamps reveal.
type trust int

const (
	trustNever  trust = iota // the times come from elsewhere, as with FUSE and NFS
	trustUser                // those of ordinary programs
	trustAlways              // also those of a program that wants to hide them
)

var (
	errReplaced = errors.New("it was replaced while it was being read")
	errTooLarge = errors.New("it is too large")
)

// A folder is an os.Root that is only ever given the name of one of its own
// entries, and that follows no link: os.Root alone follows those that stay inside.
type folder struct {
	*os.Root
	// ours says that a sandbox may have chosen the modes in the folder, so that
	// one may be lifted for as long as it is in the way.
	ours bool
	// lifted is the mode to put back on closing, if there is one.
	lifted *fs.FileMode
	// recent is the folder that descend reached last. Work goes in order of
	// name, so it is mostly the next one too.
	recent     *folder
	recentName string
}

// openTop opens the top of a tree.
func openTop(path string, ours bool) (*folder, error) {
	if ours {
		info, err := os.Lstat(path)
		if err != nil {
			return nil, err
		}
		if info.Mode()&0o700 != 0o700 {
			if err := os.Chmod(path, info.Mode()|0o700); err != nil {
				return nil, err
			}
		}
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &folder{Root: root, ours: ours}, nil
}

func (f *folder) Close() error {
	f.forget()
	if f.lifted != nil {
		return errors.Join(f.Chmod(".", *f.lifted), f.Root.Close())
	}
	return f.Root.Close()
}

// names returns the sorted names of the entries.
func (f *folder) names() ([]string, error) {
	dir, err := f.OpenFile(".", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return sortedNames(dir)
}

func sortedNames(dir *os.File) ([]string, error) {
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// enter opens the folder of which Lstat gave info.
func (f *folder) enter(info fs.FileInfo) (*folder, error) {
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: info.Name(), Err: syscall.ENOTDIR}
	}
	child := &folder{ours: f.ours}
	if mode := info.Mode(); f.ours && mode&0o500 != 0o500 && os.Geteuid() != 0 {
		if err := f.Chmod(info.Name(), mode|0o500); err != nil {
			return nil, err
		}
		child.lifted = &mode
	}
	// With the dot, a FIFO that has taken the folder's place fails at once.
	root, err := f.OpenRoot(info.Name() + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := root.Lstat("."); err != nil || !os.SameFile(info, opened) {
		root.Close()
		return nil, firstError(err, errReplaced)
	}
	child.Root = root
	return child, nil
}

// descend opens the folder with a name below f.
func (f *folder) descend(name string) (*folder, error) {
	if name == "" {
		return f.reopen()
	}
	if f.recent == nil || f.recentName != name {
		f.forget()
		dir, err := f.walkTo(name)
		if err != nil || dir.lifted != nil {
			return dir, err
		}
		f.recent, f.recentName = dir, name
	}
	return f.recent.reopen()
}

// forget must follow the removal of a folder below f, or a change of its mode.
func (f *folder) forget() {
	if f.recent != nil {
		f.recent.Close()
		f.recent = nil
	}
}

func (f *folder) reopen() (*folder, error) {
	root, err := f.OpenRoot(".")
	if err != nil {
		return nil, err
	}
	return &folder{Root: root, ours: f.ours}, nil
}

func (f *folder) walkTo(name string) (*folder, error) {
	current, err := f.reopen()
	if err != nil {
		return nil, err
	}
	for base := range strings.SplitSeq(name, "/") {
		var next *folder
		info, err := current.Lstat(base)
		if err == nil {
			next, err = current.enter(info)
		}
		current.Close()
		if err != nil {
			return nil, err
		}
		current = next
	}
	return current, nil
}

// open opens the regular file of which Lstat gave info. It never blocks.
func (f *folder) open(info fs.FileInfo) (*os.File, error) {
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if mode := info.Mode(); f.ours && mode&0o400 == 0 && os.Geteuid() != 0 {
		if err := f.Chmod(info.Name(), mode|0o400); err != nil {
			return nil, err
		}
		defer func() { _ = f.Chmod(info.Name(), mode) }() // at worst the file shows as readable
	}
	file, err := f.OpenFile(info.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) || !opened.Mode().IsRegular() {
		file.Close()
		return nil, firstError(err, errReplaced)
	}
	return file, nil
}

// content opens a file, or the target of a link.
func (f *folder) content(info fs.FileInfo) (io.ReadCloser, error) {
	if shapeOf(info).isLink() {
		target, err := f.Readlink(info.Name())
		return io.NopCloser(strings.NewReader(target)), err
	}
	return f.open(info)
}

// read returns a regular file of at most maxTextSize.
func (f *folder) read(info fs.FileInfo) ([]byte, error) {
	file, err := f.open(info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, maxTextSize)
}

func (f *folder) digest(info fs.FileInfo) (store.Digest, error) {
	r, err := f.content(info)
	if err != nil {
		return store.Digest{}, err
	}
	defer r.Close()
	return store.Sum(r)
}

// save stores a file's content or a link's target, unless known holds the same.
func (f *folder) save(info fs.FileInfo, pack *store.Writer, known store.Blob) (store.Blob, error) {
	if shapeOf(info).isLink() {
		target, err := f.Readlink(info.Name())
		if err != nil {
			return store.Blob{}, err
		}
		return pack.Add([]byte(target), known)
	}
	file, err := f.open(info)
	if err != nil {
		return store.Blob{}, err
	}
	defer file.Close()
	return pack.AddFile(file, info.Size(), known)
}

// at calls use with the folder that holds a name below f, and what Lstat says of it.
func (f *folder) at(name string, use func(dir *folder, info fs.FileInfo) error) error {
	dirName, base := split(name)
	dir, err := f.descend(dirName)
	if err != nil {
		return err
	}
	defer dir.Close()
	info, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	return use(dir, info)
}

// moveTo renames an entry of f to one of another folder.
func (f *folder) moveTo(base string, other *folder, newBase string) error {
	from, err := f.Open(".")
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := other.Open(".")
	if err != nil {
		return err
	}
	defer to.Close()
	return os.NewSyscallError("rename", unix.Renameat(int(from.Fd()), base, int(to.Fd()), newBase))
}

// writing calls change, and again with the folder writable if it is not.
func (f *folder) writing(change func() error) error {
	err := change()
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	info, statErr := f.Lstat(".")
	if statErr != nil || info.Mode()&0o200 != 0 || f.Chmod(".", info.Mode()|0o200) != nil {
		return err
	}
	return errors.Join(change(), f.Chmod(".", info.Mode()))
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, errTooLarge
	}
	return data, err
}

// isOpaque reports whether an overlay's upper folder hides the lower ones.
func (f *folder) isOpaque() bool {
	dir, err := f.Open(".")
	if err != nil {
		return false
	}
	defer dir.Close()
	var value [1]byte
	n, _ := unix.Fgetxattr(int(dir.Fd()), "user.overlay.opaque", value[:])
	return n == 1 && value[0] == 'y'
}
