package visible

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzNothingHiddenIsLeft(f *testing.F) {
	f.Add("a\x1b[2J\u009b\u202e\U000e0041\xff\n\t")
	steers := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	f.Fuzz(func(t *testing.T, text string) {
		doc, _ := json.Marshal(UTF8(text))
		doc = JSON(doc)
		for _, shown := range []string{Line(text), strings.NewReplacer("\n", "", "\t", "").Replace(Text(text)), string(doc)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, steers) {
				t.Errorf("%q is shown as %q", text, shown)
			}
		}
		var back string
		if err := json.Unmarshal(doc, &back); err != nil || back != UTF8(text) {
			t.Errorf("%q comes back from %s as %q, %v", text, doc, back, err)
		}
	})
}
