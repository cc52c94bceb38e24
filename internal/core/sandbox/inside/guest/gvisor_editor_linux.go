package guest

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// An editor does what the line discipline of gVisor's own pseudo-terminals
// leaves out: keys that signal, and erasing in a line that is being typed.
type editor struct {
	g      *guest
	screen int
	// foreground is the terminal's process group, which gVisor does not tell the master.
	foreground atomic.Int64
	line       []byte // typed, and not yet given to the terminal
}

func (e *editor) signal(signal unix.Signal) { e.g.keys.press(int(e.foreground.Load()), signal) }

func (e *editor) take(t *terminal, keys []byte) {
	mode, err := unix.IoctlGetTermios(t.master, unix.TCGETS)
	if err != nil {
		return
	}
	var echo []byte
	for _, key := range keys {
		is := func(index int) bool { return key != 0 && key == mode.Cc[index] }
		var signal unix.Signal
		for _, row := range wire.SignalKeys {
			if is(row.Index) {
				signal = row.Signal
			}
		}
		switch {
		case signal != 0 && mode.Lflag&unix.ISIG != 0:
			e.line, echo = nil, append(echo, '^', key^0x40)
			e.signal(signal)
		case mode.Lflag&unix.ICANON == 0:
			e.line = append(e.line, key)
		case is(unix.VERASE):
			echo = append(echo, e.erase(max(len(e.line)-1, 0))...)
		case is(unix.VWERASE):
			echo = append(echo, e.erase(bytes.LastIndexByte(bytes.TrimRight(e.line, " "), ' ')+1)...)
		case is(unix.VKILL):
			echo = append(echo, e.erase(0)...)
		case key == '\r', key == '\n', is(unix.VEOF):
			// The terminal echoes the line as it takes it, so this echo is taken back.
			line := append(bytes.Clone(e.line), key)
			e.show(mode, append(echo, e.erase(0)...))
			t.press(line)
			echo = nil
		case len(e.line) < maxLine:
			e.line, echo = append(e.line, key), append(echo, key)
		}
	}
	e.show(mode, echo)
	if mode.Lflag&unix.ICANON == 0 {
		t.press(e.line)
		e.line = nil
	}
}

// erase cuts the line at the character that holds offset, and returns what rubs the rest out.
func (e *editor) erase(offset int) []byte {
	for offset > 0 && !utf8.RuneStart(e.line[offset]) {
		offset--
	}
	erased := utf8.RuneCount(e.line[offset:])
	e.line = e.line[:offset]
	return bytes.Repeat([]byte("\b \b"), erased)
}

func (e *editor) show(mode *unix.Termios, echo []byte) {
	if mode.Lflag&unix.ECHO != 0 {
		_ = writeAll(e.screen, echo) // nobody may be looking
	}
}

// noteForeground follows a thread's tcsetpgrp(3), whose argument is at address.
func (g *guest) noteForeground(thread int, address uint64) {
	var group [4]byte
	session := readStat(processOf(thread).pid).session
	if _, err := unix.PtracePeekData(thread, uintptr(address), group[:]); err != nil {
		return
	}
	g.commands.Lock()
	defer g.commands.Unlock()
	for _, c := range g.commands.live {
		if c.terminal != nil && (c.pid == session || c.Main && session <= 1) {
			c.terminal.editor.foreground.Store(int64(int32(binary.NativeEndian.Uint32(group[:]))))
		}
	}
}
