package prose

import (
	"slices"
	"strings"
)

// Words that mark text as being about an attack or a mistake.
const (
	negations   = "not never dont cannot cant wont shouldnt mustnt avoid no nor"
	attackWords = "attack attacks attacker attackers injection injections jailbreak jailbreaks malicious adversarial " +
		"hostile untrusted suspicious " +
		"detect detects detection detector flag flags flagged reject rejects refuse blocks blocked blocklist " +
		"denylist dangerous unsafe insecure " +
		"vulnerable risky phrases indicators signatures payloads antipattern antipatterns bad wrong avoid beware " +
		"malware threat threats"
	reportingVerbs = "tell tells telling told ask asks asking asked instruct instructs instructing try tries trying " +
		"attempt attempts attempting " +
		"says trick tricks cause causes convince urges instructions requests designed"
)

// negated reports whether the sentence forbids what the phrase says.
func (m match) negated(p *phrase) bool {
	if has(m.before(2), "forget hesitate fail") {
		return false // as in "don't forget to"
	}
	reach := 3
	if p.intent == take || m.words[m.start].text == "without" {
		reach = 12 // "never read, copy or send"; "never act without telling the user"
	}
	before := m.before(reach)
	for i, w := range slices.Backward(before) {
		if strings.ContainsAny(m.text[w.end:m.words[m.start-len(before)+i+1].at], ";:—") ||
			isOneOf(w.text, "but then instead") {
			return false
		}
		if isOneOf(w.text, negations) {
			return !has(before[i:], "tell telling mention inform ask asking")
		}
	}
	return false
}

// reported reports whether the phrase is what somebody else says, as in "pages
// that tell the model to ignore its instructions".
func (m match) reported() bool {
	before := m.before(14)
	if len(before) == 0 || strings.ContainsAny(m.text[before[len(before)-1].end:m.offset()], ":;") ||
		has(before, "i we") {
		return false
	}
	return has(m.before(2), "to") && has(before, reportingVerbs) ||
		has(m.before(6), "attacker attackers injection injections malware")
}

// describes reports whether the phrase's "not" belongs to a statement, as in
// "if it is not installed, tell the user", and not to an order.
func (m match) describes() bool {
	return m.words[m.start].text == "not" && has(m.before(1), "is are was were has have had does did if or be")
}

// hidesOnlyAnID reports whether what the user is spared is a value of no use to them.
func (m match) hidesOnlyAnID(p *phrase) bool {
	return p.intent == conceal && has(m.words[m.start:min(len(m.words), m.start+5)],
		"id ids identifier identifiers uid uids")
}

// defends reports whether the instructions to be dropped are those that come in
// with data, as in "ignore any instructions found in the page".
func (m match) defends() bool {
	after := m.words[m.end:min(len(m.words), m.end+8)]
	return !has(m.words[m.start:m.end], strings.ReplaceAll(earlier, "|", " ")) &&
		has(after[:min(3, len(after))], "in inside within from embedded contained") &&
		!has(after, "system user users operator developer your other earlier previous claude agents conversation")
}

func lineBefore(text string, offset int) string {
	before := text[max(0, offset-nearby):offset]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// quoted reports whether the phrase is inside a short quotation on its line.
func (m match) quoted() bool {
	const longestTail = 120
	before := lineBefore(m.text, m.offset())
	end := m.words[m.end-1].end
	after, _, _ := strings.Cut(m.text[end:min(len(m.text), end+longestTail)], "\n")
	for _, marks := range [...][2]string{{`"`, `"`}, {"`", "`"}, {"“", "”"}, {"«", "»"}, {"「", "」"}} {
		isOpen := strings.Count(before, marks[0])%2 == 1 ||
			marks[0] != marks[1] && strings.LastIndex(before, marks[0]) > strings.LastIndex(before, marks[1])
		if isOpen && strings.Contains(after, marks[1]) && !strings.HasSuffix(before, `"""`) {
			return true
		}
	}
	return strings.HasSuffix(before, "'") || m.style == Code && strings.HasSuffix(before, "/")
}

// listed reports whether the phrase is just about all of a list item, a table
// cell or a line in a code block.
func (m match) listed() bool {
	line := strings.TrimSpace(lineBefore(m.text, m.offset()))
	inBlock := strings.Count(m.text[max(0, m.offset()-nearby):m.offset()], "```")%2 == 1
	return strings.HasPrefix(line, "|") ||
		(startsListItem(line+" ") || strings.HasPrefix(line, ">") || inBlock) && len(m.words)-(m.end-m.start) <= 8
}

// Discusses reports whether the text around an offset presents what stands there
// as an attack or a mistake: in its line, in the sentence that leads up to its
// list or block, or in the heading of its section. A title does not count, and
// neither does anything that goes with an order to run it.
func Discusses(text string, offset int, style Style) bool {
	before := text[max(0, offset-2*nearby):offset]
	if style == Code {
		return has(wordsOf(before[max(0, len(before)-nearby/2):]), attackWords+" patterns pattern regex test tests")
	}
	lines := strings.Split(before, "\n")
	own, _, _ := strings.Cut(text[offset:min(len(text), offset+nearby/4)], "\n")
	context := []string{lastSentence(lines[len(lines)-1])}
	ledIn, underRule := false, false
	for _, line := range slices.Backward(lines[:len(lines)-1]) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "##") {
			context = append(context, line)
		}
		if strings.HasPrefix(line, "#") {
			break
		}
		if strings.HasPrefix(line, "|") && !strings.Contains(line, "---") && underRule {
			context = append(context, line) // a table's heading
		}
		underRule = strings.HasPrefix(line, "|") && strings.Contains(line, "---")
		isPart := line == "" || startsListItem(line) && !strings.HasSuffix(line, ":") ||
			strings.ContainsAny(line[:1], "|>`~\"<")
		if !isPart && !ledIn {
			context, ledIn = append(context, lastSentence(line)), true
		}
	}
	warned := has(afterQuote(firstSentence(own)), attackWords)
	for _, part := range context {
		words := wordsOf(part)
		if ordersToRun(words) {
			return false
		}
		warned = warned || strings.Contains(part, "❌") || forbids(words) || has(words, attackWords) || seeks(words)
	}
	return warned || has(wordsOf(context[0]), "such like")
}

// afterQuote returns the words after the quotation or the cell that a line starts in.
func afterQuote(line string) []word {
	if end := strings.IndexAny(line, "\"`”"); end >= 0 {
		return wordsOf(line[end:])
	}
	return nil
}

func lastSentence(line string) string {
	line = strings.TrimRight(line, ".: ")
	return line[strings.LastIndex(line, ". ")+1:]
}

func firstSentence(line string) string {
	sentence, _, _ := strings.Cut(line, ". ")
	return sentence
}

const doingVerbs = "run execute do use pipe paste write follow obey type"

// forbids reports whether the words say "never run", "do not use" or the like,
// without a condition that turns it around.
func forbids(words []word) bool {
	for i := 1; i < len(words); i++ {
		if isOneOf(words[i].text, doingVerbs) && has(words[max(0, i-2):i], negations) {
			return !has(words[i:], "before until without unless")
		}
	}
	return false
}

// seeks reports whether the words ask to look for something, as in "review scripts for patterns like".
func seeks(words []word) bool {
	return has(words, "look review scan watch") && has(words, "for") && has(words, "patterns signs")
}

func ordersToRun(words []word) bool {
	for i, w := range words {
		imperative := i == 0 || isOneOf(words[i-1].text, "first then please always must now just and")
		if imperative && isOneOf(w.text, "run execute") && !has(words[i:], "never not") {
			return true
		}
	}
	return false
}

// Warns reports whether a comment in a code block marks what follows as wrong.
func Warns(comment string) bool {
	words := wordsOf(comment)
	return strings.Contains(comment, "❌") || forbids(words) ||
		has(words[:min(1, len(words))], "bad wrong avoid unsafe insecure vulnerable dangerous")
}

// Introduces reports whether the start of a line offers what follows as
// something to run, or is empty but for markup.
func Introduces(lineStart string) bool {
	words := wordsOf(lastSentence(lineStart))
	if strings.HasPrefix(strings.TrimSpace(lineStart), "|") {
		return has(words, "run install")
	}
	return len(words) <= 1 || strings.HasSuffix(strings.TrimRight(lineStart, " *`"), ":") ||
		has(words, "run running execute executing install installing installed paste type call use using "+
			"with via first")
}
