package ledger

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncData makes a file's content and length durable, but not its times.
func syncData(f *os.File) error {
	for {
		if err := unix.Fdatasync(int(f.Fd())); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fdatasync", err)
		}
	}
}
