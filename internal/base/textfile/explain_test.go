package textfile

import "testing"

func TestTOMLErrorsNameTheCauseAndNoGoType(t *testing.T) {
	for text, want := range map[string]string{
		`allow = "a"`:            "f:1:9: this setting takes no string\nhint: write a list, such as [\"a\", \"b\"]",
		"allow = [1]":            "f:1:10: this setting takes no integer\nhint: write text in quotes",
		"[net]\nmax_disk = 1.5":  "f:2:12: this setting takes no float\nhint: write a whole number, without quotes",
		"open = 1":               "f:1:8: this setting takes no integer\nhint: write a [section] in single brackets",
		"net = 1":                "f:1:7: this setting takes no integer",
		"[[net]]":                "f:1:3: this setting takes no array table\nhint: write a [section] in single brackets",
		"# é\r\nallow = [“a”]":   "f:2:10: here is a typographic quote\nhint: type a straight \" in its place",
		"allow = ['é',\u00a0'']": "f:1:15: here is a no-break space\nhint: type a plain space in its place",
		"[net]\rmax_disk=1\n":    "f:1:6: here is a carriage return without a line feed\nhint: save the file with LF or CRLF line ends",
		"\n\ufeff[net]":          "f:2:1: here is a byte order mark that is not at the start\nhint: delete it; joining two files leaves one",
	} {
		if err := DecodeTOML("f", []byte(text), new(document)); err == nil || err.Error() != want {
			t.Errorf("%q: got %q, want %q", text, err, want)
		}
	}
}
