// Package scratch gives out folders for work under way. Each is locked while
// its process lives, so that what a killed Airlock left can be told from what is
// in use, and removed by the next.
package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace"
)

const (
	prefix      = "airlock-work-"
	stateFolder = "scratch"

	// debrisAge is far longer than it takes to lock a new folder.
	debrisAge = time.Minute
)

// A Folder is private to the user, and empty at first.
type Folder struct {
	// Dir lies one below what is locked, so it may be given to a sandbox's user.
	Dir  string
	lock *filelock.Lock
}

// InState makes a folder in Airlock's state.
func InState(stateDir string) (*Folder, error) {
	parent := filepath.Join(stateDir, stateFolder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make a folder to work in: %w", err)
	}
	return In(parent)
}

// Temp makes a folder among the system's temporary files.
func Temp() (*Folder, error) {
	f, err := In(os.TempDir())
	if err != nil {
		return nil, hint.Wrap(err, "set TMPDIR to a folder that has room and that you can write to")
	}
	return f, nil
}

// In makes a folder in parent.
func In(parent string) (*Folder, error) {
	Prune(parent, prefix, debrisAge)
	top, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder to work in: %w", err)
	}
	f := &Folder{Dir: filepath.Join(top, "work")}
	if f.lock, err = filelock.Folder(top).Try(filelock.Shared); err == nil {
		err = os.Mkdir(f.Dir, 0o700)
	}
	if err != nil {
		_ = f.Close() // else it is pruned
		return nil, fmt.Errorf("cannot make a folder to work in: %w", err)
	}
	return f, nil
}

// Close removes the folder, whatever a sandbox has done to it. A nil Folder has nothing to remove.
func (f *Folder) Close() error {
	if f == nil {
		return nil
	}
	defer f.lock.Close()
	return workspace.Remove(filepath.Dir(f.Dir))
}

// Sweep removes what killed processes left of [InState] and [Temp].
func Sweep(stateDir string) {
	Prune(filepath.Join(stateDir, stateFolder), prefix, debrisAge)
	Prune(os.TempDir(), prefix, debrisAge)
}

// Prune removes the user's own folders in parent whose names start so, that are
// old and that no one has locked. What cannot be removed is left for the next time.
func Prune(parent, prefix string, age time.Duration) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < age || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if lock, err := filelock.Folder(path).Try(filelock.Exclusive); err == nil {
			_ = workspace.Remove(path)
			lock.Close()
		}
	}
}
