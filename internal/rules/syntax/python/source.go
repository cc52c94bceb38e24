package python

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// prepare returns the text that CPython's tokenizer would see: no byte order
// mark, and every line, the last one too, ended by one line feed.
func prepare(source string) string {
	if len(source) > MaxSource {
		refuse(Limit, 1, "the program has %d bytes, over the limit of %d", len(source), MaxSource)
	}
	text, hasBOM := strings.CutPrefix(source, "\ufeff")
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		refuse(Encoding, lineAt(text, at), "the program contains a NUL byte")
	}
	checkCoding(text, hasBOM)
	if !utf8.ValidString(text) {
		for at, r := range text {
			if r == utf8.RuneError && !strings.HasPrefix(text[at:], "\ufffd") {
				refuse(Encoding, lineAt(text, at), "the program is not UTF-8")
			}
		}
	}
	return text
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// asciiSupersets are encodings under which ASCII text means what it means in
// UTF-8. That is false of UTF-7, unicode_escape, EBCDIC and many more.
var asciiSupersets = []string{
	"ascii", "us-ascii", "latin-1", "latin1", "iso-8859-1", "iso8859-1", "iso-latin-1",
	"iso-8859-15", "iso8859-15", "cp1252", "windows-1252",
}

// checkCoding refuses a coding comment that could change the program. CPython
// obeys the comment in a file and ignores it after -c, so a program has one
// meaning only if both readings agree.
func checkCoding(text string, hasBOM bool) {
	declared, line := codingComment(text)
	name := strings.ReplaceAll(strings.ToLower(declared), "_", "-")
	switch {
	case name == "" || name == "utf-8" || strings.HasPrefix(name, "utf-8-"):
	case hasBOM:
		refuse(Encoding, line, "the coding comment says %q after a UTF-8 byte order mark", clip(declared))
	case name == "utf8":
	case slices.Contains(asciiSupersets, name) && isASCII(text):
	default:
		refuse(Encoding, line, "the coding comment says %q, which changes how the text is read; use UTF-8",
			clip(declared))
	}
}

// codingComment finds the declaration of PEP 263: in a comment on the first
// line, or on the second if the first holds no code.
func codingComment(text string) (name string, line int) {
	for line = 1; line <= 2; line++ {
		var content string
		content, text, _ = strings.Cut(text, "\n")
		content = strings.TrimLeft(content, " \t\f")
		if content != "" && content[0] != '#' {
			break
		}
		if name = codingName(content); name != "" {
			return name, line
		}
	}
	return "", 0
}

func codingName(comment string) string {
	for {
		var found bool
		if _, comment, found = strings.Cut(comment, "coding"); !found || comment == "" {
			return ""
		}
		if comment[0] != ':' && comment[0] != '=' {
			continue
		}
		value := strings.TrimLeft(comment[1:], " \t")
		end := 0
		for end < len(value) && (isWordByte(value[end]) || value[end] == '-' || value[end] == '.') {
			end++
		}
		if end > 0 {
			return value[:end]
		}
	}
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// clip shortens source text for an error message.
func clip(text string) string {
	const longest = 40
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}
