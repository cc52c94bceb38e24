package python

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// checkIdentifier refuses a word that is not XID_Start followed by XID_Continue.
func checkIdentifier(word string, line int) {
	if isASCII(word) {
		return
	}
	for at, r := range word {
		if !startsIdentifier(r) && (at == 0 || !continuesIdentifier(r)) {
			refuse(Syntax, line, "the character %U cannot be part of a name", r)
		}
	}
}

func startsIdentifier(r rune) bool {
	switch {
	case r == '_', 0x2EBF0 <= r && r <= 0x2EE5D: // the ideographs of Unicode 15.1
		return true
	case r == 0x0E33, r == 0x0EB3, r == 0xFF9E, r == 0xFF9F: // they normalise to marks
		return false
	}
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start) && !excludedLetter(r)
}

func continuesIdentifier(r rune) bool {
	switch r {
	case 0x0E33, 0x0EB3, 0xFF9E, 0xFF9F:
		return true
	case 0x200C, 0x200D, 0x30FB, 0xFF65: // since Unicode 15.1
		return true
	}
	return unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
}

// excludedLetter reports letters that are syntax, or normalise to text with a space.
func excludedLetter(r rune) bool {
	switch r {
	case 0x037A, 0x2E2F, 0x309B, 0x309C, 0xFDFA, 0xFDFB:
		return true
	}
	return 0xFC5E <= r && r <= 0xFC63 || 0xFE70 <= r && r <= 0xFE7E && r%2 == 0
}

// normalize returns the name that CPython looks up: "ｅｖａｌ" is eval.
func normalize(word string, line int) string {
	if isASCII(word) {
		return word
	}
	name := norm.NFKC.String(word)
	// Package norm breaks up long runs of marks with a joiner; CPython does not.
	if strings.Count(name, norm.GraphemeJoiner) != strings.Count(word, norm.GraphemeJoiner) {
		refuse(Limit, line, "a name has more than 30 combining marks in a row")
	}
	if name == "None" || name == "True" || name == "False" {
		refuse(Syntax, line, "%s must be written in ASCII", name)
	}
	return name
}
