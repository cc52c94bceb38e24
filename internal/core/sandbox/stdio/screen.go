package stdio

import (
	"bytes"
	"io"
	"maps"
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

// leftOn lists the private modes that spoil a shell if a killed program leaves
// them set: the other screen, mouse and focus reports, marked pastes, held output.
var leftOn = []string{"47", "1047", "1049", "1000", "1002", "1003", "1004", "1006", "2004", "2026", "2031", "2048"}

// A screen passes a sandbox's output to the user's terminal, less the escape
// sequences that make a terminal do more than draw, or type text that the
// sandbox chose. It follows the parser of DEC's terminals, which emulators share.
type screen struct {
	out     io.Writer
	pending []byte // the start of a sequence or of a character
	skip    bool   // inside a sequence that is too long to hold

	undo  map[string]string // mode → what turns it off
	asked atomic.Int64      // when the terminal was last asked a question
}

func (s *screen) Write(p []byte) (int, error) {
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
	s.pending = slices.Clone(data)
	_, err := s.out.Write(out)
	return len(p), err
}

// next returns the length of the first character or sequence, zero if it is
// not yet whole, and whether to pass it on.
func (s *screen) next(data []byte) (n int, keep bool) {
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
	if n == 0 && len(data) > maxSequence {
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

func (s *screen) escapeSequence(data []byte) (int, bool) {
	n, whole := scan(data, 1, '0')
	// Z asks who the terminal is, \ ends a dropped string, and % changes the encoding.
	return n, whole && !strings.ContainsRune(`Z\%`, rune(data[1]))
}

func (s *screen) controlSequence(data []byte) (int, bool) {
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
		s.noteMode("style", "\x1b[m", strings.Trim(parameters, "0") != "")
	case final == 'h' || final == 'l':
		s.noteModes(parameters, final == 'h')
	case final == 'u' && strings.HasPrefix(parameters, ">"):
		s.noteMode("keys", "\x1b[<99u", true)
	case final == 'u' && strings.HasPrefix(parameters, "<"):
		s.noteMode("keys", "", false)
	default:
		s.noteQuestion(strings.IndexByte("cnpx|", final) >= 0 || strings.IndexByte("qumS", final) >= 0 && strings.ContainsAny(parameters, "?>"))
	}
	return n, true
}

func (s *screen) controlString(data []byte) (int, bool) {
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
	// ConEmu's numbered forms of 9 can run programs; its 4 is the progress bar.
	runs := command == "9" && len(argument) > 0 && argument[0] >= '0' && argument[0] <= '9' && !strings.HasPrefix(argument, "4;")
	keep := data[1] == ']' && slices.Contains(allowedCommands, command) && !runs &&
		utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
	s.noteQuestion(keep && strings.HasSuffix(argument, "?"))
	return n, keep
}

func (s *screen) noteQuestion(is bool) {
	if is {
		s.asked.Store(time.Now().UnixNano())
	}
}

func (s *screen) askedWithin(d time.Duration) bool {
	return time.Since(time.Unix(0, s.asked.Load())) < d
}

func (s *screen) noteModes(parameters string, set bool) {
	modes, private := strings.CutPrefix(parameters, "?")
	if !private {
		return
	}
	for mode := range strings.SplitSeq(modes, ";") {
		if mode == "25" {
			s.noteMode("cursor", "\x1b[?25h", !set)
		} else if slices.Contains(leftOn, mode) {
			s.noteMode(mode, "\x1b[?"+mode+"l", set)
		}
	}
}

func (s *screen) noteMode(name, undo string, on bool) {
	if s.undo == nil {
		s.undo = map[string]string{}
	}
	if s.undo[name] = undo; !on {
		delete(s.undo, name)
	}
}

// reset turns off what the sandbox left on, so that what Airlock and the shell
// print next is seen as it is.
func (s *screen) reset() {
	if len(s.undo) == 0 {
		return
	}
	_, _ = io.WriteString(s.out, strings.Join(slices.Sorted(maps.Values(s.undo)), "")) // it fails when the terminal is gone
}
