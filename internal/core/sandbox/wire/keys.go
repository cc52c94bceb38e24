package wire

import "golang.org/x/sys/unix"

// SignalKeys lists the keys that a terminal turns into signals, by their index in its mode.
var SignalKeys = [...]struct {
	Index  int
	Signal unix.Signal
}{{unix.VINTR, unix.SIGINT}, {unix.VQUIT, unix.SIGQUIT}, {unix.VSUSP, unix.SIGTSTP}}
