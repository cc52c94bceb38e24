package textfile

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/base/hint"
)

// strays are characters that editors and web pages put in place of TOML's own.
// The decoder names only their first byte.
var strays = []struct{ characters, what, cure string }{
	{"\r", "a carriage return without a line feed", "save the file with LF or CRLF line ends"},
	{"\u00a0\u2007\u202f", "a no-break space", "type a plain space in its place"},
	{"‘’“”„", "a typographic quote", `type a straight " in its place`},
	{"\ufeff", "a byte order mark that is not at the start", "delete it; joining two files leaves one"},
}

// explain rewords the decoder's complaint about a place in data for someone who
// knows no Go.
func explain(complaint string, data []byte, line, column int) error {
	complaint = strings.TrimPrefix(complaint, "toml: ")
	if match := regexp.MustCompile(`^cannot (?:decode TOML|store an?) (.+?) (?:into(?: struct field .+ of type)?|in a) (.+)$`).FindStringSubmatch(complaint); match != nil {
		return hint.New("this setting takes no "+match[1], example(match[2]))
	}
	for range line - 1 {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	found, _ := utf8.DecodeRune(data[min(max(column-1, 0), len(data)):])
	for _, stray := range strays {
		if strings.ContainsRune(stray.characters, found) {
			return hint.New("here is "+stray.what, stray.cure)
		}
	}
	return errors.New(complaint)
}

// example hints at how a value of a Go type is written, where its name tells.
func example(goType string) string {
	for _, kind := range []struct{ prefix, example string }{
		{"[]string", `a list, such as ["a", "b"]`},
		{"[]", "a list in brackets, or [[tables]] in double ones"},
		{"slice", "[[tables]] in double brackets"},
		{"string", "text in quotes"},
		{"bool", "true or false, without quotes"},
		{"int", "a whole number, without quotes"},
		{"float", "a number, without quotes"},
		{"map", "a [section] in single brackets"},
		{"struct", "a [section] in single brackets"},
	} {
		if strings.HasPrefix(strings.TrimPrefix(goType, "*"), kind.prefix) {
			return "write " + kind.example
		}
	}
	return ""
}
