package guest

import (
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// fileCalls lists the calls that make the timeline.
//
// A call is seen before the kernel has tried it, so each observer leaves out
// the tries that are bound to fail, such as a search along PATH. Forks are not
// watched: a signal would fail a held fork with EINTR, which shells do not expect.
func fileCalls(reads readWatch) []watchedCall {
	at := pathArg{0, 1}
	return append(archCalls(reads),
		watchedCall{number: unix.SYS_EXECVE, observe: executes(pathArg{cwd, 0})},
		watchedCall{number: unix.SYS_EXECVEAT, observe: executes(at)},
		opens(unix.SYS_OPENAT, at, reads),
		watchedCall{number: unix.SYS_OPENAT2, observe: func(c *caller) *wire.Event {
			flags, _ := c.w.memory.word(c.args[2])
			return c.opened(at, flags, reads)
		}},
		watchedCall{number: unix.SYS_TRUNCATE, observe: changes(pathArg{cwd, 0})},
		watchedCall{number: unix.SYS_FCHMODAT, observe: changes(at)},
		watchedCall{number: unix.SYS_FCHMODAT2, observe: changes(at)},
		watchedCall{number: unix.SYS_MKNODAT, observe: creates(at)},
		watchedCall{number: unix.SYS_SYMLINKAT, observe: creates(pathArg{1, 2})},
		watchedCall{number: unix.SYS_LINKAT, observe: links(at, pathArg{2, 3})},
		watchedCall{number: unix.SYS_RENAMEAT, observe: renames(at, pathArg{2, 3})},
		watchedCall{number: unix.SYS_RENAMEAT2, observe: renames(at, pathArg{2, 3})},
		watchedCall{number: unix.SYS_UNLINKAT, observe: func(c *caller) *wire.Event {
			return c.deleted(c.path(at), c.args[2]&unix.AT_REMOVEDIR != 0)
		}},
	)
}

// executes observes a call whose argument list follows its path.
func executes(program pathArg) func(*caller) *wire.Event {
	return func(c *caller) *wire.Event {
		name := c.path(program)
		// The guest cannot look at the caller's /proc/self or its memory files.
		if !isProgram(name) && !isKernelPath(name) && !strings.HasPrefix(name, "/memfd:") {
			return nil
		}
		delete(c.w.identities, c.thread) // its parent may have changed
		event := &wire.Event{Kind: "exec", Path: path.Clean(name)}
		event.Argv, event.Cut = c.argv(c.args[program.name+1])
		return event
	}
}

// opens describes a call whose flags follow its path.
func opens(number uintptr, file pathArg, reads readWatch) watchedCall {
	flags := file.name + 1
	verdict := seccomp.IfAny(flags, writeFlags, seccomp.Notify(), reads.verdict(file))
	return watchedCall{number, verdict, func(c *caller) *wire.Event { return c.opened(file, c.args[flags], reads) }}
}

func (c *caller) opened(arg pathArg, flags uint64, reads readWatch) *wire.Event {
	writing := flags&writeFlags != 0
	named := !writing && reads.matches(c, arg)
	if flags&unix.O_PATH != 0 || !writing && !reads.all && !named {
		return nil
	}
	name := c.path(arg)
	if name == "/dev/null" {
		return nil
	}
	if !writing && isKernelPath(name) { // which the guest would resolve as its own
		return &wire.Event{Kind: "read", Path: path.Clean(name)}
	}
	file := c.locate(name, flags&unix.O_NOFOLLOW == 0)
	c.mayWait = file.kind == unix.S_IFIFO
	const exclusive = unix.O_CREAT | unix.O_EXCL
	switch {
	case file.kind == 0 && named:
		return &wire.Event{Kind: "read", Path: path.Clean(name), Refused: true}
	case file.kind == 0 && flags&unix.O_CREAT == 0, file.kind != 0 && file.kind != unix.S_IFREG:
		return nil
	case file.kind != 0 && flags&exclusive == exclusive:
		return nil
	case !writing:
		return &wire.Event{Kind: "read", Path: file.path}
	}
	c.readsToo = reads.all && file.kind != 0 && flags&(unix.O_WRONLY|unix.O_TRUNC) == 0
	return written(file)
}

func changes(file pathArg) func(*caller) *wire.Event {
	return func(c *caller) *wire.Event {
		if found := c.locate(c.path(file), true); found.kind != 0 {
			return written(found)
		}
		return nil
	}
}

func creates(file pathArg) func(*caller) *wire.Event {
	return func(c *caller) *wire.Event {
		if found := c.locate(c.path(file), false); found.kind == 0 {
			return written(found)
		}
		return nil
	}
}

// links observes a call that gives a file a second name.
func links(from, to pathArg) func(*caller) *wire.Event {
	return func(c *caller) *wire.Event {
		event := creates(to)(c)
		if event != nil {
			event.From = c.locate(c.path(from), true).path
		}
		return event
	}
}

func written(file location) *wire.Event {
	if file.path == "" || isKernelPath(file.path) {
		return nil
	}
	return &wire.Event{Kind: "write", Path: file.path, Refused: file.readOnly}
}

func renames(from, to pathArg) func(*caller) *wire.Event {
	return func(c *caller) *wire.Event {
		source, target := c.locate(c.path(from), false), c.locate(c.path(to), false)
		if source.kind == 0 || target.path == "" {
			return nil
		}
		if source.kind == unix.S_IFDIR {
			c.w.g.liftFolder(source.path)
		}
		if target.kind == unix.S_IFDIR && c.args[4]&unix.RENAME_EXCHANGE != 0 {
			c.w.g.liftFolder(target.path)
		}
		return &wire.Event{
			Kind: "rename", From: source.path, Path: target.path, Refused: source.readOnly || target.readOnly,
		}
	}
}

func (c *caller) deleted(name string, asDir bool) *wire.Event {
	file := c.locate(name, false)
	if file.kind == 0 || asDir != (file.kind == unix.S_IFDIR) || asDir && !isEmptyDir(file.path) {
		return nil
	}
	return &wire.Event{Kind: "delete", Path: file.path, Refused: file.readOnly}
}

func isEmptyDir(name string) bool {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var buffer [512]byte // "." and "..", and the longest name
	n, _ := unix.ReadDirent(fd, buffer[:])
	_, count, _ := unix.ParseDirent(buffer[:max(n, 0)], 1, nil)
	return count == 0
}

// isKernelPath reports whether name is no file, but a window on the kernel.
func isKernelPath(name string) bool {
	name = path.Clean(name)
	return strings.HasPrefix(name, "/proc/") ||
		strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/dev/shm/")
}
