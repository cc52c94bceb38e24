package review

import (
	"io"
	"strings"
	"testing"
)

func TestAnAnswerInPiecesPressesNoKey(t *testing.T) {
	for _, c := range []struct {
		first, second string
		want          key
	}{
		{"\x1b]11;rgb:", "aaaa/bbbb/ffff\aq", "q"},
		{"\x1b[?2026;", "2$yq", "q"},
		{"\x1b]", "q", "q"},
		{"\x1b]11", "\x03", keyCancel},
	} {
		k := newKeyboard(io.MultiReader(strings.NewReader(c.first), strings.NewReader(c.second)))
		if first, second := k.read(), k.read(); first != keyNone || second != c.want {
			t.Errorf("%q and %q pressed %q and %q", c.first, c.second, first, second)
		}
	}
}

func FuzzKeyboard(f *testing.F) {
	for _, seed := range []string{"a\r", "\x1b[A\x1bOB\x1b[5~", "\x1b\x1b[201", "\x1b]11;rgb:0/0/0\a", "\x1bP>|xterm\x1b\\", "\x1b[200~", strings.Repeat("y", 5000)} {
		f.Add(seed)
	}
	pressed := func(input string) (keys []key) {
		for k := newKeyboard(strings.NewReader(input)); ; {
			if _, err := k.in.Peek(1); err != nil {
				return keys
			}
			if next := k.read(); next != keyNone {
				keys = append(keys, next)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if keys := pressed(text); len(keys) > len(text) {
			t.Errorf("%q pressed %q", text, keys)
		}
		for _, around := range [][2]string{{"\x1b" + pasteStart, pasteEnd}, {"\x1b]", "\a"}} {
			if strings.Contains(text, around[1]) || around[1] == "\a" && (strings.Contains(text, "\x1b\\") || strings.Contains(text, string(keyCancel))) {
				continue
			}
			if keys := pressed(around[0] + text + around[1] + "q"); len(keys) != 1 || keys[0] != "q" {
				t.Errorf("%q after %q pressed %q", text, around[0], keys)
			}
		}
	})
}
