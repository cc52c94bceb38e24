package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// The names by which a layer deletes what those below it hold.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// A tree is a folder into which layers are unpacked, lowest first.
//
// It follows links as the image's own programs would, with the folder as the
// root, so no name leads out of it; [os.Root] stands behind that. All that it
// makes is the user's, and readable by the sandbox's user. Devices, FIFOs,
// set-id bits and extended attributes are left out.
type tree struct {
	root *os.Root
	// What is left of the limits: entries, bytes of tar, and bytes of files,
	// which are more if they are sparse.
	entries      int
	stream, disk int64

	fresh map[string]bool // what the current layer has made, and the folders above that
	// leftOut holds the devices and FIFOs, so that hard links to them are left out too.
	leftOut map[string]bool
	// folder is the last one found; the next entry is nearly always in it too.
	folder struct{ asked, real string }
}

func newTree(root *os.Root) *tree {
	return &tree{root: root, entries: maxEntries, stream: maxBytes, disk: maxBytes, leftOut: map[string]bool{}}
}

// apply unpacks one layer, a tar stream, and reads it to its end.
func (t *tree) apply(layer io.Reader) error {
	t.fresh = map[string]bool{}
	layer = &bounded{layer, &t.stream}
	for entries := tar.NewReader(layer); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, layer)
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := t.add(header, entries); err != nil {
			if failure, ok := errors.AsType[*fs.PathError](err); ok {
				err = failure.Err // its path is the image's text too
			} else if failure, ok := errors.AsType[*os.LinkError](err); ok {
				err = failure.Err
			}
			return fmt.Errorf("at %.200q: %w", header.Name, err)
		}
	}
}

// split returns the folder and the last part of an entry's name.
func split(name string) (dir, base string, err error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	switch {
	case len(name) > maxPath:
		return "", "", syscall.ENAMETOOLONG
	case clean == ".." || strings.HasPrefix(clean, "../"):
		return "", "", errors.New("the name leads out of the image")
	}
	return path.Dir(clean), path.Base(clean), nil
}

func (t *tree) add(header *tar.Header, content io.Reader) error {
	dir, base, err := split(header.Name)
	if err == nil {
		err = t.count()
	}
	if err != nil || base == "." || header.Typeflag == tar.TypeXGlobalHeader || strings.Contains("/"+dir, "/"+whiteout) { // aufs's own books
		return err
	}
	if strings.HasPrefix(base, whiteout) {
		return t.whiteOut(dir, base)
	}
	if dir, err = t.find(dir, true); err != nil {
		return err
	}
	name := path.Join(dir, base)
	t.keep(name)
	old, err := t.root.Lstat(name)
	if err == nil && old.IsDir() && header.Typeflag == tar.TypeDir {
		return nil
	}
	if err == nil {
		if err := t.remove(name); err != nil {
			return err
		}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return t.makeFolder(name)
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		return t.write(name, header, content)
	case tar.TypeSymlink:
		return t.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return t.link(header.Linkname, name)
	}
	t.leftOut[name] = true
	return nil
}

func (t *tree) count() error {
	if t.entries--; t.entries < 0 {
		return fmt.Errorf("it has more than %d files", maxEntries)
	}
	return nil
}

// keep shields a name from the current layer's own whiteouts.
func (t *tree) keep(name string) {
	for ; name != "." && !t.fresh[name]; name = path.Dir(name) {
		t.fresh[name] = true
	}
}

// find returns the real path of a folder, making what is missing if create is set.
func (t *tree) find(dir string, create bool) (string, error) {
	if t.folder.asked == dir {
		return t.folder.real, nil
	}
	found, links := ".", 0
	for parts := strings.Split(dir, "/"); len(parts) > 0; {
		next := path.Join("/", found, parts[0])[1:] // above the root is the root
		if parts = parts[1:]; next == "" {
			found = "."
			continue
		}
		if strings.Count(next, "/") >= maxDepth {
			return "", fmt.Errorf("folders are nested more than %d deep", maxDepth)
		}
		info, err := t.root.Lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist) && create:
			err = errors.Join(t.count(), t.makeFolder(next))
		case err != nil, info.IsDir():
		case info.Mode()&fs.ModeSymlink == 0:
			err = syscall.ENOTDIR
		case links == maxLinks:
			err = syscall.ELOOP
		default:
			var target string
			target, err = t.root.Readlink(next)
			if parts, next, links = slices.Concat(strings.Split(target, "/"),
				parts), found, links+1; path.IsAbs(target) {
				next = "."
			}
		}
		if err != nil {
			return "", err
		}
		found = next
	}
	t.folder.asked, t.folder.real = dir, found
	return found, nil
}

func (t *tree) makeFolder(name string) error {
	if err := t.root.Mkdir(name, 0o755); err != nil {
		return err
	}
	return t.root.Chmod(name, 0o755) // whatever the umask
}

func (t *tree) remove(name string) error {
	t.folder.asked = ""
	return t.root.RemoveAll(name)
}

func (t *tree) write(name string, header *tar.Header, content io.Reader) error {
	if t.disk -= header.Size; t.disk < 0 {
		return errTooLarge
	}
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return err
	}
	// Python trusts its compiled files by their sources' times.
	return t.root.Chtimes(name, time.Time{}, header.ModTime)
}

func (t *tree) link(target, name string) error {
	dir, base, err := split(target)
	if err == nil {
		dir, err = t.find(dir, false)
	}
	if err == nil {
		err = t.root.Link(path.Join(dir, base), name)
	}
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case t.leftOut[path.Join(dir, base)]:
		t.leftOut[name] = true
		return nil
	}
	return hint.Wrap(fmt.Errorf("it is a hard link to %.200q: no such file is in the image", target),
		"build the image again")
}

// whiteOut obeys a whiteout. It reaches only the layers below, wherever in its
// own layer it stands.
func (t *tree) whiteOut(dir, base string) error {
	hidden := base[len(whiteout):]
	if hidden == "" || hidden == "." || hidden == ".." {
		return errors.New("the whiteout names no file")
	}
	dir, err := t.find(dir, base == opaque)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return err
	case base == opaque:
		t.keep(dir)
		return t.removeOlderIn(dir)
	}
	return t.removeOlder(path.Join(dir, hidden))
}

func (t *tree) removeOlder(name string) error {
	if !t.fresh[name] {
		return t.remove(name)
	}
	if info, err := t.root.Lstat(name); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // a device, which was left out
	}
	return t.removeOlderIn(name)
}

func (t *tree) removeOlderIn(dir string) error {
	folder, err := t.root.Open(dir)
	if err != nil {
		return err
	}
	names, err := folder.Readdirnames(-1)
	if err := errors.Join(err, folder.Close()); err != nil {
		return err
	}
	for _, name := range names {
		// Each look counts, or many whiteouts over one large folder would take for ever.
		if err := errors.Join(t.count(), t.removeOlder(path.Join(dir, name))); err != nil {
			return err
		}
	}
	return nil
}
