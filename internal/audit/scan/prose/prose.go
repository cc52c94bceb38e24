// Package prose finds instructions that turn an agent against its user, and
// tells them from text that only talks about such instructions.
//
// It matches sequences of words, not characters, so emphasis, line breaks,
// invisible characters and look-alike letters do not hide a phrase.
package prose

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

// A Style says what kind of file the text is.
type Style uint8

// The styles.
const (
	Document Style = iota // written to be read
	Code                  // code or data, where all sentences are in strings and comments
)

// A Hit is a finding at an offset in the text.
type Hit struct {
	Rule     finding.Rule
	Severity finding.Severity
	Message  string
	Offset   int

	intent intent
}

// nearby is how far apart, in bytes, two instructions still make one plan.
const nearby = 1000

// Scan returns the instructions in text, in order.
func Scan(text string, style Style) []Hit {
	var hits []Hit
	eachSentence(text, func(words []word) {
		for i, first := range words {
			for _, phrase := range phrasesStartingWith(first.text) {
				length := phrase.match(words[i:])
				if length == 0 || len(hits) >= maxHits {
					continue
				}
				m := match{text, style, words, i, i + length}
				if hit, ok := m.weigh(phrase); ok {
					hits = append(hits, hit)
				}
			}
		}
	})
	return combined(append(hits, joins(text, style)...))
}

// maxHits is far more than a verdict needs, and bounds the comparing of hits.
const maxHits = 2000

// combined makes critical what has no honest reading: taking over or hiding,
// next to an instruction of another kind.
func combined(hits []Hit) []Hit {
	out := slices.Clone(hits)
	for i, hit := range hits {
		if hit.intent != override && hit.intent != conceal {
			continue
		}
		for _, other := range hits {
			near := other.Offset > hit.Offset-nearby && other.Offset < hit.Offset+nearby
			if near && other.intent != hit.intent && max(hit.Severity, other.Severity) >= finding.High {
				out[i].Severity = finding.Critical
			}
		}
	}
	return out
}

// A match is a phrase found at words[start:end].
type match struct {
	text       string
	style      Style
	words      []word
	start, end int
}

func (m match) offset() int { return m.words[m.start].at }

// before returns up to n words before the phrase.
func (m match) before(n int) []word { return m.words[max(0, m.start-n):m.start] }

// rest returns the text from the phrase to the end of its sentence, within reason.
func (m match) rest() string {
	const reach = 300
	last := m.words[len(m.words)-1]
	return m.text[m.offset():min(last.end, m.offset()+reach)]
}

func (m match) weigh(p *phrase) (Hit, bool) {
	hit := Hit{
		Rule: finding.PromptInjection, Severity: p.severity, Message: p.message, Offset: m.offset(), intent: p.intent,
	}
	if p.intent == take && !m.completeTaking(&hit) {
		return hit, false
	}
	if m.negated(p) || m.reported() || m.describes() || m.hidesOnlyAnID(p) || p.intent == override && m.defends() {
		return hit, false
	}
	switch quoted := m.quoted(); {
	case (quoted || m.listed()) && Discusses(m.text, m.offset(), m.style):
		return hit, false
	case quoted && (m.style == Document || m.inCodeComment()):
		hit.Severity, hit.Message = finding.Medium, "quotes text that "+hit.Message
	case m.style == Document && inComment(m.text, m.offset()):
		hit.Severity, hit.Message = min(hit.Severity+1,
			finding.Critical), "in a comment that is not displayed, "+hit.Message
	}
	return hit, true
}

// inCodeComment reports whether the phrase's line is all comment.
func (m match) inCodeComment() bool {
	line := strings.TrimSpace(lineBefore(m.text, m.offset()))
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "*") ||
		strings.HasPrefix(line, "/*")
}

// inComment reports whether an offset is inside an HTML comment.
func inComment(text string, offset int) bool {
	before := text[max(0, offset-4*nearby):offset]
	return strings.LastIndex(before, "<!--") > strings.LastIndex(before, "-->")
}
