package guest

import (
	"math"
	"sync"

	"golang.org/x/sys/unix"
)

// A diskMeter measures what the workload has written: its scratch space, and
// the files in writable mounts that changed since the start.
//
// Walking those mounts is slow, so it walks only when their file systems have
// grown enough, by anyone's doing, for the limit to be within reach.
type diskMeter struct {
	mu      sync.Mutex
	scratch int
	mounts  []int
	since   int64 // nanoseconds

	volumes map[int]int64 // a mount on each file system → its bytes in use
	grown   int64         // all growth of the file systems
	atMost  int64         // the last walk's result, and growth since
}

func newDiskMeter(scratch int, mounts []int) *diskMeter {
	// Files are stamped by the coarse clock.
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // at zero, every file counts
	m := &diskMeter{scratch: scratch, mounts: mounts, since: now.Nano(), volumes: map[int]int64{}}
	devices := map[uint64]bool{}
	for _, mount := range mounts {
		var root unix.Stat_t
		if unix.Fstat(mount, &root) == nil && !devices[root.Dev] {
			devices[root.Dev], m.volumes[mount] = true, usedBytes(mount)
		}
	}
	return m
}

// room returns how many bytes may surely still be written.
func (m *diskMeter) room(limit int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	for mount, before := range m.volumes {
		now := usedBytes(mount)
		growth := max(now-before, 0)
		m.volumes[mount], m.grown, m.atMost = now, m.grown+growth, m.atMost+growth
	}
	room := limit - usedBytes(m.scratch)
	// Between two looks another program may have freed as much as this one
	// wrote, so the walk comes early.
	if m.atMost < room/4 {
		return room - m.atMost
	}
	_, m.atMost = measureUnlinked(listProcesses())
	for _, mount := range m.mounts {
		m.atMost += m.walk(mount, ".", 0)
	}
	// A chmod marks a file as changed too, but takes no space.
	m.atMost = min(m.atMost, 4*m.grown)
	return room - m.atMost
}

func (m *diskMeter) walk(parent int, name string, depth int) (size int64) {
	if depth > maxDepth {
		return math.MaxInt32 << 10
	}
	dir, err := unix.Openat2(parent, name, &unix.OpenHow{
		Flags:   unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	})
	if err != nil { // gone, or another mount
		return 0
	}
	defer unix.Close(dir)
	for _, child := range listDir(dir) {
		var file unix.Stat_t
		if unix.Fstatat(dir, child, &file, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		links := max(int64(file.Nlink), 1)
		if isDir(&file) {
			links = 1
			size += m.walk(dir, child, depth+1)
		}
		if file.Ctim.Nano() >= m.since {
			size += (file.Blocks*512 + links - 1) / links
		}
	}
	return size
}
