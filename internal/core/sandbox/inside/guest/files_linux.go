package guest

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// What package os would do, for a package that may not import it.

func ignore(err error, harmless unix.Errno) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func isDir(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

func isRegular(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFREG }

func closeAll(fds ...int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}

func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		n, err := unix.Write(fd, data)
		if ignore(err, unix.EINTR) != nil {
			return err
		}
		data = data[max(n, 0):]
	}
	return nil
}

// copyAll copies to the end, unless full reports that there is no more room.
func copyAll(to, from int, full func() bool) error {
	for piece := make([]byte, 64<<10); ; {
		n, err := unix.Read(from, piece)
		if n == 0 || ignore(err, unix.EINTR) != nil {
			return err
		}
		if full() {
			return unix.ENOSPC
		}
		if err := writeAll(to, piece[:max(n, 0)]); err != nil {
			return err
		}
	}
}

// withParents calls create, making the folders above path if it needs them.
func withParents(path string, create func() error) error {
	return withParentsBy(path, func(dir string) error { return unix.Mkdir(dir, 0o755) }, create)
}

// withParentsBy is [withParents] with another way to make a folder.
func withParentsBy(path string, mkdir func(string) error, create func() error) error {
	err := create()
	slash := strings.LastIndexByte(path, '/')
	if !errors.Is(err, unix.ENOENT) || slash <= 0 {
		return err
	}
	parent := path[:slash]
	if err := withParentsBy(parent, mkdir, func() error { return mkdir(parent) }); ignore(err, unix.EEXIST) != nil {
		return err
	}
	return create()
}

// writeFile writes data at offset. Offset zero starts the file afresh.
func writeFile(path string, mode uint32, offset int64, data []byte) error {
	flags := unix.O_WRONLY | unix.O_CLOEXEC | unix.O_NONBLOCK
	if offset == 0 {
		flags |= unix.O_CREAT | unix.O_TRUNC
	}
	var fd int
	err := withParents(path, func() (err error) {
		fd, err = unix.Open(path, flags, mode)
		return err
	})
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for len(data) > 0 {
		n, err := unix.Pwrite(fd, data, offset)
		if err != nil {
			return err
		}
		data, offset = data[n:], offset+int64(n)
	}
	return nil
}

// readProc returns a file in /proc, or "" if it is gone.
func readProc(path string) string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var text strings.Builder
	var buffer [2048]byte
	for {
		n, _ := unix.Read(fd, buffer[:])
		text.Write(buffer[:max(n, 0)])
		if n < len(buffer) { // procfs fills the buffer while there is more
			return text.String()
		}
	}
}

// readLink returns a link's text, or "" if it has none.
func readLink(path string) string {
	var buffer [unix.PathMax]byte
	n, _ := unix.Readlink(path, buffer[:])
	return string(buffer[:max(n, 0)])
}

// listDir returns the names that are left to read in an open folder.
func listDir(fd int) []string {
	var names []string
	var buffer [8192]byte
	for {
		n, _ := unix.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return names
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// listPath returns the names in a folder, or none if it is gone.
func listPath(path string) []string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	return listDir(fd)
}

// field returns the number after a line's "name:" in a file of /proc, or zero.
func field(text, name string) int {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(line), " kB"))
	return n
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
