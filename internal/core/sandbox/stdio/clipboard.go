package stdio

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/timeline"
)

const (
	clipboardStart = "\x1b]52;"
	// maxClipboard bounds the sequence with which a program copies. Few terminals take as much.
	maxClipboard = 1 << 20
)

// copiedText returns the text in the argument of OSC 52, less the control
// characters with which it could break out of a paste.
func copiedText(argument string) string {
	_, encoded, _ := strings.Cut(argument, ";")
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil { // such as the "?" that asks what the clipboard holds
		return ""
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(text))
}

// offer keeps what the command tried to copy, for the user to take.
func (t *Terminal) offer(text string) {
	t.offered.Store(&text)
	Overlay(t.file, fmt.Sprintf("press %s to copy %s", CopyKeys, describeText(text)))
}

// copyOffer puts the last offer on the user's clipboard.
func (t *Terminal) copyOffer(admit func(string) error) {
	text := t.offered.Load()
	if text == nil {
		Overlay(t.file, "nothing has been copied inside")
		return
	}
	if err := admit(*text); err != nil {
		Overlay(t.file, "not copied: "+err.Error())
		return
	}
	fmt.Fprintf(t.file, "%sc;%s\a", clipboardStart, base64.StdEncoding.EncodeToString([]byte(*text)))
	Overlay(t.file, "copied "+describeText(*text))
}

func describeText(text string) string {
	return fmt.Sprintf("%d characters: %.200q", utf8.RuneCountInString(text), text)
}

// Overlay writes a notice over a terminal's top rows, and leaves the cursor where it was.
func Overlay(terminal *os.File, text string) {
	width := 80
	_ = control(terminal, func(fd int) error { // failing leaves the usual width
		columns, _, err := term.GetSize(fd)
		if columns >= 20 {
			width = columns
		}
		return err
	})
	var rows strings.Builder
	for i, line := range strings.SplitN("airlock: "+text, "\n", 2) {
		fmt.Fprintf(&rows, "\x1b[%dH\x1b[m\x1b[K\x1b[7m%s", i+1, timeline.Shorten(visible.Line(line), width-1))
	}
	fmt.Fprintf(terminal, "\x1b7%s\x1b[m\x1b8", &rows)
}
