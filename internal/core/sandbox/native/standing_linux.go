package native

import "golang.org/x/sys/unix"

// Standing reports whether a sandbox that has not run yet still has its first
// process. A pool asks before it hands one out.
func (b *box) Standing() bool {
	ended, _ := unix.Poll([]unix.PollFd{{Fd: int32(b.guest.pidfd), Events: unix.POLLIN}}, 0)
	return ended <= 0
}
