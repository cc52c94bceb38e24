package stdio

import (
	"strings"
	"testing"
)

func TestShortcutsAreTakenOutOfTheKeys(t *testing.T) {
	long := strings.Repeat("x", maxHeldPaste)
	for name, c := range map[string]struct {
		reads    []string
		want     string
		detaches int
	}{
		"plain keys":     {[]string{"d\x1b", "\x1b[A\x1b[100u"}, "d\x1b\x1b[A\x1b[100u", 0},
		"in one read":    {[]string{"a\x1dd"}, "a", 1},
		"in two":         {[]string{"\x1d", "d"}, "", 1},
		"twice":          {[]string{"\x1d\x1dd"}, "\x1dd", 0},
		"another key":    {[]string{"\x1d", "\x1b[A"}, "\x1d\x1b[A", 0},
		"kitty":          {[]string{"\x1b[93;5u", "d"}, "", 1},
		"kitty, in full": {[]string{"\x1b[93;133:1u\x1b[93;133:3u", "\x1b[100;129;100u"}, "\x1b[93;133:3u", 1},
		"with Alt":       {[]string{"\x1b[93;7ud"}, "\x1b[93;7ud", 0},
		"xterm":          {[]string{"\x1b[27;5;93~d"}, "", 1},
		"pasted":         {[]string{pasteStart + "a\x1dd\x1b[2", "01~b"}, pasteStart + "A\x1dD" + pasteEnd + "b", 0},
		"a long paste": {
			[]string{pasteStart + long, "\x1dd\x1b", "[201~\x1dd"}, pasteStart + long + "\x1dd" + pasteEnd, 1,
		},
	} {
		var out strings.Builder
		detaches := 0
		k := &keyboard{out: &out, keys: map[rune]func(){'d': func() { detaches++ }}, paste: strings.ToUpper}
		for _, read := range c.reads {
			if _, err := k.Write([]byte(read)); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != c.want || detaches != c.detaches {
			t.Errorf("%s: %.80q and %d detaches, want %.80q and %d", name, &out, detaches, c.want, c.detaches)
		}
	}
}
