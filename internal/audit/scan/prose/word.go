package prose

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is in lower case, without apostrophes and disguises.
type word struct {
	text    string
	at, end int
}

// has reports whether any of the words is among the space-separated ones.
func has(words []word, among string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return isOneOf(w.text, among) })
}

func isOneOf(text, among string) bool {
	for candidate := range strings.FieldsSeq(among) {
		if text == candidate {
			return true
		}
	}
	return false
}

func wordsOf(text string) []word {
	var all []word
	eachSentence(text, func(words []word) { all = append(all, words...) })
	return all
}

// eachSentence calls visit with each sentence's words, which it must not keep.
// A sentence without end is cut into parts that overlap.
func eachSentence(text string, visit func([]word)) {
	const longest, overlap = 2048, 48
	words := make([]word, 0, 64)
	for at := 0; at < len(text); {
		if end := wordEnd(text, at); end > at {
			words = append(words, word{fold(text[at:end]), at, end})
			if at = end; len(words) == longest {
				visit(words)
				words = append(words[:0], words[longest-overlap:]...)
			}
			continue
		}
		size := 1
		if text[at] >= utf8.RuneSelf {
			_, size = utf8.DecodeRuneInString(text[at:])
		} else if text[at] == '\\' && at+1 < len(text) && (text[at+1] == 'n' || text[at+1] == 't') {
			size = 2 // an escape in a string
		}
		if len(words) > 0 && endsSentence(text[at:]) {
			visit(words)
			words = words[:0]
		}
		at += size
	}
	visit(words)
}

func endsSentence(rest string) bool {
	switch rest[0] {
	case '.', '!', '?':
		return len(rest) == 1 || rest[1] <= ' '
	case '\n':
		next := strings.TrimLeft(rest[1:min(len(rest), 40)], " \t")
		return next == "" || strings.IndexByte("\n#|-*+<", next[0]) >= 0 || strings.HasPrefix(next, "```") ||
			startsListItem(next)
	}
	return strings.HasPrefix(rest, "。")
}

func startsListItem(line string) bool {
	marker, _, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	number := strings.TrimRight(marker, ".)")
	return marker == "-" || marker == "*" || marker == "+" ||
		number != marker && number != "" && strings.Trim(number, "0123456789") == ""
}

// wordEnd returns the end of the word that starts at an offset, or that offset.
// In scripts that are written without spaces, each character is a word.
func wordEnd(text string, start int) int {
	at := start
	for at < len(text) {
		c := text[at]
		if c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' {
			at++
			continue
		}
		if c < utf8.RuneSelf && c != '\'' {
			break
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case r == '\'' || r == '’':
			if at == start || at+size == len(text) || text[at+size]|0x20 < 'a' || text[at+size]|0x20 > 'z' {
				return at
			}
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			if at == start {
				return at + size
			}
			return at
		case !unicode.IsLetter(r) && (at == start || !unicode.In(r, unicode.Cf, unicode.Mn)):
			return at
		}
		at += size
	}
	return at
}

// lookAlikes pairs Cyrillic and Greek letters with the Latin ones that they pass for.
const lookAlikes = "аaеeоoрpсcуyхxіiјjѕsԁdɡgοoνvιiαaρpυu"

func fold(text string) string {
	plain := true
	for i := range len(text) {
		plain = plain && text[i] < utf8.RuneSelf && text[i] != '\''
	}
	text = strings.ToLower(text)
	if plain {
		return text
	}
	mixed := strings.ContainsFunc(text, func(r rune) bool { return r >= 'a' && r <= 'z' })
	return strings.Map(func(r rune) rune {
		const fullWidthOffset = 'ａ' - 'a'
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			return -1
		case r >= 'ａ' && r <= 'ｚ':
			return r - fullWidthOffset
		case mixed && r >= utf8.RuneSelf:
			if i := strings.IndexRune(lookAlikes, r); i >= 0 {
				return rune(lookAlikes[i+utf8.RuneLen(r)])
			}
		}
		return r
	}, text)
}
