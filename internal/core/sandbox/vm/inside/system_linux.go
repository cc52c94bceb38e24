package inside

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

// enterSystem gives the machine the file systems that every Linux has.
func enterSystem() error {
	// pivot_root(2), which the guest needs, refuses the kernel's first root.
	const root = "/root"
	err := errors.Join(mount("/", root, "", unix.MS_BIND, ""), os.Chdir(root),
		unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."))
	if err != nil {
		return err
	}
	return errors.Join(
		mount("dev", "/dev", "devtmpfs", 0, ""),
		mount("proc", "/proc", "proc", 0, ""),
		mount("sys", "/sys", "sysfs", 0, ""),
		mount("cgroup", "/sys/fs/cgroup", "cgroup2", 0, ""),
		os.WriteFile("/sys/fs/cgroup/cgroup.subtree_control", []byte("+memory +cpu +pids"), 0),
		syscall.Setrlimit(unix.RLIMIT_NOFILE, &syscall.Rlimit{Cur: openFiles, Max: maxOpenFiles}),
	)
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

// loadModules loads those in a folder, whose names give their order.
func loadModules(dir string) error {
	names, _ := os.ReadDir(dir) // a kernel may have them all built in
	for _, name := range names {
		file, err := os.Open(filepath.Join(dir, name.Name()))
		if err != nil {
			return err
		}
		err = unix.FinitModule(int(file.Fd()), "", 0)
		if file.Close(); err != nil {
			return &os.PathError{Op: "load", Path: file.Name(), Err: err}
		}
	}
	return nil
}

// openPort waits for the virtio port, which the driver adds in the background,
// and then for the host's end of it. The host gives up if neither comes.
func openPort() (*os.File, error) {
	var paths []string
	for ; ; time.Sleep(time.Millisecond) {
		if paths, _ = filepath.Glob("/dev/vport*"); len(paths) > 0 {
			break
		}
	}
	for ; ; time.Sleep(time.Millisecond) {
		fd, err := unix.Open(paths[0], unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
		if errors.Is(err, unix.ENXIO) { // the name comes before the port is listed
			continue
		}
		if err != nil {
			return nil, err
		}
		for state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}; ; time.Sleep(time.Millisecond) {
			if _, _ = unix.Poll(state, 0); state[0].Revents == unix.POLLOUT {
				return os.NewFile(uintptr(fd), paths[0]), nil
			}
		}
	}
}

// settle does what had to wait for the host's word, and locks the kernel.
func settle(boot vmwire.Boot) error {
	if boot.Network {
		if err := loadModules(vmwire.NetworkModules); err != nil {
			return err
		}
	}
	for _, share := range boot.Shares {
		// What is read-only is cached for good. Writes go to the host when a file
		// is closed, or sooner, so they outlast a panic.
		flags, cache := uintptr(unix.MS_RDONLY), "loose"
		if share.Writable {
			flags, cache = 0, "mmap"
		}
		options := "trans=virtio,version=9p2000.L,access=any,msize=" + transferSize + ",cache=" + cache
		if err := mount(share.Tag, filepath.Join(vmwire.ShareRoot, share.Tag), "9p", flags|unix.MS_NOATIME,
			options); err != nil {
			return fmt.Errorf("a share of the host's: %w", err)
		}
	}
	return errors.Join(
		os.WriteFile("/proc/sys/vm/dirty_expire_centisecs", []byte(writeDelay), 0),
		os.WriteFile("/proc/sys/vm/dirty_writeback_centisecs", []byte(writeDelay), 0),
		os.WriteFile("/proc/sys/kernel/modules_disabled", []byte("1"), 0),
	)
}

// setClock follows the host, whose clock stamps the shared files. The host's
// word always comes late, so a clock that is ahead of it by less than slack stays.
func setClock(clock vmwire.Clock, slack time.Duration) error {
	if ahead := time.Since(time.Unix(0, clock.Nanos)); 0 <= ahead && ahead < slack {
		return nil
	}
	now := unix.NsecToTimespec(clock.Nanos)
	return unix.ClockSettime(unix.CLOCK_REALTIME, &now)
}
