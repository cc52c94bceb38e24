// Package display remembers what a command has drawn on a terminal, so that
// another terminal can show it later. While none does, it answers the command's
// questions in a terminal's place.
package display

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
)

const (
	// scrollback is how many lines above the screen are drawn again.
	scrollback = 1000
	// maxLog bounds the output that is kept as text, half from each end.
	maxLog = 1 << 20
	// maxSide bounds a screen's rows and columns, and so how often one sequence repeats something.
	maxSide = 1000
)

// A Display is not safe for concurrent use.
type Display struct {
	filter   *stdio.Filter
	emulator *vt.Emulator
	answer   func([]byte)
	log      *capped.Buffer
	// painted says that the command has gone back over earlier lines, so the log is not what it showed.
	painted bool
}

// New returns a blank display. Answer gets what a terminal would type, on a
// goroutine of its own, and must not block.
func New(size sandbox.WindowSize, answer func([]byte)) *Display {
	d := &Display{answer: answer, log: capped.Ends(maxLog)}
	d.filter = stdio.NewFilter(io.MultiWriter(d.log, emulated{d}))
	d.blank(int(size.Columns), int(size.Rows))
	return d
}

func (d *Display) blank(columns, rows int) {
	if d.emulator != nil {
		d.Close()
	}
	e := vt.NewEmulator(min(max(columns, 1), maxSide), min(max(rows, 1), maxSide))
	e.SetScrollbackSize(scrollback)
	// A handler that returns true keeps the sequence from the emulator's own.
	for _, repeats := range "bIZSTLM@PX" {
		e.RegisterCsiHandler(int(repeats), func(p ansi.Params) bool { n, _, _ := p.Param(0, 1); return n > maxSide })
	}
	for _, moves := range "AFHd" {
		e.RegisterCsiHandler(int(moves), func(ansi.Params) bool { d.painted = true; return false })
	}
	d.emulator = e
	go func() {
		for buffer := make([]byte, 256); ; {
			n, err := e.Read(buffer)
			if err != nil {
				return
			}
			d.answer(bytes.Clone(buffer[:n]))
		}
	}()
}

// Size returns the size.
func (d *Display) Size() sandbox.WindowSize {
	return sandbox.WindowSize{Rows: uint16(d.emulator.Height()), Columns: uint16(d.emulator.Width())}
}

// Close frees the display.
func (d *Display) Close() { _ = d.emulator.Close() } // it never fails

// Write takes the command's output, which is hostile.
func (d *Display) Write(p []byte) (int, error) { return d.filter.Write(p) }

type emulated struct{ *Display }

func (e emulated) Write(p []byte) (n int, err error) {
	defer func() {
		if recover() != nil { // a fault in the emulator costs a picture, and must not cost the run
			e.blank(e.emulator.Width(), e.emulator.Height())
			n, err = len(p), nil
		}
	}()
	return e.emulator.Write(p)
}

// Resize changes the size. It returns what brings a terminal of that size to
// where the command's further output fits it.
func (d *Display) Resize(size sandbox.WindowSize) []byte {
	// The emulator's own Resize would cut off the newest lines, and the ends of the others.
	drawing := []byte(d.draw(int(size.Rows)))
	painted := d.painted
	d.blank(int(size.Columns), int(size.Rows))
	_, _ = emulated{d}.Write(drawing)
	d.painted = painted
	return append(drawing, d.filter.Pending()...)
}

func (d *Display) draw(rows int) string {
	e := d.emulator
	var out strings.Builder
	lines, cursor := strings.Split(e.Render(), "\n"), e.CursorPosition()
	for y := range lines { // on a narrower terminal, the blanks would take more rows
		lines[y] = strings.TrimRight(lines[y], " ")
	}
	if e.IsAltScreen() {
		out.WriteString("\x1b[?1049h\x1b[2J\x1b[?7l")
		for y, line := range lines[:min(len(lines), rows)] {
			fmt.Fprintf(&out, "\x1b[%dH%s\x1b[m", y+1, line)
		}
		fmt.Fprintf(&out, "\x1b[?7h%s\x1b[%d;%dH", d.filter.Modes(), cursor.Y+1, cursor.X+1)
		return out.String()
	}
	for _, line := range e.Scrollback().Lines() {
		out.WriteString(strings.TrimRight(line.Render(), " ") + "\x1b[m\r\n")
	}
	// Blank rows at the bottom keep the others in their places, as far as there is room.
	lines = lines[:min(len(lines), max(rows, cursor.Y+1+d.rowsBelowCursor()))]
	out.WriteString(strings.Join(lines, "\x1b[m\r\n") + "\x1b[m")
	if up := len(lines) - 1 - cursor.Y; up > 0 {
		fmt.Fprintf(&out, "\x1b[%dA", up)
	}
	fmt.Fprintf(&out, "\x1b[%dG%s", cursor.X+1, d.filter.Modes())
	return out.String()
}

func (d *Display) rowsBelowCursor() int {
	return max(0, strings.Count(strings.TrimRight(d.emulator.String(), " \n"), "\n")-d.emulator.CursorPosition().Y)
}

// Leave returns what takes a terminal's cursor to a free line, for whatever uses it next.
func (d *Display) Leave() string {
	if d.emulator.IsAltScreen() {
		return ""
	}
	return strings.Repeat("\n", d.rowsBelowCursor()) + "\r\n"
}

// Text returns the command's output without its styles.
func (d *Display) Text() string {
	var text strings.Builder
	if d.painted {
		for _, line := range d.emulator.Scrollback().Lines() {
			text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		}
		return strings.TrimRight(text.String()+d.emulator.String(), " \n") + "\n"
	}
	for line := range strings.Lines(ansi.Strip(d.log.String())) {
		body := strings.TrimRight(line, "\r\n")
		text.WriteString(body[strings.LastIndexByte(body, '\r')+1:]) // the last state of a progress bar
		if strings.HasSuffix(line, "\n") {
			text.WriteByte('\n')
		}
	}
	return text.String()
}
