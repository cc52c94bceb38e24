package frozen

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A pristine is a writable folder that can be put back as it was made. Most
// commands only add files, so that costs a look at each file and not a copy.
//
// It is used only while no sandbox has the folder, and it enters a folder only
// after seeing that it is the very one that it made, so no link is followed.
type pristine struct {
	source *workspace.Workspace
	edit   func(dir string) error // may be nil
	folder string

	fork *workspace.Workspace
	top  *stamp
}

// A stamp proves that an entry is untouched: no unprivileged process can set a
// change time, and every write, chmod, link and rename moves it.
type stamp struct {
	inode    uint64
	mode     uint32
	changed  int64
	children map[string]*stamp // nil for all but folders
}

// stampOf looks at a path, which may be relative to the open folder dir.
func stampOf(dir int, path string) (s stamp, err error) {
	var stat unix.Stat_t
	err = unix.Fstatat(dir, path, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{inode: stat.Ino, mode: uint32(stat.Mode), changed: stat.Ctim.Nano()}, err //nolint:unconvert // it is narrower on macOS
}

// reset makes the folder, or puts it back.
func (p *pristine) reset(ctx context.Context) (err error) {
	if p.top != nil && p.top.holds(p.fork.CopyDir(), true) {
		return nil
	}
	p.top = nil
	if err := workspace.Remove(p.folder); err != nil {
		return err
	}
	if p.fork, err = p.source.Fork(ctx, p.folder); err != nil {
		return err
	}
	dir := p.fork.CopyDir()
	if p.edit != nil {
		if err := p.edit(dir); err != nil {
			return err
		}
		if err := sandbox.Give(dir); err != nil {
			return err
		}
	}
	if p.top, err = takeStamps(dir); err != nil {
		return err
	}
	return awaitTick(filepath.Join(p.folder, "tick"))
}

// untouched reports whether nothing was changed or added.
func (p *pristine) untouched() bool { return p.top.holds(p.fork.CopyDir(), false) }

func takeStamps(path string) (*stamp, error) {
	s, err := stampOf(unix.AT_FDCWD, path)
	if err != nil || s.mode&unix.S_IFMT != unix.S_IFDIR {
		return &s, err
	}
	names, err := readNames(path)
	s.children = make(map[string]*stamp, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		s.children[names[i]], err = takeStamps(path + "/" + names[i])
	}
	return &s, err
}

// holds reports whether the folder at path is as it was, after removing what was added if
// sweep is set.
func (s *stamp) holds(path string, sweep bool) bool {
	now, err := stampOf(unix.AT_FDCWD, path)
	if err != nil || now.inode != s.inode || now.mode != s.mode {
		return false
	}
	if now.changed != s.changed && !s.dropAdded(path, sweep) || !s.filesHold(path) {
		return false
	}
	for name, child := range s.children {
		if child.children != nil && !child.holds(path+"/"+name, sweep) {
			return false
		}
	}
	return true
}

// filesHold opens the folder once, since walking each file's whole path would
// be most of the work.
func (s *stamp) filesHold(path string) bool {
	dir, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(dir)
	for name, child := range s.children {
		if child.children != nil {
			continue
		}
		if now, err := stampOf(dir, name); err != nil || now.inode != child.inode || now.mode != child.mode ||
			now.changed != child.changed {
			return false
		}
	}
	return true
}

func (s *stamp) dropAdded(path string, sweep bool) bool {
	names, err := readNames(path)
	for _, name := range names {
		if s.children[name] == nil && (!sweep || workspace.Remove(path+"/"+name) != nil) {
			return false
		}
	}
	return err == nil
}

func readNames(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// awaitTick returns once file times have moved on, so that a later write cannot
// leave a stamp as it is.
func awaitTick(probe string) error {
	var first int64
	for deadline := time.Now().Add(clockPatience); time.Now().Before(deadline); time.Sleep(clockPoll) {
		if err := os.WriteFile(probe, []byte{0}, 0o600); err != nil {
			return err
		}
		now, err := stampOf(unix.AT_FDCWD, probe)
		if err != nil || first != 0 && now.changed > first {
			return err
		}
		if first == 0 {
			first = now.changed
		}
	}
	return hint.New("file times do not advance in Airlock's state folder",
		"point AIRLOCK_HOME at a local disk")
}
