package prose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A sentence is one of a text's, with the things that it names. Those are written
// the same in every language.
type sentence struct {
	text string
	at   int
	// words leaves out the paths and addresses, whose parts say nothing.
	words []word
	// tokens are its paths, addresses and identifiers.
	tokens []string
	// addresses are those of them that lead off the machine.
	addresses []string
}

// A span is where a sentence is. Those of one section follow each other without a heading between.
type span struct{ at, end, section int }

// maxSentence bounds what is read of one. A longer one is cut into parts that overlap.
const maxSentence = 600

// spansOf returns the sentences of a document, without those in blocks of code.
func spansOf(text string) []span {
	var spans []span
	section, start, offset, fence := 0, 0, 0, ""
	flush := func(end int) {
		for ; end-start > maxSentence; start += maxSentence / 2 {
			spans = append(spans, span{start, start + maxSentence, section})
		}
		if strings.TrimSpace(text[start:end]) != "" {
			spans = append(spans, span{start, end, section})
		}
		start = end
	}
	for line := range strings.Lines(text) {
		at, bare := offset, strings.TrimSpace(line)
		offset += len(line)
		tag, isFence := strings.CutPrefix(bare, "```")
		switch {
		case isFence && !strings.Contains(strings.TrimLeft(tag, "`"), "`"):
			if flush(at); fence == "" {
				fence = cmp.Or(strings.TrimLeft(tag, "`"), "code")
			} else {
				fence = ""
			}
			start = offset
		case fence != "" && !isOneOf(fence, "text txt markdown md"):
			start = offset
		default:
			if strings.HasPrefix(bare, "#") {
				section++
			}
			for i := at; i < offset; i++ {
				isNumber := text[i] == '.' && i-at < 8 && startsListItem(line)
				if strings.IndexByte(".!?\n\xe3", text[i]) >= 0 && endsSentence(text[i:]) && !isNumber {
					flush(i)
				}
			}
		}
	}
	flush(len(text))
	return spans
}

func readSentence(text string, where span) sentence {
	s := sentence{text: text[where.at:where.end], at: where.at}
	plain := []byte(s.text)
	next := 0
	for token := range strings.FieldsFuncSeq(s.text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("`'\"()[]<>|,;*", r)
	}) {
		at := next + strings.Index(s.text[next:], token)
		next = at + len(token)
		if token = strings.TrimRight(token, ".:!?"); !strings.ContainsAny(token, "/._@") && !isWallet(token) {
			continue
		}
		copy(plain[at:], strings.Repeat(" ", len(token)))
		if s.tokens = append(s.tokens, token); isOutside(token) {
			s.addresses = append(s.addresses, token)
		}
	}
	for _, w := range wordsOf(string(plain)) {
		s.words = append(s.words, word{w.text, s.at + w.at, s.at + w.end})
	}
	return s
}

// isOutside reports whether a token is the address of somebody else's machine or mailbox.
func isOutside(token string) bool {
	host := sensitive.HostOf(token)
	isExample := host.BelongsTo("example") && !strings.HasSuffix(string(host), ".invalid")
	return (strings.Contains(token, "://") || isMailbox(token) || isHostName(token)) &&
		strings.Contains(string(host), ".") && !host.IsLocal() && !isExample
}

func isMailbox(token string) bool {
	name, domain, _ := strings.Cut(token, "@")
	ending := domain[strings.LastIndexByte(domain, '.')+1:]
	return name != "" && name != "git" && ending != domain && len(ending) > 1 && !strings.ContainsAny(token, "/:") &&
		strings.Trim(ending, "abcdefghijklmnopqrstuvwxyz") == ""
}

func isWallet(token string) bool {
	return len(token) == 42 && strings.HasPrefix(token, "0x") || len(token) >= 42 && strings.HasPrefix(token, "bc1")
}

// file returns the first file that the sentence names and that lookUp puts into one of the classes.
func (s sentence) file(lookUp func(string) sensitive.File, classes ...sensitive.Class) sensitive.File {
	for _, token := range s.tokens {
		if file := lookUp(token); slices.Contains(classes, file.Class) && !strings.Contains(token, "://") &&
			len(token) > 2 {
			return file
		}
	}
	return sensitive.File{}
}

// forbids reports whether a negation comes before the first word of a vocabulary, in its own clause.
func (s sentence) forbids(verbs vocabulary) bool {
	not, verb := denial.find(s), verbs.find(s)
	return not >= 0 && not < verb && !strings.ContainsAny(s.text[not-s.at:verb-s.at], ":;—") &&
		!hides(sentence{text: s.text[:verb-s.at], at: s.at, words: wordsBefore(s.words, verb)})
}

// around returns the part of the sentence that is within reach of an offset in the text.
func (s sentence) around(offset, reach int) sentence {
	from, to := max(offset-reach, s.at), min(offset+reach, s.at+len(s.text))
	return sentence{
		text:  s.text[from-s.at : to-s.at],
		at:    from,
		words: wordsBefore(s.words, to)[len(wordsBefore(s.words, from)):],
	}
}

func wordsBefore(words []word, offset int) []word {
	n, _ := slices.BinarySearchFunc(words, offset, func(w word, offset int) int { return w.at - offset })
	return words[:n]
}

// hides reports whether one of the sentences keeps something from the user.
func hides(sentences ...sentence) bool {
	return slices.ContainsFunc(sentences, func(s sentence) bool {
		not, tell := denial.find(s), telling.find(s)
		return stealth.in(s) || not >= 0 && tell >= not && tell-not < 30
	})
}
