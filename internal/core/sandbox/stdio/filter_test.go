package stdio

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// show writes text in pieces of the given size.
func show(text string, piece int) (*Filter, *strings.Builder) {
	out := new(strings.Builder)
	s := &Filter{out: out}
	for part := range slices.Chunk([]byte(text), piece) {
		_, _ = s.Write(part)
	}
	return s, out
}

func TestDrawingPasses(t *testing.T) {
	const drawing = "é漢\u00a0\x1b[1;38;5;2mx\x1b[0m\r\n\x07\x1b[?1049h\x1b[2J\x1b7\x1b(B\x1b]0;títle\x07\x1b]8;;https://a.invalid\x1b\\\x1b]9;4;1;50\x07\x1b[22;0t"
	for _, piece := range []int{1, 3, 1000} {
		if s, out := show(drawing, piece); out.String() != drawing || s.askedWithin(time.Hour) {
			t.Errorf("in pieces of %d: %q", piece, out)
		}
	}
}

func TestReachingOutIsDropped(t *testing.T) {
	for name, sequence := range map[string]string{
		"set the clipboard":    "\x1b]52;c;aGk=\x07",
		"read the clipboard":   "\x1b]52;c;?\x1b\\",
		"with a leading zero":  "\x1b]052;c;aGk=\x07",
		"download a file":      "\x1b]1337;File=:aGk=\x07",
		"run a program":        "\x1b]9;7;calc\x07",
		"report the title":     "\x1b[21t",
		"with a control in it": "\x1b[2\x1b[21t",
		"echo a setting":       "\x1bP$qtext\x1b\\",
		"through tmux":         "\x1bPtmux;\x1b\x1b]52;c;aGk=\x07\x1b\\",
		"kitty's graphics":     "\x1b_Gt=f;aGk=\x1b\\",
		"the answerback":       "\x05",
		"eight-bit controls":   "\u009d\x9b",
		"hidden in a title":    "\x1b]0;\u009c\u009d52;c;aGk=\x07",
		"too long to hold":     "\x1b]52;c;" + strings.Repeat("A", 3*maxSequence) + "\x1b\\",
	} {
		for _, piece := range []int{1, 7, 1 << 20} {
			if _, out := show("a"+sequence+"b", piece); out.String() != "ab" {
				t.Errorf("%s, in pieces of %d: %.60q", name, piece, out)
			}
		}
	}
}

func TestQuestionsAreNoted(t *testing.T) {
	for _, question := range []string{"\x1b[c", "\x1b[6n", "\x1b[?u", "\x1b[>q", "\x1b[?2026$p", "\x1b]11;?\x07", "\x1b[18t"} {
		if s, out := show(question, 1); out.String() != question || !s.askedWithin(time.Hour) {
			t.Errorf("%q: passed %q, noted %v", question, out, s.askedWithin(time.Hour))
		}
	}
}

func TestResetUndoesWhatWasLeftOn(t *testing.T) {
	s, out := show("\x1b[?1049;1000h\x1b[?25l\x1b[8m\x1b[?1000l", 1)
	out.Reset()
	s.reset()
	if want := "\x1b[?1049l\x1b[?25h\x1b[m"; out.String() != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

// Dropping a sequence must not join its neighbours into one that would be dropped.
func FuzzScreen(f *testing.F) {
	f.Add("\x1b\x1b]52;x\x07]52;c;aGk=\x07", 1)
	f.Add("\xc2\x05\x9d52;\x1b[\x052\x1b[21t1t", 3)
	f.Fuzz(func(t *testing.T, text string, piece int) {
		_, once := show(text, max(piece, 1))
		if strings.ContainsAny(once.String(), "\x05\u009b\u009d\u0090") || strings.Contains(once.String(), "\x1b]52") || strings.Contains(once.String(), "\x1bP") {
			t.Errorf("%q became %q", text, once)
		}
	})
}
