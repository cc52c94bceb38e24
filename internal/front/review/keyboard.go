package review

import (
	"bufio"
	"io"
	"strings"
)

// A key is a character, or one of the names below.
type key string

const (
	keyNone     key = "" // a sequence that means nothing here
	keyUp       key = "up"
	keyDown     key = "down"
	keyRight    key = "right"
	keyLeft     key = "left"
	keyPageUp   key = "pgup"
	keyPageDown key = "pgdn"
	keyHome     key = "home"
	keyEnd      key = "end"
	keyEnter    key = "\r"
	keyEscape   key = "\x1b"
	keyCancel   key = "\x03" // Ctrl-C, or the end of the input
)

// sequences holds what follows the escape character for each key, in xterm's
// two modes and on the Linux console.
var sequences = []struct {
	key       key
	spellings string
}{
	{keyUp, "[A OA"}, {keyDown, "[B OB"}, {keyRight, "[C OC"}, {keyLeft, "[D OD"},
	{keyPageUp, "[5~"}, {keyPageDown, "[6~"}, {keyHome, "[H OH [1~ [7~"}, {keyEnd, "[F OF [4~ [8~"},
}

const (
	pasteStart = "[200~"
	pasteEnd   = "\x1b[201~"
)

type keyboard struct{ in *bufio.Reader }

func newKeyboard(in io.Reader) keyboard { return keyboard{bufio.NewReader(in)} }

// next reads one key. Reading no further than asked leaves what is typed after
// the screen has closed to the shell.
func (k keyboard) next() chan key {
	pressed := make(chan key, 1)
	if waiting, _ := k.in.Peek(min(1, k.in.Buffered())); len(waiting) > 0 && waiting[0] != '\x1b' {
		pressed <- k.read()
	} else {
		go func() { pressed <- k.read() }()
	}
	return pressed
}

func (k keyboard) read() key {
	b, err := k.in.ReadByte()
	switch {
	case err != nil:
		return keyCancel
	case b == '\n':
		return keyEnter
	case b != '\x1b' || k.in.Buffered() == 0:
		return key(rune(b))
	}
	sequence := k.sequence()
	if sequence == pasteStart {
		k.skipPaste()
	}
	for _, known := range sequences {
		for spelling := range strings.FieldsSeq(known.spellings) {
			if spelling == sequence {
				return known.key
			}
		}
	}
	return keyNone
}

// sequence reads the rest of an escape sequence, as ECMA-48 delimits them. A
// terminal's late answer to a sandbox's query is one, and must not press keys,
// even if it comes in pieces. Two bytes alone may be Alt and a key, so only a
// longer start is waited on, until its end or Ctrl-C.
func (k keyboard) sequence() string {
	var read []byte
	for k.in.Buffered() > 0 || len(read) > 1 {
		b, err := k.in.ReadByte()
		if err != nil {
			break
		}
		if key(rune(b)) == keyCancel {
			_ = k.in.UnreadByte() // it was just read
			break
		}
		read = append(read, b)
		switch first := read[0]; {
		case strings.IndexByte("]PX^_", first) >= 0: // a string, up to BEL or ST
			if b == '\a' || strings.HasSuffix(string(read[max(len(read)-2, 0):]), "\x1b\\") {
				return ""
			}
		case first != '[' && first != 'O', len(read) > 1 && b >= '@' && b <= '~':
			return string(read)
		}
	}
	return ""
}

func (k keyboard) skipPaste() {
	for matched := 0; matched < len(pasteEnd); {
		switch b, err := k.in.ReadByte(); {
		case err != nil:
			return
		case b == pasteEnd[matched]:
			matched++
		case b == pasteEnd[0]:
			matched = 1
		default:
			matched = 0
		}
	}
}
