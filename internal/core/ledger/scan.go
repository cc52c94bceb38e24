package ledger

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
)

// A scanner accepts exactly what encode.go writes. After the first byte that
// does not fit, failed is set, pos stays on that byte and every method is idle.
type scanner struct {
	data   []byte
	pos    int
	failed bool
}

// accept steps over literal if it comes next.
func (s *scanner) accept(literal string) bool {
	end := s.pos + len(literal)
	if s.failed || end > len(s.data) || string(s.data[s.pos:end]) != literal {
		return false
	}
	s.pos = end
	return true
}

func (s *scanner) expect(literal string) {
	if !s.accept(literal) {
		s.failed = true
	}
}

// require fails the scan at start, unless ok.
func (s *scanner) require(ok bool, start int) {
	if !ok && !s.failed {
		s.pos, s.failed = start, true
	}
}

// peek returns the next byte, or 0 if there is none.
func (s *scanner) peek() byte {
	if s.failed || s.pos == len(s.data) {
		return 0
	}
	return s.data[s.pos]
}

// text returns a string's content, still escaped.
func (s *scanner) text() []byte {
	s.expect(`"`)
	start := s.pos
	for {
		if c := s.peek(); plain(c) {
			s.pos++
		} else if c == '%' && isEscape(s.data[s.pos:]) {
			s.pos += len("%00")
		} else {
			break
		}
	}
	content := s.data[start:s.pos]
	s.expect(`"`)
	return content
}

// isEscape reports whether data starts with the escape of a byte that needs one.
func isEscape(data []byte) bool {
	if len(data) < len("%00") {
		return false
	}
	high, low := strings.IndexByte(upperHex, data[1]), strings.IndexByte(upperHex, data[2])
	return high >= 0 && low >= 0 && !plain(byte(high<<4|low))
}

// hex fills into from a string of lower-case hex digits.
func (s *scanner) hex(into []byte) {
	start := s.pos
	s.require(decodeHex(into, s.text()), start)
}

func decodeHex(into, digits []byte) bool {
	if len(digits) != 2*len(into) || bytes.ContainsAny(digits, "ABCDEF") {
		return false
	}
	_, err := hex.Decode(into, digits)
	return err == nil
}

func (s *scanner) integer() int64 {
	start := s.pos
	if s.accept("0") {
		return 0
	}
	s.accept("-")
	s.require(s.peek() != '0', start)
	for '0' <= s.peek() && s.peek() <= '9' {
		s.pos++
	}
	n, err := strconv.ParseInt(string(s.data[start:s.pos]), 10, 64)
	s.require(err == nil && -maxInteger <= n && n <= maxInteger, start)
	return n
}

// object returns an object whose members are in order, calling value at each.
func (s *scanner) object(value func()) []byte {
	start := s.pos
	s.expect("{")
	var previous []byte
	for first := true; !s.failed && !s.accept("}"); first = false {
		if !first {
			s.expect(",")
		}
		nameStart := s.pos
		name := s.text()
		s.require(first || bytes.Compare(previous, name) < 0, nameStart)
		previous = name
		s.expect(":")
		value()
	}
	return s.data[start:s.pos]
}

// value steps over any value that depth objects and arrays enclose.
func (s *scanner) value(depth int) {
	switch s.peek() {
	case '"':
		s.text()
	case '{':
		s.require(depth < maxDepth, s.pos)
		s.object(func() { s.value(depth + 1) })
	case '[':
		s.require(depth < maxDepth, s.pos)
		s.expect("[")
		for first := true; !s.failed && !s.accept("]"); first = false {
			if !first {
				s.expect(",")
			}
			s.value(depth + 1)
		}
	default:
		if !s.accept("true") && !s.accept("false") && !s.accept("null") {
			s.integer()
		}
	}
}
