package guest

import (
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A location is where a path leads, with links resolved.
type location struct {
	path     string // "" if not even its folder exists
	kind     uint32 // the S_IFMT bits; zero if nothing is there yet
	readOnly bool
}

// locate resolves an absolute path. A link in its last part is followed if follow is set.
func (c *caller) locate(name string, follow bool) location {
	if c.w.shortcuts != nil {
		if found, ok := c.w.shortcuts.locate(name, c.folder); ok && (!follow || found.kind != unix.S_IFLNK) {
			return found
		}
	}
	if found, ok := inspect(name, follow); ok {
		return found
	}
	// A file that is made through a dangling link appears where the link points.
	for hops := 0; follow; hops++ {
		link, ok := inspect(name, false)
		if !ok || link.kind != unix.S_IFLNK || isKernelPath(link.path) {
			break
		}
		if hops == maxLinkHops {
			return location{}
		}
		if name = readLink(link.path); !path.IsAbs(name) {
			name = path.Dir(link.path) + "/" + name
		}
	}
	dir, base := path.Split(strings.TrimRight(name, "/"))
	parent, ok := inspect(dir, true)
	if !ok || parent.kind != unix.S_IFDIR {
		return location{}
	}
	return location{path: path.Join(parent.path, base), readOnly: parent.readOnly}
}

func inspectByKernel(name string, follow bool) (location, bool) {
	// The links in /proc/self would lead to the guest's own files.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &how)
	if err != nil {
		return location{}, false
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	var mount unix.Statfs_t
	if unix.Fstat(fd, &stat) != nil || unix.Fstatfs(fd, &mount) != nil {
		return location{}, false
	}
	return location{pathOf(fd), stat.Mode & unix.S_IFMT, mount.Flags&unix.ST_RDONLY != 0}, true
}

func pathOf(fd int) string { return readLink("/proc/1/fd/" + strconv.Itoa(fd)) }
