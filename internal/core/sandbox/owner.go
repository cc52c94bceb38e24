package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
)

// Started as root, Airlock runs workloads under an id that belongs to nobody.
const (
	// spareID lies in a range that neither systemd nor shadow-utils hands out.
	spareID = 2_000_000_000
	// nobodyID serves inside containers, whose ids stop at 65535.
	nobodyID = 65534
)

// Owner returns the host ids under which workloads run, and so own the files
// of a Writable mount. They are the caller's own, unless the caller is root:
// even without capabilities, uid 0 owns root's files and the kernel's settings.
func Owner() (uid, gid int) {
	if os.Geteuid() == 0 {
		if id := unprivilegedID(); id != 0 {
			return id, id
		}
	}
	return os.Geteuid(), os.Getegid()
}

// unprivilegedID returns zero for a root that is an ordinary user in disguise
// and has no other id, as under `unshare --map-root-user`.
var unprivilegedID = sync.OnceValue(func() int {
	idMap, _ := os.ReadFile("/proc/self/uid_map") // unreadable leaves nobodyID
	for _, id := range []int64{spareID, nobodyID} {
		for line := range strings.Lines(string(idMap)) {
			var first, outside, count int64
			if n, _ := fmt.Sscan(line, &first, &outside, &count); n == 3 && first <= id && id < first+count {
				return int(id)
			}
		}
	}
	// The kernel's settings belong to the real root, whatever the namespace.
	if info, err := os.Stat("/proc/sys/kernel"); err == nil && info.Sys().(*syscall.Stat_t).Uid != 0 {
		return 0
	}
	return nobodyID
})

// Give hands a folder that Airlock made, and everything in it, to [Owner].
func Give(dir string) error {
	uid, gid := Owner()
	if uid == os.Geteuid() {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return root.Lchown(name, uid, gid)
	})
}
