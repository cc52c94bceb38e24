package egress

import "golang.org/x/sys/unix"

// These locks belong to the open file and not to the process, so a console
// sees its own.
const (
	getFileLock = unix.F_OFD_GETLK
	setFileLock = unix.F_OFD_SETLK
)
