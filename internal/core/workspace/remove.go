package workspace

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// removeDepth is how deep removal goes before it moves the rest up, so that a
// tree of any depth needs only this many descriptors.
const removeDepth = 32

// Remove removes a folder of Airlock's with all that a sandbox may have left in
// it: folders that forbid everything, and folders of any depth. A folder that
// is not there is no error.
func Remove(dir string) error {
	dir = filepath.Clean(dir)
	root, err := os.OpenRoot(filepath.Dir(dir))
	if err == nil {
		defer root.Close()
		err = removeEntry(&folder{Root: root, ours: true}, filepath.Base(dir))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func removeEntry(dir *folder, base string) error {
	top, err := removeOrOpen(dir, base)
	if top == nil {
		return err
	}
	defer top.Close()
	r := remover{top: top, again: true}
	for r.again {
		r.again = false
		if err := r.empty(top, 0); err != nil {
			return err
		}
	}
	return dir.Remove(base)
}

// removeOrOpen removes an entry, or returns it if it is a folder with something in it.
func removeOrOpen(dir *folder, base string) (*folder, error) {
	removeErr := dir.Remove(base)
	if removeErr == nil || errors.Is(removeErr, fs.ErrNotExist) {
		return nil, nil
	}
	if info, err := dir.Lstat(base); err != nil || !info.IsDir() {
		return nil, removeErr
	}
	if err := dir.Chmod(base, 0o700); err != nil {
		return nil, err
	}
	root, err := dir.OpenRoot(base)
	if err != nil {
		return nil, err
	}
	return &folder{Root: root, ours: true}, nil
}

type remover struct {
	top   *folder
	again bool // something was moved up to top
}

func (r *remover) empty(dir *folder, depth int) error {
	bases, err := dir.names()
	if err != nil {
		return err
	}
	for _, base := range bases {
		child, err := removeOrOpen(dir, base)
		if child != nil {
			if depth == removeDepth {
				err = r.moveUp(dir, base)
			} else if err = r.empty(child, depth+1); err == nil {
				err = dir.Remove(base)
			}
			child.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *remover) moveUp(dir *folder, base string) error {
	r.again = true
	return dir.moveTo(base, r.top, "deep-"+strconv.FormatUint(rand.Uint64(), 36))
}
