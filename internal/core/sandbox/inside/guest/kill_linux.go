package guest

import "golang.org/x/sys/unix"

// signal reaches the command's process group, or the command while it has none yet.
func (c *command) signal(signal unix.Signal) {
	if unix.Kill(-c.pid, signal) != nil {
		_ = unix.Kill(c.pid, signal) // it may have just ended
	}
}

// kill ends the processes of the command's session, and their descendants. They
// are all stopped first, so that none can fork, or lose its parent, meanwhile.
func (c *command) kill() {
	doomed := map[int]bool{c.pid: true}
	_ = unix.Kill(c.pid, unix.SIGSTOP) // here and below, a process may have just ended
	for found := true; found; {
		found = false
		for _, p := range listProcesses() {
			if !doomed[p.pid] && (p.session == c.pid || doomed[p.parent]) {
				doomed[p.pid], found = true, true
				_ = unix.Kill(p.pid, unix.SIGSTOP)
			}
		}
	}
	for pid := range doomed {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

// killAll kills every process in the namespace but the guest. A fork cannot
// outrun it: the kernel signals them all under one lock.
func killAll() {
	_ = unix.Kill(-1, unix.SIGKILL) // fails only when there is none
}
