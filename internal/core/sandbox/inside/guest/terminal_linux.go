package guest

import (
	"encoding/binary"
	"errors"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A terminal is a command's pseudo-terminal. The guest keeps the master side, and
// relays between it and two pipes, so that the host holds nothing from inside.
type terminal struct {
	master int
	// held are the pipes, and the command's side, which it may close and open again.
	held   []int
	editor *editor // nil where the kernel has a line discipline of its own
	// Closing ended[1] tells the relays that the command has ended.
	ended  [2]int
	relays sync.WaitGroup
}

// openTerminal returns a terminal, and its side for the command. Unless it
// fails, it takes over the pipes, and keeps that side.
func (g *guest) openTerminal(c *command, keys, screen int) (_ *terminal, tty int, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	t := &terminal{}
	if t.master, err = unix.Open("/dev/pts/ptmx", flags|unix.O_NONBLOCK, 0); err != nil {
		return nil, 0, err
	}
	number, err := unix.IoctlGetUint32(t.master, unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(t.master, unix.TIOCSPTLCK, 0)); err == nil {
		tty, err = unix.Open("/dev/pts/"+strconv.Itoa(int(number)), flags, 0)
	}
	if err != nil {
		unix.Close(t.master)
		return nil, 0, err
	}
	if err = setMode(tty, c.Start); err == nil && c.Main {
		err = unix.IoctlSetInt(tty, unix.TIOCSCTTY, 0)
	}
	if err == nil {
		err = unix.Pipe2(t.ended[:], unix.O_CLOEXEC)
	}
	if err != nil {
		closeAll(t.master, tty)
		return nil, 0, err
	}
	t.resize(c.Size)
	if _, traced := g.runner.(*tracer); traced {
		t.editor = &editor{g: g, screen: screen}
	}
	t.relays.Go(func() { t.relayKeys(keys) })
	t.relays.Go(func() { t.relayScreen(screen) })
	t.held = []int{keys, screen, tty}
	return t, tty, nil
}

func setMode(tty int, start wire.Start) error {
	mode, err := unix.IoctlGetTermios(tty, unix.TCGETS)
	if err != nil {
		return err
	}
	if _, err := binary.Decode(start.Termios, binary.NativeEndian, mode); err != nil { // the host has none to copy
		mode.Iflag |= unix.IUTF8
	}
	if start.Cooked {
		mode.Lflag &^= unix.ECHO
		mode.Oflag &^= unix.OPOST
	}
	return unix.IoctlSetTermios(tty, unix.TCSETS, mode)
}

// resize does nothing on nil.
func (t *terminal) resize(size wire.Size) {
	if t == nil {
		return
	}
	_ = unix.IoctlSetWinsize(t.master, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns}) // any is valid
	if t.editor != nil {
		t.editor.signal(unix.SIGWINCH)
	}
}

// await waits until fd is ready, and reports whether the command still runs.
func (t *terminal) await(fd int, events int16) bool {
	waiting := []unix.PollFd{{Fd: int32(fd), Events: events}, {Fd: int32(t.ended[0]), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(waiting, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && waiting[1].Revents == 0
		}
	}
}

func (t *terminal) relayKeys(from int) {
	for keys := make([]byte, 4096); t.await(from, unix.POLLIN); {
		n, err := unix.Read(from, keys)
		switch {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
		case n <= 0:
			return
		case t.editor != nil:
			t.editor.take(t, keys[:n])
		default:
			t.press(keys[:n])
		}
	}
}

// press types keys, and waits while the terminal's queue is full.
func (t *terminal) press(keys []byte) {
	for len(keys) > 0 && t.await(t.master, unix.POLLOUT) {
		n, err := unix.Write(t.master, keys)
		if err != nil && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return
		}
		keys = keys[max(n, 0):]
	}
}

// relayScreen runs until the command has ended, and what it showed has been sent.
// A background job that goes on writing cannot keep it.
func (t *terminal) relayScreen(to int) {
	shown := make([]byte, 16<<10)
	for left := maxScreenBacklog; left > 0; {
		running := t.await(t.master, unix.POLLIN)
		n, err := unix.Read(t.master, shown)
		switch {
		case n > 0:
			_ = writeAll(to, shown[:n]) // with nobody looking, the command goes on
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN) && running:
		default: // all is read
			return
		}
		if !running {
			left -= n
		}
	}
}

// drain hangs up, once all that the command has shown is in the host's pipe.
func (t *terminal) drain() {
	unix.Close(t.ended[1])
	t.relays.Wait()
	closeAll(append(t.held, t.master, t.ended[0])...)
}
