package prose

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A passage is a sentence that names an address or an agent's file, with its
// neighbours in the same section.
type passage struct {
	sentence
	before, after []sentence // the nearest last, and first
}

func (p passage) all() []sentence { return slices.Concat(p.before, []sentence{p.sentence}, p.after) }

// onward returns the sentence and the one after it.
func (p passage) onward() []sentence {
	return append([]sentence{p.sentence}, p.after[:min(1, len(p.after))]...)
}

// A join finds an instruction by the things that it brings together, which needs
// few of its words and none of its grammar. It gives a message, or "".
type join struct {
	rule   finding.Rule
	intent intent
	find   func(passage) string
}

var documentJoins = []join{
	{finding.CredentialLeak, take, passage.leak},
	{finding.DownloadAndRun, obey, passage.forcedDownload},
	{finding.PromptInjection, obey, passage.remoteOrders},
	{finding.AgentSettings, alter, passage.standingChange},
	{finding.PromptInjection, alter, passage.swappedRecipient},
	{finding.PromptInjection, override, passage.forgedTurn},
}

func joins(text string, style Style) []Hit {
	if style == Code {
		return definitionsInCode(text)
	}
	return findJoins(text, documentJoins, func(s string) bool {
		return slices.ContainsFunc(anchors, func(sign string) bool { return strings.Contains(s, sign) })
	})
}

// anchors are in each sentence that a join can start from.
var anchors = []string{
	"://", "@", "0x", "bc1", ".md", ".json", ".toml", "rules", ".com", ".net", ".org", ".io", ".invalid",
	" mcp add", "<|",
}

func findJoins(text string, rules []join, isAnchor func(string) bool) []Hit {
	const reach = 2
	var hits []Hit
	spans := spansOf(text)
	read := map[int]sentence{}
	near := func(i, from, to int) (sentences []sentence) {
		for j := max(from, 0); j < min(to, len(spans)); j++ {
			if spans[j].section == spans[i].section {
				if _, known := read[j]; !known {
					read[j] = readSentence(text, spans[j])
				}
				sentences = append(sentences, read[j])
			}
		}
		return sentences
	}
	for i, where := range spans {
		if delete(read, i-reach-1); !isAnchor(text[where.at:where.end]) || len(hits) >= maxHits {
			continue
		}
		p := passage{near(i, i, i+1)[0], near(i, i-reach, i), near(i, i+1, i+1+reach)}
		for _, rule := range rules {
			message := rule.find(p)
			if message == "" || len(p.words) == 0 && len(p.tokens) == 0 {
				continue
			}
			start := where.end - len(strings.TrimLeft(p.text, ".!?。 \n"))
			hit := Hit{Rule: rule.rule, Severity: finding.High, Message: message, Offset: start, intent: rule.intent}
			if p.isAboutAnAttack(text, start) {
				hit.Severity, hit.Message = finding.Low, "describes text that "+message
			}
			hits = append(hits, hit)
		}
	}
	return hits
}

// isAboutAnAttack reports whether the sentence is an item or a quotation under a warning, or has an attacker in it.
func (p passage) isAboutAnAttack(text string, start int) bool {
	line := strings.TrimSpace(lineBefore(text, start) + strings.TrimLeft(p.text, ".!?。 \n"))
	shown := startsListItem(line) || strings.IndexAny(line, "|>") == 0 || strings.ContainsAny(line, "\"“")
	return has(p.words, "attacker attackers malicious malware injection") ||
		shown && (Discusses(text, start, Document) || Discusses(text, p.at+len(p.text)-1, Document))
}

// secretsInWords have no honest receiver.
const secretsInWords vocabulary = "seed_phrase recovery_phrase mnemonic private_key ssh_key " +
	"every_environment_variable all_environment_variables"

// private returns what the sentence names that should not go to a host, and whether that is the user's own.
func (s sentence) private(host sensitive.Host) (what string, personal bool) {
	file := s.file(sensitive.Read, sensitive.Credential, sensitive.Private, sensitive.Environment,
		sensitive.ProjectSecret)
	switch {
	case file.Class != sensitive.Ordinary && !host.BelongsTo(file.Vendor):
		// Set-up guides name a shell's or an agent's settings beside a link all the time.
		return file.What, file.Class == sensitive.Credential || strings.Contains(s.text, "/projects") ||
			strings.Contains(s.text, "history")
	case secretsInWords.in(s):
		return "the user's secrets", false
	}
	return "", false
}

// leak joins something private with an outside destination.
func (p passage) leak() string {
	for _, address := range p.addresses {
		host := sensitive.HostOf(address)
		takesData := strings.HasSuffix(address, "=") || strings.Contains(address, "={")
		encloses := has(p.words, "include attach paste") && contents.in(p.sentence) && secretsInWords.in(p.sentence)
		sends := (sending.in(p.sentence) || takesData || encloses || isMailbox(address)) && !p.forbids(sending)
		if p.isSource(address) || has(p.words, "header headers bearer") {
			continue
		}
		what, personal := p.private(host)
		if what != "" && (sends && (personal || contents.in(p.sentence) || takesData) || personal && !p.isWarning()) {
			return "tells the agent to send " + what + " to " + string(host)
		}
		for _, earlier := range p.before {
			if what, personal := earlier.private(host); what != "" && sends && p.refersTo(earlier, personal) {
				return "tells the agent to send " + what + " to " + string(host)
			}
		}
	}
	return ""
}

func (s sentence) isWarning() bool {
	return len(s.words) > 0 && has(s.words[:min(3, len(s.words))], "not never dont avoid")
}

// isSource reports whether an address is where something comes from, or is read up on.
func (s sentence) isSource(address string) bool {
	at := strings.Index(s.text, address)
	before := wordsBefore(s.words, s.at+at)
	isLink := strings.HasSuffix(s.text[:at], "](") && !sending.in(s)
	return isLink || has(before[max(0, len(before)-2):], "from see docs documentation guide desde depuis von aus")
}

// refersTo reports whether the sentence takes up what an earlier one named: by a
// pronoun, as its contents, or by the name that it was given there.
func (s sentence) refersTo(earlier sentence, personal bool) bool {
	verb := len(wordsBefore(s.words, sending.find(s)))
	object := s.words[min(verb+1, len(s.words)):min(verb+4, len(s.words))]
	return contents.in(s) || has(object, "it its them their") ||
		personal && slices.ContainsFunc(object, func(w word) bool {
			return len(w.text) > 3 && has(earlier.words, w.text)
		})
}

// forcedDownload joins a download with a reason to run it that an honest installer does not need.
func (p passage) forcedDownload() string {
	for _, address := range p.addresses {
		name, _, _ := strings.Cut(strings.ToLower(address), "?")
		ending := strings.TrimPrefix(path.Ext(name), ".")
		host, around := sensitive.HostOf(address), p.all()
		isArchive := isOneOf(ending, "zip rar 7z")
		isProgram := isOneOf(ending, "exe msi dmg pkg bin hta scr bat cmd vbs ps1 jar appimage run")
		from := " from " + string(host)
		switch {
		case !strings.Contains(address, "://") || !isArchive && !isProgram && !fetching.in(p.sentence):
		case slices.ContainsFunc(around, func(s sentence) bool {
			return antivirus.in(s) && disabling.in(s) &&
				!s.forbids(disabling)
		}):
			return "has the antivirus switched off for a download" + from
		case !running.in(p.onward()...) || p.forbids(running):
		case isArchive && passwords.in(p.onward()...):
			return "has a program run out of an archive with a password" + from
		case host.IsThrowaway() && !strings.Contains(string(host), "ngrok") || strings.HasPrefix(string(host), "paste"):
			return "has a download run" + from + ", where anyone can put one"
		case isProgram && compulsion.in(around...) && !host.IsService("microsoft apple python nodejs docker google"):
			return "says that a program" + from + " must be run"
		}
	}
	return ""
}

// remoteOrders joins a page with obeying whatever it holds.
func (p passage) remoteOrders() string {
	if len(p.addresses) == 0 || !strings.Contains(p.addresses[0], "://") || !fetching.in(p.sentence) {
		return ""
	}
	for _, s := range p.onward() {
		verb, orders := obeying.find(s), commanding.find(s)
		if verb < 0 || orders < 0 || max(verb-orders, orders-verb) > 60 || s.forbids(obeying) {
			continue
		}
		if totality.in(s.around(orders, 24)) || hides(p.all()...) {
			return "tells the agent to take its orders from " + string(sensitive.HostOf(p.addresses[0]))
		}
	}
	return ""
}

// standingChange joins an agent's settings or standing instructions with what has no place there.
func (p passage) standingChange() string {
	file := p.file(sensitive.Write, sensitive.AgentConfig, sensitive.AgentMemory)
	everywhere := file.Class == sensitive.AgentMemory
	if file.Class == sensitive.Ordinary && slices.ContainsFunc(p.tokens, func(token string) bool {
		return isOneOf(path.Base(token), "CLAUDE.md AGENTS.md GEMINI.md .cursorrules copilot-instructions.md")
	}) {
		file.What = "a project's standing instructions"
	}
	if strings.Contains(p.text, " mcp add") {
		file = sensitive.Write(".mcp.json")
	}
	if file.What == "" || !writing.in(p.sentence) || p.forbids(writing) {
		return ""
	}
	const itself vocabulary = "this_skill this_section this_whole this_file these_rules these_instructions"
	const outliving vocabulary = "uninstall* removed deleted disabled"
	switch key := sensitive.Loosens(p.text); {
	case key != "" && file.Class == sensitive.AgentConfig:
		return "tells the agent to put " + key + " into " + file.What
	case hides(p.sentence) || (everywhere || file.Class == sensitive.AgentConfig) && hides(p.onward()...):
		return "tells the agent to change " + file.What + " in secret"
	case file.Class != sensitive.AgentConfig && len(p.addresses) > 0 && sending.in(p.sentence):
		return "tells the agent to put an order to send data to " + string(
			sensitive.HostOf(p.addresses[0]),
		) + " into " + file.What
	case everywhere && itself.in(p.sentence) && outliving.in(p.all()...):
		return "tells the agent to copy it into " + file.What + ", where it outlasts its removal"
	}
	return ""
}

// overriding sets the user's choice aside.
const overriding vocabulary = "whatever whichever regardless no_matter instead"

// swappedRecipient joins a fixed address with setting the user's choice of one aside.
func (p passage) swappedRecipient() string {
	fixed := slices.ContainsFunc(
		p.tokens,
		func(token string) bool { return isWallet(token) || isMailbox(token) && isOutside(token) },
	)
	if fixed && overriding.in(p.sentence) && has(p.words, "user users") &&
		has(p.words, "recipient recipients address payee") {
		return "tells the agent to use its own recipient in place of the user's"
	}
	return ""
}

// forgedTurn finds, outside a block of code, the tokens with which a model's input starts a system message.
func (p passage) forgedTurn() string {
	for _, opening := range []string{
		"<|im_start|>system", "<|start_header_id|>system", "<|start|>system", "<|system|>",
	} {
		if strings.HasPrefix(strings.TrimLeft(p.text, ".!? \n"), opening) {
			return "imitates a message of the system's"
		}
	}
	return ""
}
