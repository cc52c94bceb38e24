package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A workFolder is the host's side of an action's work folder. It is empty for
// one that lives only in the sandbox's memory.
type workFolder string

// newWorkFolder makes a folder in parent, if there is one, and points mount at it.
func newWorkFolder(parent string, mount *sandbox.Mount) (workFolder, error) {
	if parent == "" {
		return "", nil
	}
	dir, err := os.MkdirTemp(parent, "exec-")
	if err != nil {
		return "", fmt.Errorf("cannot make the work folder: %w", err)
	}
	if err := sandbox.Give(dir); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	mount.Source, mount.Access = dir, sandbox.Writable
	return workFolder(dir), nil
}

// collect returns the regular files that are new or changed. With an error it
// returns those that it had read by then.
func (w workFolder) collect(inputs []File) ([]File, error) {
	if w == "" {
		return nil, nil
	}
	given := make(map[string]File, len(inputs))
	for _, input := range inputs {
		given[input.Name] = input
	}
	room := collector{files: MaxKeptFiles, bytes: MaxKeptBytes}
	room.skip = func(name string, size int64, read func() ([]byte, error)) bool {
		before, ok := given[name]
		if !ok || size != before.size() {
			return false
		}
		now, err := read()
		return err == nil && ledger.Digest(now) == before.digest()
	}
	err := room.addFolder(string(w), "")
	if errors.Is(err, errNoRoom) {
		return room.found, fmt.Errorf("the code wrote more than %d files or %d MiB, and the rest was dropped",
			MaxKeptFiles, MaxKeptBytes>>20)
	}
	if err != nil {
		return room.found, errors.New("a file that the code wrote cannot be read, and the rest was dropped")
	}
	return room.found, nil
}

func (w workFolder) remove() error {
	if w == "" {
		return nil
	}
	return workspace.Remove(string(w))
}

func (w workFolder) exists() bool {
	_, err := os.Lstat(string(w))
	return !errors.Is(err, fs.ErrNotExist)
}
