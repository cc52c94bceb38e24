package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// opaqueAttribute marks a folder of an overlay that hides the one below it.
const opaqueAttribute = "user.overlay.opaque"

// mergeLayer moves the files of the layer upper into the layer lower, as
// overlayfs would show them. Both lie in dir. What they replace is left in upper.
// It only renames, so it can be taken up again after a crash.
func mergeLayer(dir, upper, lower string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	m := merger{Root: root, replaced: filepath.Join(upper, "replaced-"+stamp())}
	for _, volume := range volumes {
		if err := m.merge(filepath.Join(upper, volume), filepath.Join(lower, volume), 0); err != nil {
			return err
		}
	}
	return nil
}

type merger struct {
	*os.Root
	replaced string // starts the names that replaced entries get
	count    int
}

func (m *merger) merge(from, to string, depth int) error {
	above, err := m.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if depth > maxCacheDepth {
		return errors.New("a folder is too deep")
	}
	if err := m.unlock(from, above); err != nil {
		return err
	}
	if below, err := m.Lstat(to); err == nil {
		if err := m.unlock(to, below); err != nil {
			return err
		}
		if above.IsDir() && below.IsDir() {
			if merged, err := m.mergeFolder(from, to, depth); merged || err != nil {
				return err
			}
		}
		m.count++
		if err := m.Rename(to, m.replaced+"-"+strconv.Itoa(m.count)); err != nil {
			return err
		}
	}
	if above.Mode()&fs.ModeCharDevice != 0 { // a whiteout, which stands for a deletion
		return nil
	}
	return m.Rename(from, to)
}

// mergeFolder merges two folders, unless the upper one hides the lower.
func (m *merger) mergeFolder(from, to string, depth int) (merged bool, err error) {
	folder, err := m.Open(from)
	if err != nil {
		return false, err
	}
	defer folder.Close()
	var mark [1]byte
	if n, _ := unix.Fgetxattr(int(folder.Fd()), opaqueAttribute, mark[:]); n == 1 && mark[0] == 'y' {
		return false, nil
	}
	names, err := folder.Readdirnames(-1)
	for i := 0; i < len(names) && err == nil; i++ {
		err = m.merge(filepath.Join(from, names[i]), filepath.Join(to, names[i]), depth+1)
	}
	return true, err
}

// unlock lets a folder be moved and filled. Go makes its modules' read-only.
func (m *merger) unlock(name string, info fs.FileInfo) error {
	if !info.IsDir() || info.Mode()&0o700 == 0o700 {
		return nil
	}
	return m.Chmod(name, info.Mode().Perm()|0o700)
}
