package patch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Git's modes.
const (
	modeFile       fs.FileMode = 0o100644
	modeExecutable fs.FileMode = 0o100755
	modeLink       fs.FileMode = 0o120000
	modeType       fs.FileMode = 0o170000
)

var errTooLarge = fmt.Errorf("the limits are %d MiB for a file and %d MiB for all", maxFileSize>>20, maxWritten>>20)

// A Misfit says that a patch cannot be applied to a tree, by its own fault.
type Misfit struct {
	Path  string
	Cause error
}

func (m *Misfit) Error() string { return fmt.Sprintf("%q: %v", m.Path, m.Cause) }

// A version is a file or link. The zero version is neither.
type version struct {
	mode fs.FileMode
	data []byte
}

type applier struct {
	root           *os.Root
	results        map[string]version
	steps, written int
}

// Apply changes the folder dir, which no sandbox is using. It writes nothing
// outside dir, and leaves no new link that leads there. After an error dir may
// be changed in part.
func (p Patch) Apply(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	a, err := p.plan(root)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(a.results))
	for _, pass := range []func(string) error{a.remove, a.write, a.checkLink} {
		for _, name := range names {
			if err := pass(name); errors.Is(err, syscall.ENOSPC) {
				return err
			} else if err != nil {
				return &Misfit{name, err}
			}
		}
	}
	return nil
}

// Preview returns what each file that p touches would hold, and changes nothing.
func (p Patch) Preview(root *os.Root) (map[string]string, error) {
	a, err := p.plan(root)
	if err != nil {
		return nil, err
	}
	texts := make(map[string]string, len(a.results))
	for name, result := range a.results {
		texts[name] = string(result.data)
	}
	return texts, nil
}

func (p Patch) plan(root *os.Root) (*applier, error) {
	a := &applier{root: root, results: map[string]version{}}
	for _, f := range p {
		if err := a.plan(f); err != nil {
			return nil, &Misfit{f.Touched()[0], err}
		}
	}
	return a, nil
}

// plan works out one file's result. Like git, it reads what is moved or copied
// from the tree as it was, and all else as the patch has left it so far.
func (a *applier) plan(f File) (err error) {
	old, changed := a.results[f.Old()]
	if f.Old() != "" && (!changed || f.diff.IsRename || f.diff.IsCopy) {
		if old, err = a.read(f.Old()); err != nil {
			return err
		}
	}
	if f.Old() != "" && old.mode == 0 {
		return errors.New("it is not in the tree")
	}
	if f.New() != "" && f.New() != f.Old() && a.holds(f.New()) {
		return fmt.Errorf("%q is already in the tree", f.New())
	}
	now := version{mode: cmp.Or(f.diff.NewMode, old.mode, modeFile)}
	if now.data, err = a.content(f.diff, old.data); err != nil {
		return err
	}
	switch a.written += len(now.data); {
	case a.written > maxWritten:
		return errTooLarge
	case now.mode != modeLink && now.mode&modeType != modeFile&modeType:
		return fmt.Errorf("mode %o is neither a file's nor a link's", uint32(now.mode))
	case f.diff.IsDelete && len(now.data) > 0:
		return errors.New("it is deleted, but holds more than the patch says")
	}
	for _, name := range f.Touched() {
		a.results[name] = version{}
	}
	if f.New() != "" {
		a.results[f.New()] = now
	}
	return nil
}

func (a *applier) holds(name string) bool {
	if result, changed := a.results[name]; changed {
		return result.mode != 0
	}
	info, err := a.root.Lstat(name)
	return err == nil && !info.IsDir() // a folder may be emptied by the patch
}

func (a *applier) read(name string) (v version, err error) {
	if err := a.checkFolders(name); err != nil {
		return v, err
	}
	info, err := a.root.Lstat(name)
	switch {
	case err != nil || info.IsDir():
		return v, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := a.root.Readlink(name)
		return version{modeLink, []byte(target)}, err
	case info.Size() > maxFileSize || !info.Mode().IsRegular():
		return v, errTooLarge
	}
	if v.mode = modeFile; info.Mode()&0o100 != 0 {
		v.mode = modeExecutable
	}
	v.data, err = a.root.ReadFile(name)
	return v, err
}

// checkFolders refuses a path through a link, by which an editable name could
// stand for any other.
func (a *applier) checkFolders(name string) error {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, err := a.root.Readlink(dir); err == nil {
			return fmt.Errorf("it lies beyond the link %q", dir)
		}
	}
	return nil
}

// remove takes a touched file away, with the folders that this empties.
func (a *applier) remove(name string) error {
	if a.checkFolders(name) != nil {
		return nil // write refuses it, unless the link is removed too
	}
	if err := a.root.Remove(name); err == nil && a.results[name].mode == 0 {
		for dir := path.Dir(name); dir != "." && a.root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	} else if errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (a *applier) write(name string) error {
	v := a.results[name]
	if v.mode == 0 {
		return nil
	}
	if err := a.checkFolders(name); err != nil {
		return err
	}
	if err := a.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if v.mode == modeLink {
		return a.root.Symlink(string(v.data), name)
	}
	if v.mode&0o100 != 0 {
		return a.root.WriteFile(name, v.data, modeExecutable.Perm())
	}
	return a.root.WriteFile(name, v.data, modeFile.Perm())
}

// checkLink wants ".." only at the start of a target, where it climbs real
// folders, so that what the target says is where it leads.
func (a *applier) checkLink(name string) error {
	v := a.results[name]
	if v.mode != modeLink {
		return nil
	}
	target := string(v.data)
	_, err := a.root.Stat(name)
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) ||
		path.Clean(target) != strings.TrimSuffix(strings.TrimPrefix(target, "./"), "/") ||
		err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it is a link to %.200q, which leaves the tree or could", target)
	}
	return nil
}
