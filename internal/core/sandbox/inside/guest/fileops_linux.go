package guest

import (
	"errors"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// files resolves the host's paths with the workload's rights.
type files struct {
	// do runs a job on a thread that has those rights and no more.
	do   func(job func())
	open func(name string, flags int, mode uint32) (int, error)
}

// openWithoutMagic follows no link in /proc: those of "self" are the guest's.
func openWithoutMagic(name string, flags int, mode uint32) (int, error) {
	how := &unix.OpenHow{Flags: uint64(flags), Mode: uint64(mode), Resolve: unix.RESOLVE_NO_MAGICLINKS}
	return unix.Openat2(unix.AT_FDCWD, name, how)
}

// serveFile answers a request, and closes its pipe.
func (g *guest) serveFile(op wire.FileOp, pipe int) {
	var err error
	switch op.Op {
	case wire.OpRead, wire.OpWrite:
		err = g.files.transfer(op, pipe, g.watchdog.diskIsFull)
	case wire.OpList:
		err = g.files.list(op.Path, pipe)
	case wire.OpStat:
		err = g.files.stat(op.Path, 0, pipe)
	case wire.OpLstat:
		err = g.files.stat(op.Path, unix.O_NOFOLLOW, pipe)
	case wire.OpWatch, wire.OpWatchTree:
		err = g.files.watch(op.Path, op.Op == wire.OpWatchTree, pipe)
	case wire.OpSetXattrs:
		g.files.do(func() { err = g.files.setXattrs(op) })
	default:
		g.files.do(func() { err = g.files.change(op) })
	}
	unix.Close(pipe)
	g.tell(wire.KindDone, &wire.Done{Ref: op.Ref, Failure: failure("reach the file", err)})
}

// reach opens anything outside /proc, where a thread of the guest may do more
// than the workload. It never waits, as it would for a FIFO.
func (f files) reach(name string, flags int, mode uint32) (fd int, stat unix.Stat_t, err error) {
	if flags&unix.O_PATH == 0 {
		flags |= unix.O_NONBLOCK | unix.O_NOCTTY
	}
	if fd, err = f.open(name, flags|unix.O_CLOEXEC, mode); err != nil {
		return -1, stat, err
	}
	var proc unix.Stat_t // gVisor's statfs does not name it
	if err = errors.Join(unix.Fstat(fd, &stat), unix.Stat("/proc/1", &proc)); err == nil && stat.Dev == proc.Dev {
		err = unix.EACCES
	}
	if err != nil {
		unix.Close(fd)
	}
	return fd, stat, err
}

// inParent calls do with the open folder above a path, and the last name.
func (f files) inParent(name string, do func(dir int, base string) error) error {
	parent, base := path.Split(name)
	dir, _, err := f.reach(parent, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return do(dir, base)
}

func (f files) mkdir(name string) error {
	return f.inParent(name, func(dir int, base string) error { return unix.Mkdirat(dir, base, 0o755) })
}

// change serves the requests that move no content.
func (f files) change(op wire.FileOp) error {
	if op.Op == wire.OpRemove {
		return f.remove(op.Path)
	}
	return f.inParent(op.Path, func(dir int, base string) error {
		switch op.Op {
		case wire.OpMkdir:
			return unix.Mkdirat(dir, base, op.Mode)
		case wire.OpSymlink:
			return unix.Symlinkat(op.Other, dir, base)
		case wire.OpRename:
			return f.inParent(op.Other, func(to int, name string) error { return unix.Renameat(dir, base, to, name) })
		}
		var stat unix.Stat_t // a link could lead into /proc
		if err := unix.Fstatat(dir, base, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		if op.Op != wire.OpChmod || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			return unix.EINVAL
		}
		return unix.Fchmodat(dir, base, op.Mode, 0)
	})
}

func (f files) remove(name string) error {
	return f.inParent(name, func(dir int, base string) error {
		if err := unix.Unlinkat(dir, base, 0); !errors.Is(err, unix.EISDIR) {
			return err
		}
		return unix.Unlinkat(dir, base, unix.AT_REMOVEDIR)
	})
}

func (f files) transfer(op wire.FileOp, pipe int, full func() bool) (err error) {
	var file int
	var stat unix.Stat_t
	f.do(func() {
		if op.Op == wire.OpRead {
			file, stat, err = f.reach(op.Path, unix.O_RDONLY, 0)
			return
		}
		err = withParentsBy(op.Path, f.mkdir, func() (err error) {
			file, stat, err = f.reach(op.Path, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, op.Mode)
			return err
		})
	})
	switch {
	case err != nil:
		return err
	case isDir(&stat):
		err = unix.EISDIR
	case !isRegular(&stat):
		err = unix.ENXIO // as opening a socket, or a FIFO that nobody reads, says
	case op.Op == wire.OpRead:
		err = copyAll(pipe, file, func() bool { return false })
	default:
		err = copyAll(file, pipe, full)
	}
	return errors.Join(err, unix.Close(file))
}

func (f files) stat(name string, flags, pipe int) (err error) {
	var info *wire.FileInfo
	f.do(func() {
		var fd int
		var stat unix.Stat_t
		if fd, stat, err = f.reach(name, unix.O_PATH|flags, 0); err == nil {
			info = describe(fd, "", &stat)
			unix.Close(fd)
		}
	})
	if err != nil {
		return err
	}
	info.Name = path.Base(name)
	return writeAll(pipe, wire.Append(nil, info))
}

func (f files) list(name string, pipe int) (err error) {
	var dir int
	if f.do(func() { dir, _, err = f.reach(name, unix.O_RDONLY|unix.O_DIRECTORY, 0) }); err != nil {
		return err
	}
	defer unix.Close(dir)
	for names := range slices.Chunk(listDir(dir), listBatch) {
		var encoded []byte
		f.do(func() {
			for _, child := range names {
				var stat unix.Stat_t
				if err = unix.Fstatat(dir, child, &stat, unix.AT_SYMLINK_NOFOLLOW); err == nil {
					encoded = wire.Append(encoded, describe(dir, child, &stat))
				} else if err = ignore(err, unix.ENOENT); err != nil {
					return
				}
			}
		})
		if err = errors.Join(err, writeAll(pipe, encoded)); err != nil {
			return err
		}
	}
	return nil
}

// describe describes a name in an open folder or, without a name, what is open.
// It is for a thread with the workload's rights.
func describe(at int, name string, stat *unix.Stat_t) *wire.FileInfo {
	info := &wire.FileInfo{
		Name: name, Mode: stat.Mode, Size: stat.Size, Nanos: stat.Mtim.Nano(), Own: int(stat.Uid) == unix.Geteuid(),
	}
	switch {
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		var link [unix.PathMax]byte
		n, _ := unix.Readlinkat(at, name, link[:]) // it may be gone
		info.Link = string(link[:max(n, 0)])
	case name == "":
		info.Xattrs = readXattrs(fdPath(at), unix.Listxattr, unix.Getxattr)
	default:
		info.Xattrs = readXattrs(fdPath(at)+"/"+name, unix.Llistxattr, unix.Lgetxattr)
	}
	return info
}

// fdPath names an open file, for the calls that take no descriptor.
func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
