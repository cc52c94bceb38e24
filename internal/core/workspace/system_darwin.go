package workspace

import (
	"errors"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// bootID changes when the machine restarts. It is empty if it is not known.
var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

// trustIn says what stamps are worth on the file system of a folder. How APFS
// stamps mapped writes is untested, so copies are always compared by content.
func trustIn(dir string) trust {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) == nil && unix.ByteSliceToString(info.Fstypename[:]) == "apfs" {
		return trustUser
	}
	return trustNever
}

// identify returns zero for a folder that is not there.
func identify(dir string) identity {
	var info unix.Stat_t
	if unix.Lstat(dir, &info) != nil {
		return identity{}
	}
	return identity{info.Ino, info.Btim.Nano()}
}

// whiteOut fails, since macOS has no overlays.
func (*folder) whiteOut(string) error { return errors.ErrUnsupported }
