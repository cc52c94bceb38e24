package guest

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A caller is a thread that is held in a system call.
type caller struct {
	w      *watcher
	thread int
	args   [6]uint64
	// folder is what its last relative path started from, with links resolved.
	folder string
	// readsToo says that the file which the call opens for writing can also be
	// read through it, so that the call is two events.
	readsToo bool
	// mayWait says that the call is likely to last until another process acts.
	mayWait bool
}

// A pathArg says which arguments of a call name a file.
type pathArg struct{ dir, name int }

// cwd, as a pathArg's dir, is for calls that take no folder descriptor.
const cwd = -1

// path returns the absolute path that the arguments spell, or "" if unreadable.
func (c *caller) path(arg pathArg) string { return c.pastProc(c.spelt(arg)) }

// pastProc follows the links of /proc that are another way to name a file, as
// the caller would: cwd, root and fd/N.
func (c *caller) pastProc(name string) string {
	rest, ok := strings.CutPrefix(name, "/proc/")
	if fd, isFD := strings.CutPrefix(name, "/dev/fd/"); isFD {
		rest, ok = "self/fd/"+fd, true
	}
	if !ok {
		return name
	}
	owner, rest, _ := strings.Cut(rest, "/")
	link, rest, _ := strings.Cut(rest, "/")
	if link == "fd" {
		link, rest, _ = strings.Cut(rest, "/")
		link = "fd/" + link
	} else if link != "cwd" && link != "root" {
		return name
	}
	if owner == "self" || owner == "thread-self" {
		owner = strconv.Itoa(c.thread)
	}
	target := readLink("/proc/" + owner + "/" + link)
	if owner == "1" || !strings.HasPrefix(target, "/") || strings.HasSuffix(target, " (deleted)") {
		return name
	}
	if rest == "" {
		return target
	}
	return target + "/" + rest
}

func (c *caller) spelt(arg pathArg) string {
	name, ok := c.w.memory.text(c.args[arg.name], unix.PathMax)
	if !ok || strings.HasPrefix(name, "/") {
		return name
	}
	link := folderLink{c.thread, unix.AT_FDCWD}
	if arg.dir != cwd {
		link.fd = int(int32(c.args[arg.dir]))
	}
	dir := c.follow(link)
	c.folder = dir
	if dir == "" || name == "" {
		return dir
	}
	return dir + "/" + name
}

// follow returns where one of the caller's links leads, or "".
func (c *caller) follow(link folderLink) (target string) {
	if c.w.shortcuts != nil {
		target = c.w.shortcuts.readLink(link)
	} else {
		target = readLink(link.path())
	}
	if target != "" || link.fd == unix.AT_FDCWD {
		return target
	}
	// A process that is not dumpable keeps its folder of descriptors to itself.
	copied, err := c.descriptor(link.fd)
	if err != nil {
		return ""
	}
	defer unix.Close(copied)
	return pathOf(copied)
}

// descriptor returns a copy of one of the caller's descriptors.
func (c *caller) descriptor(fd int) (int, error) {
	owner, err := unix.PidfdOpen(c.w.identify(c.thread).pid, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(owner)
	return unix.PidfdGetfd(owner, fd, 0)
}

// The ways to look at a caller. A guest under gVisor has others.
var (
	inspect  = inspectByKernel
	readPage = readPageByKernel
)

// argv reads an argument list, and reports whether it is cut short.
func (c *caller) argv(address uint64) (argv []string, cut bool) {
	var pointers []uint64
	for ; len(pointers) <= maxArgs; address += 8 {
		pointer, ok := c.w.memory.word(address)
		if !ok || pointer == 0 {
			break
		}
		pointers = append(pointers, pointer)
	}
	room := maxArgBytes
	for i, pointer := range pointers {
		if i == maxArgs {
			return argv, true
		}
		arg, whole := c.w.memory.text(pointer, room)
		argv, room = append(argv, arg), room-len(arg)
		if !whole {
			return argv, true
		}
	}
	return argv, false
}

// pageSize divides every page size, so a read of one never spans two mappings.
const pageSize = 4096

// memory reads a held thread's memory, a page at a time.
type memory struct {
	thread int
	start  uint64 // of the page below; zero for none
	page   [pageSize]byte
}

func (m *memory) reset(thread int) { m.thread, m.start = thread, 0 }

// from returns the bytes from address to the end of its page.
func (m *memory) from(address uint64) []byte {
	start := address &^ (pageSize - 1)
	if start != m.start || start == 0 {
		m.start = 0
		if !readPage(m.thread, start, &m.page) {
			return nil
		}
		m.start = start
	}
	return m.page[address-start:]
}

func readPageByKernel(thread int, start uint64, page *[pageSize]byte) bool {
	local := []unix.Iovec{{Base: &page[0], Len: pageSize}}
	n, _ := unix.ProcessVMReadv(thread, local, []unix.RemoteIovec{{Base: uintptr(start), Len: pageSize}}, 0)
	return n == pageSize
}

// text reads a C string of at most limit bytes, and reports whether it is whole.
func (m *memory) text(address uint64, limit int) (string, bool) {
	var text []byte
	for {
		more := m.from(address + uint64(len(text)))
		piece, _, ended := bytes.Cut(more, []byte{0})
		text = append(text, piece...)
		if len(text) > limit || len(more) == 0 {
			return string(text[:min(len(text), limit)]), false
		}
		if ended {
			return string(text), true
		}
	}
}

func (m *memory) word(address uint64) (uint64, bool) {
	var word [8]byte
	for n := 0; n < len(word); {
		more := m.from(address + uint64(n))
		if len(more) == 0 {
			return 0, false
		}
		n += copy(word[n:], more)
	}
	return binary.NativeEndian.Uint64(word[:]), true
}
