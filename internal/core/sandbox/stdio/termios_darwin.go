package stdio

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

const bytesWaiting = 0x4004667f // FIONREAD
