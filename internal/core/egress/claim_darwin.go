package egress

// F_OFD_GETLK and F_OFD_SETLK of <sys/fcntl.h>, which x/sys/unix leaves out.
const (
	getFileLock = 92
	setFileLock = 90
)
