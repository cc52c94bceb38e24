package workspace

import (
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// bootID changes when the machine restarts. It is empty if it is not known.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

const zfsMagic = 0x2fc12fc1

// trustIn says what stamps are worth on the file system of a folder.
func trustIn(dir string) trust {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return trustNever
	}
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, zfsMagic:
		return trustAlways
	case unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		// On tmpfs, a write to a mapped page that was read first moves no
		// time, and an overlay may have tmpfs beneath it.
		return trustUser
	}
	return trustNever
}

// identify returns zero for a folder that is not there.
func identify(dir string) identity {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &info) != nil {
		return identity{}
	}
	return identity{info.Ino, info.Btime.Sec*1e9 + int64(info.Btime.Nsec)}
}

// whiteOut makes the mark by which an overlay hides an entry of its lower layers.
func (f *folder) whiteOut(base string) error {
	dir, err := f.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return os.NewSyscallError("mknod", unix.Mknodat(int(dir.Fd()), base, unix.S_IFCHR, 0))
}
