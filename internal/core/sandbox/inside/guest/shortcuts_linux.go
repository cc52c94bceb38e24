package guest

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// shortcuts spare a held call its walks through /proc, which cost more than all
// else that the watcher does. They remember nothing that a workload can change:
// each answer comes from the kernel, while the call is held.
type shortcuts struct {
	links    map[folderLink]int // the links themselves, open with O_PATH
	readOnly map[uint64]bool    // by mount id
}

// A folderLink is /proc/THREAD/fd/FD, or /proc/THREAD/cwd for AT_FDCWD.
type folderLink struct{ thread, fd int }

func (l folderLink) path() string {
	if l.fd == unix.AT_FDCWD {
		return procPath(l.thread, "cwd")
	}
	return procPath(l.thread, "fd/"+strconv.Itoa(l.fd))
}

func newShortcuts() *shortcuts {
	return &shortcuts{links: map[folderLink]int{}, readOnly: map[uint64]bool{}}
}

// readLink returns where a link leads now, or "". An open link of procfs follows
// its thread's chdir and dup2, and fails once the thread is gone, even if another has its id.
func (s *shortcuts) readLink(link folderLink) string {
	if fd, ok := s.links[link]; ok {
		if target := readLinkAt(fd); target != "" {
			return target
		}
		s.close(link)
	}
	fd, err := unix.Open(link.path(), unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	for other := range s.links { // which picks one at random
		if len(s.links) < maxOpenLinks {
			break
		}
		s.close(other)
	}
	s.links[link] = fd
	return readLinkAt(fd)
}

func (s *shortcuts) close(link folderLink) {
	unix.Close(s.links[link])
	delete(s.links, link)
}

func readLinkAt(fd int) string {
	var buffer [unix.PathMax]byte
	n, _ := unix.Readlinkat(fd, "", buffer[:])
	return string(buffer[:max(n, 0)])
}

// locate resolves a path that has no link before its last part, and so names its
// own place. It returns false for any other. Resolved is a folder that is known to have none.
func (s *shortcuts) locate(name, resolved string) (location, bool) {
	dir, base := path.Split(name)
	if base == "" {
		return location{}, false
	}
	var stat unix.Statx_t
	var err error
	if resolved != "" && strings.TrimSuffix(dir, "/") == resolved {
		err = statx(unix.AT_FDCWD, name, &stat)
	} else {
		err = statxWithoutLinks(name, &stat)
	}
	found, onMount := location{path: path.Clean(name), kind: uint32(stat.Mode & unix.S_IFMT)}, name
	if errors.Is(err, unix.ENOENT) {
		err, onMount = statx(unix.AT_FDCWD, dir, &stat), dir
	}
	if err != nil {
		return location{}, false
	}
	readOnly, known := s.readOnly[stat.Mnt_id]
	if !known {
		if readOnly, known = s.learnMount(onMount, stat.Mnt_id); !known {
			return location{}, false
		}
	}
	found.readOnly = readOnly
	return found, true
}

// learnMount notes whether the mount that name lies on is read-only, if it still has the given id.
func (s *shortcuts) learnMount(name string, id uint64) (readOnly, ok bool) {
	fd, err := openWithoutLinks(name)
	if err != nil {
		return false, false
	}
	defer unix.Close(fd)
	var stat unix.Statx_t
	var mount unix.Statfs_t
	if statx(fd, "", &stat) != nil || stat.Mnt_id != id || unix.Fstatfs(fd, &mount) != nil {
		return false, false
	}
	s.readOnly[id] = mount.Flags&unix.ST_RDONLY != 0
	return s.readOnly[id], true
}

func openWithoutLinks(name string) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, name, &how)
}

func statxWithoutLinks(name string, stat *unix.Statx_t) error {
	fd, err := openWithoutLinks(name)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return statx(fd, "", stat)
}

func statx(dir int, name string, stat *unix.Statx_t) error {
	const flags = unix.AT_EMPTY_PATH | unix.AT_SYMLINK_NOFOLLOW | unix.AT_STATX_DONT_SYNC
	return unix.Statx(dir, name, flags, unix.STATX_TYPE|unix.STATX_MNT_ID, stat)
}
