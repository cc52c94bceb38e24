package visible

import "testing"

func TestEscapes(t *testing.T) {
	for _, c := range []struct{ in, line, text string }{
		{"plain é 漢 🙂", "plain é 漢 🙂", "plain é 漢 🙂"},
		{"a\nb\tc\r", `a\nb\tc\r`, "a\nb\tc\\r"},
		{"\x1b[2J\x7f", `\x1b[2J\x7f`, `\x1b[2J\x7f`},
		{"\u009b\u202e\u2028\u3164", `\u009b\u202e\u2028\u3164`, `\u009b\u202e\u2028\u3164`},
		{"a\U000e0041\xffz", `a\U000e0041\xffz`, `a\U000e0041\xffz`},
		{"❤\ufe0f\ufe0e\ufe00\U000e0100", "❤\ufe0f" + `\ufe0e\ufe00\U000e0100`, "❤\ufe0f" + `\ufe0e\ufe00\U000e0100`},
	} {
		if got := Line(c.in); got != c.line {
			t.Errorf("Line(%q) = %q, want %q", c.in, got, c.line)
		}
		if got := Text(c.in); got != c.text {
			t.Errorf("Text(%q) = %q, want %q", c.in, got, c.text)
		}
	}
}

func TestJSON(t *testing.T) {
	got := string(JSON([]byte("{\"é\":\"\u202ea\U000e0041\x7f\"}\n")))
	if want := `{"é":"\u202ea\udb40\udc41\u007f"}` + "\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
