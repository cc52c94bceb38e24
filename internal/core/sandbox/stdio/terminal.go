package stdio

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// answerTime is how long a terminal is given to answer a program's question,
// so that the answer is thrown away and not read by the user's shell.
const answerTime = 150 * time.Millisecond

// A PTY is the master side of a sandbox's pseudo-terminal. Its Read fails once
// the command has ended and all output is read.
type PTY interface {
	io.ReadWriteCloser
	Resize(rows, columns uint16) error
}

// Master is a [PTY] of this kernel.
type Master struct{ *os.File }

// Resize sets the size, which signals the foreground job.
func (m Master) Resize(rows, columns uint16) error {
	return control(m.File, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns})
	})
}

// control is Fd without the side effect of making the file blocking.
func control(f *os.File, do func(fd int) error) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var result error
	err = raw.Control(func(fd uintptr) { result = do(int(fd)) })
	return errors.Join(err, result)
}

// A Terminal relays between the user's terminal and a [PTY].
type Terminal struct {
	pty     PTY
	typed   io.Writer // the pty, or what takes the shortcuts out on the way there
	offered atomic.Pointer[string]
	file    *os.File
	device  int      // that file's, which is the user's terminal
	keys    *os.File // nil if the command's input is not that terminal
	direct  bool     // keys pass one by one, which needs the output there too
	screen  *Filter
	signals chan os.Signal
	output  sync.WaitGroup

	mu       sync.Mutex
	saved    *term.State // while in raw mode
	stopKeys func()      // while keys are being read
	closed   bool
}

// userTerminal returns the terminal among a command's streams. In a pipeline
// another program shares it, so it is not direct, and its mode is left alone.
func userTerminal(cmd sandbox.Command) (device *os.File, direct bool) {
	keys, out := terminalOf(cmd.Stdin), terminalOf(cmd.Stdout)
	return cmp.Or(out, terminalOf(cmd.Stderr), keys), keys != nil && out != nil
}

// Describe has the terminal that a guest makes for a command start like the user's.
func Describe(cmd sandbox.Command, start *wire.Start) {
	device, direct := userTerminal(cmd)
	start.Cooked = !direct
	if size, err := unix.IoctlGetWinsize(int(device.Fd()), unix.TIOCGWINSZ); err == nil {
		start.Size = wire.Size{Rows: size.Row, Columns: size.Col}
	}
	if mode, err := unix.IoctlGetTermios(int(device.Fd()), getTermios); err == nil && runtime.GOOS == "linux" {
		start.Termios, _ = binary.Append(nil, binary.NativeEndian, mode) // it has a fixed size
	}
}

// Shape gives a terminal that a guest has already what [Describe] would have given a new one.
func Shape(pty PTY, start *wire.Start) {
	_ = pty.Resize(start.Size.Rows, start.Size.Columns) // it fails once the sandbox has ended
	var mode unix.Termios
	console, ok := pty.(Signalling)
	if _, err := binary.Decode(start.Termios, binary.NativeEndian, &mode); ok && err == nil {
		// Failing leaves the kernel's sane default.
		_ = control(console.File, func(master int) error { return unix.IoctlSetTermios(master, setTermios, &mode) })
	}
}

// NewTerminal starts relaying for a command of which at least one stream is a
// terminal. It takes over pty.
func NewTerminal(cmd sandbox.Command, pty PTY, shortcuts Shortcuts) *Terminal {
	device, direct := userTerminal(cmd)
	t := &Terminal{
		pty: pty, typed: pty, file: device, device: int(device.Fd()), keys: terminalOf(cmd.Stdin), direct: direct,
		screen: &Filter{out: device}, signals: make(chan os.Signal, 4),
	}
	if direct && shortcuts.Copy != nil {
		keys := map[rune]func(){'d': shortcuts.Detach, 'c': func() { t.copyOffer(shortcuts.Copy) }}
		t.typed, t.screen.copied = &keyboard{out: pty, keys: keys, paste: shortcuts.Paste}, t.offer
	}
	if console, ok := pty.(Signalling); ok {
		_ = control(console.File, t.copyMode) // failing leaves the kernel's sane default
	}

	signal.Notify(t.signals, unix.SIGWINCH, unix.SIGCONT)
	t.take()
	go func() {
		for range t.signals {
			t.take()
		}
	}()
	t.output.Go(func() {
		_, _ = io.Copy(t.screen, pty)
		_, _ = io.Copy(io.Discard, pty) // if the terminal went first
	})
	return t
}

// copyMode gives the pseudo-terminal the user's keys and modes.
func (t *Terminal) copyMode(master int) error {
	mode, err := unix.IoctlGetTermios(t.device, getTermios)
	if err != nil {
		return err
	}
	if !t.direct { // the user's terminal goes on doing these
		mode.Lflag &^= unix.ECHO
		mode.Oflag &^= unix.OPOST
	}
	return unix.IoctlSetTermios(master, setTermios, mode)
}

// take passes on the size, and starts reading keys if Airlock is in the foreground.
func (t *Terminal) take() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	if size, err := unix.IoctlGetWinsize(t.device, unix.TIOCGWINSZ); err == nil {
		_ = t.pty.Resize(size.Row, size.Col) // it fails once the sandbox has ended
	}
	if t.keys == nil || t.stopKeys != nil || !t.inForeground() {
		return
	}
	if t.direct {
		t.saved, _ = term.MakeRaw(t.device) // failing leaves whole lines
	}
	t.stopKeys = relayKeys(t.typed, int(t.keys.Fd()))
}

func (t *Terminal) inForeground() bool {
	group, err := unix.IoctlGetInt(t.device, unix.TIOCGPGRP)
	// A terminal that does not control Airlock has no background.
	return err != nil || group == unix.Getpgrp()
}

// give hands the terminal back as it was found.
func (t *Terminal) give() {
	if t.stopKeys != nil {
		t.stopKeys()
		t.stopKeys = nil
	}
	if t.screen.askedWithin(time.Second) && t.inForeground() {
		discardAnswers(t.device)
	}
	if t.saved != nil {
		_ = term.Restore(t.device, t.saved) // it fails when the terminal is gone
		t.saved = nil
	}
}

// Suspend stops Airlock as a job of the user's shell, because the command was
// stopped, and returns when it is continued.
func (t *Terminal) Suspend() {
	t.mu.Lock()
	t.give()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	_ = unix.Kill(0, unix.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell above, the kernel drops the signal
	}
	signal.Stop(continued)
	t.mu.Unlock()
	t.take()
}

// Close delivers the last output and restores the user's terminal. The command
// must have ended.
func (t *Terminal) Close() {
	t.output.Wait()
	t.pty.Close()
	signal.Stop(t.signals)
	close(t.signals)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	t.screen.reset()
	t.give()
}
