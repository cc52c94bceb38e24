package gvisor

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// gVisor's own pseudo-terminals neither edit lines nor send signals, so the
// main command gets one of the host's. runsc takes that only as it boots. For
// other commands the guest makes up for what is missing.

func openTerminal() (master, inside *os.File, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Open("/dev/ptmx", flags|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("/dev/ptmx: %w", err)
	}
	master = os.NewFile(uintptr(fd), "pseudo-terminal")
	if err := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err != nil {
		return nil, nil, errors.Join(err, master.Close())
	}
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		return nil, nil, errors.Join(errno, master.Close())
	}
	return master, os.NewFile(peer, "the guest's terminal"), nil
}

// dial connects to a guest whose streams are a terminal; see [wire.SocketVariable].
func (k *kernel) dial() error {
	for piece := make([]byte, 512); ; {
		n, err := k.master.Read(piece)
		if bytes.IndexByte(piece[:n], 0) >= 0 {
			break
		}
		if _, _ = k.said.Write(piece[:n]); err != nil {
			return k.explain()
		}
	}
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		k.connect(socket)
		// Nothing but runsc and the guest has run yet, so no link lies on the way.
		err = unix.Connect(socket, &unix.SockaddrUnix{Name: k.outer.Path(socketPath)})
	}
	if err != nil {
		return fmt.Errorf("cannot reach the sandbox's first process: %w", err)
	}
	return nil
}

// console returns the terminal that runsc was started on.
func (k *kernel) console() stdio.PTY {
	return stdio.Signalling{Master: stdio.Master{File: k.master}, Signal: func(signal unix.Signal) {
		_ = k.conn.Send(wire.KindKey, &wire.Signal{Number: int(signal)}) // the command may have just ended
	}}
}
