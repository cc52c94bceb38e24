package stdio

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	escape = 0x1b
	bell   = 0x07
	// maxSequence bounds what is held back; a longer sequence is dropped. A
	// hyperlink is the longest that is let through.
	maxSequence = 4096
)

// allowedCommands lists the OSC commands that only draw. The rest can reach
// the clipboard (52), files (1337) or the terminal's settings.
var allowedCommands = []string{
	"0", "1", "2", // the title; reading it back is a CSI, and refused there
	"8",              // hyperlinks
	"9",              // notifications and progress
	"10", "11", "12", // the colours, which programs ask for to choose a theme
	"110", "111", "112",
	"133", // prompt marks
}

// A Filter passes a sandbox's output to the user's terminal, less the escape
// sequences that make a terminal do more than draw, or type text that the
// sandbox chose. It follows the parser of DEC's terminals, which emulators share.
type Filter struct {
	out     io.Writer
	pending []byte // the start of a sequence or of a character
	skip    bool   // inside a sequence that is too long to hold

	modes  modes
	offer  string
	copied func(text string) // if set, hears what the sandbox tries to put on the clipboard
	asked  atomic.Int64      // when the terminal was last asked a question
}

// NewFilter returns one that writes to out.
func NewFilter(out io.Writer) *Filter { return &Filter{out: out} }

// Pending returns the start of a sequence whose end has yet to be written.
func (s *Filter) Pending() []byte { return s.pending }

func (s *Filter) Write(p []byte) (int, error) {
	data := append(s.pending, p...)
	out := make([]byte, 0, len(data))
	for len(data) > 0 {
		n, keep := s.next(data)
		if n == 0 {
			break
		}
		if keep {
			out = append(out, data[:n]...)
		}
		data = data[n:]
	}
	s.pending = append(s.pending[:0], data...)
	_, err := s.out.Write(out)
	if s.offer != "" && s.copied != nil { // after the output, which could wipe out the notice
		s.copied(s.offer)
	}
	s.offer = ""
	return len(p), err
}

// next returns the length of the first character or sequence, zero if it is
// not yet whole, and whether to pass it on.
func (s *Filter) next(data []byte) (n int, keep bool) {
	if s.skip {
		end := bytes.IndexAny(data, "\x07\x1b\n")
		if end < 0 {
			return len(data), false
		}
		s.skip = false
		if end > 0 {
			return end, false
		}
	}
	if data[0] != escape {
		if !utf8.FullRune(data) {
			return 0, false
		}
		r, size := utf8.DecodeRune(data)
		// ENQ asks for the answerback. C1 controls are the sequences below in one character.
		return size, r != 0x05 && (r < 0x80 || r > 0x9f) && (size > 1 || data[0] < 0x80 || data[0] > 0x9f)
	}
	if len(data) < 2 {
		return 0, false
	}
	switch data[1] {
	case '[':
		n, keep = s.controlSequence(data)
	case ']', 'P', '_', '^', 'X', 'k':
		n, keep = s.controlString(data)
	default:
		n, keep = s.escapeSequence(data)
	}
	limit := maxSequence
	if bytes.HasPrefix(data, []byte(clipboardStart)) {
		limit = maxClipboard
	}
	if n == 0 && len(data) > limit {
		s.skip = true
		return len(data), false
	}
	return n, keep
}

// scan finds the end of a sequence: bytes from 0x20 up to firstFinal, then one
// more. Anything else breaks it off, and what came before is dropped.
func scan(data []byte, start int, firstFinal byte) (n int, whole bool) {
	for i := start; i < len(data); i++ {
		if data[i] < ' ' || data[i] > '~' {
			return i, false
		}
		if data[i] >= firstFinal {
			return i + 1, true
		}
	}
	return 0, false
}

func (s *Filter) escapeSequence(data []byte) (int, bool) {
	n, whole := scan(data, 1, '0')
	if whole && (data[1] == '=' || data[1] == '>') {
		s.modes.note("keypad", data[1] == '=', "\x1b=", "\x1b>")
	}
	// Z asks who the terminal is, \ ends a dropped string, and % changes the encoding.
	return n, whole && !strings.ContainsRune(`Z\%`, rune(data[1]))
}

func (s *Filter) controlSequence(data []byte) (int, bool) {
	n, whole := scan(data, 2, '@')
	if !whole {
		return n, false
	}
	parameters, final := string(data[2:n-1]), data[n-1]
	switch {
	case final == 'i', final == 'y', final == 'w': // printing, and reading the screen back
		return n, false
	case final == 't': // of the window operations, only sizes and the title stack
		operation, _, _ := strings.Cut(parameters, ";")
		s.noteQuestion(operation != "22" && operation != "23")
		return n, slices.Contains([]string{"14", "16", "18", "22", "23"}, operation)
	case final == 'm' && !strings.ContainsAny(parameters, "?>"): // such as concealed text
		s.modes.noteStyle(string(data[:n]), parameters)
	case final == 'm' && strings.HasPrefix(parameters, ">4"): // xterm's other keys
		s.modes.note("other keys", strings.Trim(parameters[2:], ";0") != "", string(data[:n]), "\x1b[>4m")
	case final == 'r' && !strings.Contains(parameters, "?"): // the scrolling region, which moves the cursor
		s.modes.note("region", parameters != "", "\x1b7"+string(data[:n])+"\x1b8", "\x1b7\x1b[r\x1b8")
	case final == 'h' || final == 'l':
		s.modes.notePrivate(parameters, final == 'h')
	case final == 'u' && strings.IndexAny(parameters, "><") == 0: // kitty's keys
		s.modes.note("keys", parameters[0] == '>', string(data[:n]), "\x1b[<99u")
	default:
		s.noteQuestion(strings.IndexByte("cnpx|", final) >= 0 ||
			strings.IndexByte("qumS", final) >= 0 && strings.ContainsAny(parameters, "?>"))
	}
	return n, true
}

func (s *Filter) controlString(data []byte) (int, bool) {
	end := bytes.IndexAny(data[2:], "\x07\x1b\x18\x1a") + 2
	if end < 2 || data[end] == escape && end+1 == len(data) {
		return 0, false
	}
	text, n := string(data[2:end]), end+1
	if data[end] == escape && data[end+1] == '\\' {
		n++
	} else if data[end] != bell {
		return end, false
	}
	command, argument, _ := strings.Cut(text, ";")
	if data[1] == ']' && command == "52" {
		s.offer = cmp.Or(copiedText(argument), s.offer)
	}
	// ConEmu's numbered forms of 9 can run programs; its 4 is the progress bar.
	runs := command == "9" && len(argument) > 0 && argument[0] >= '0' && argument[0] <= '9' &&
		!strings.HasPrefix(argument, "4;")
	keep := data[1] == ']' && slices.Contains(allowedCommands, command) && !runs &&
		utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
	s.noteQuestion(keep && strings.HasSuffix(argument, "?"))
	return n, keep
}

func (s *Filter) noteQuestion(is bool) {
	if is {
		s.asked.Store(time.Now().UnixNano())
	}
}

func (s *Filter) askedWithin(d time.Duration) bool {
	return time.Since(time.Unix(0, s.asked.Load())) < d
}
