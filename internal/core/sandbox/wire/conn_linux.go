package wire

import "golang.org/x/sys/unix"

// receiveFlags keeps received descriptors from leaking into child processes.
const receiveFlags = unix.MSG_CMSG_CLOEXEC
