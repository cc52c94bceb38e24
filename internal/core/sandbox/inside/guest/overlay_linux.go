package guest

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// An overlay is the open folders of a writable entry that has lower ones. They
// are opened while the guest may still be root, and mounted once it is not,
// because the kernel writes to an overlay as whoever mounted it.
type overlay struct {
	upper, work int
	lower       []int
}

func (g *guest) openOverlay(entry wire.Entry) overlay {
	open := func(path string) int {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		g.must("mount "+path, err)
		return fd
	}
	o := overlay{upper: open(entry.Source), work: open(entry.Source + wire.WorkSuffix)}
	for _, path := range entry.Lower {
		o.lower = append(o.lower, open(path))
	}
	return o
}

// mount returns the overlay as a detached mount, and closes its folders.
func (o overlay) mount() (int, error) {
	var lower []string
	for _, fd := range o.lower {
		lower = append(lower, strconv.Itoa(fd))
	}
	defer func() {
		for _, fd := range append(o.lower, o.upper, o.work) {
			unix.Close(fd)
		}
	}()
	// An option holds 255 bytes, and from here a folder's name is a number.
	if err := unix.Chdir("/proc/self/fd"); err != nil {
		return -1, err
	}
	return newFileSystem("overlay", inert,
		"lowerdir", strings.Join(lower, ":"), "upperdir", strconv.Itoa(o.upper), "workdir", strconv.Itoa(o.work),
		"userxattr", "",
		"index", "off", // or a lower folder could not be the upper one of another overlay
		"volatile", "", // or the end of a sandbox would wait for the whole disk to be synced
	)
}
