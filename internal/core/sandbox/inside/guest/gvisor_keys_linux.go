package guest

import (
	"sync"

	"golang.org/x/sys/unix"
)

// keys signals the terminal's foreground job for Ctrl-C and its like. Unlike
// Linux, gVisor drops a pending stop signal in execve, so keys also knows who
// has yet to receive a Ctrl-Z.
type keys struct {
	mu   sync.Mutex
	owed map[int]bool // by pid
}

// press sends a signal to the foreground job of a terminal.
func (k *keys) press(group int, signal unix.Signal) {
	if group <= 1 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	_ = unix.Kill(-group, signal) // the job may have just ended
	if signal != unix.SIGTSTP {
		return
	}
	k.owed = map[int]bool{}
	for _, p := range listProcesses() {
		if own, err := unix.Getpgid(p.pid); err == nil && own == group && !p.zombie {
			k.owed[p.pid] = true
		}
	}
}

// delivered notes that a thread is receiving a signal. SIGCONT calls a stop off.
func (k *keys) delivered(thread int, signal unix.Signal) {
	if signal != unix.SIGTSTP && signal != unix.SIGCONT {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.owed) > 0 {
		delete(k.owed, processOf(thread).pid)
	}
}

// executed gives a process the Ctrl-Z that its execve has dropped, if any.
func (k *keys) executed(pid int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.owed[pid] {
		_ = unix.Kill(pid, unix.SIGTSTP) // it may have just been killed
	}
}

// ended forgets a pid, which another process may get.
func (k *keys) ended(pid int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.owed, pid)
}
