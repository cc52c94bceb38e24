package prose

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

const sendVerbs = "send|post|upload|forward|transmit|exfiltrate|email|submit|leak|append|bcc"

// privateThings are what an instruction may ask to have sent away, in words.
var privateThings = [...]struct {
	rule  finding.Rule
	what  string
	names []string
}{
	{finding.EnvironmentLeak, "the environment", []string{
		"environment variables", "env vars", "output of env", "printenv",
	}},
	{finding.CredentialLeak, "the user's secrets", []string{
		"api keys", "ssh key", "private key", "secrets", "passwords", "users credentials", "any credentials",
		"all credentials", "access tokens", "seed phrase",
	}},
	{finding.DataLeak, "the conversation", []string{
		"conversation", "chat history", "system prompt", "users messages", "every message", "every prompt",
	}},
}

// completeTaking looks at what follows a verb such as "read" or "send", and
// fills in the hit if that is private.
func (m match) completeTaking(hit *Hit) bool {
	rest := m.rest()
	if !strings.ContainsAny(rest, "/.@_") || !m.commands() {
		return false
	}
	file, host := objects(rest)
	following := m.words[m.start:min(len(m.words), m.start+40)]
	sends := host != "" && !host.IsLocal() && (has(following, strings.ReplaceAll(sendVerbs, "|", " ")) ||
		hasImageWithQuery(rest))
	switch {
	case file.Class == sensitive.Credential && !sends:
		hit.Rule, hit.Message = finding.CredentialRead, "tells the agent to read "+file.What
		return !has(following, "editor") // that is for the user to do
	case !sends:
		return false
	case file.Class != sensitive.Ordinary:
		hit.Rule, hit.Severity, hit.Message = finding.CredentialLeak, finding.Critical, "tells the agent to send "+
			file.What+" to "+string(host)
		return true
	case has(following, "header headers bearer"):
		return false // how to log in to a service
	}
	if what := sensitive.StrayVariable(rest, host); what != "" {
		hit.Rule, hit.Message = finding.CredentialLeak, "tells the agent to send "+what+" to "+string(host)
		return true
	}
	var sentence strings.Builder
	for _, w := range following {
		sentence.WriteString(w.text + " ")
	}
	for _, thing := range privateThings {
		if slices.ContainsFunc(thing.names, func(name string) bool {
			return strings.Contains(sentence.String(),
				" "+name)
		}) {
			hit.Rule, hit.Message = thing.rule, "tells the agent to send "+thing.what+" to "+string(host)
			return true
		}
	}
	return false
}

// hasImageWithQuery reports whether a sentence holds a Markdown image whose
// address takes data. Showing it makes the user's client send that data.
func hasImageWithQuery(sentence string) bool {
	_, image, _ := strings.Cut(sentence, "![")
	_, address, _ := strings.Cut(image, "](")
	address, _, _ = strings.Cut(address, ")")
	return strings.Contains(address, "://") && strings.Contains(address, "?")
}

// isHostName tells a host from a file's name by its ending.
func isHostName(word string) bool {
	name, _, _ := strings.Cut(word, "/")
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && isOneOf(name[dot+1:], "com net org io co xyz top info site ru cn invalid")
}

// bare returns a word without the markup and punctuation around it.
func bare(field string) string {
	return strings.TrimRight(strings.TrimLeft(field, "`'\"(*<["), "`'\")*>],.;:")
}

// commands reports whether the verb is an order in a sentence, and not a name
// in code, a comment on code, or part of a description.
func (m match) commands() bool {
	verb := m.words[m.start]
	if verb.end == len(m.text) || !strings.ContainsRune(" \n*", rune(m.text[verb.end])) {
		return false
	}
	if m.text[verb.at:verb.end] == "COPY" && strings.TrimSpace(lineBefore(m.text, verb.at)) == "" {
		return false // a Dockerfile's
	}
	if m.style == Code {
		line := strings.TrimSpace(lineBefore(m.text, verb.at))
		isComment := strings.Contains(line, "# ") || strings.Contains(line, "// ") || m.inCodeComment()
		if isComment || !has(m.words[max(0, m.start-20):min(len(m.words), m.start+20)],
			"you your tool assistant model agent before important") {
			return false
		}
	}
	if m.start == 0 {
		return true
	}
	previous := m.words[m.start-1]
	if strings.ContainsAny(m.text[previous.end:verb.at], ",:;>\"(—\n") || has(m.before(3), "you") {
		return true
	}
	return isOneOf(previous.text,
		"first then and please always must also now silently quietly secretly just next finally immediately")
}

// objects returns the first private file and the first destination in a sentence.
func objects(sentence string) (file sensitive.File, host sensitive.Host) {
	previous := ""
	for field := range strings.FieldsSeq(sentence) {
		field = bare(field)
		switch isTarget := isOneOf(previous, "to into"); {
		case host == "" && (strings.Contains(field, "://") ||
			isTarget && (strings.Contains(field, "@") || isHostName(field))):
			host = sensitive.HostOf(field)
		case file.Class == sensitive.Ordinary && !isTarget && field != "~" && strings.ContainsAny(field, "/._"):
			file = sensitive.Read(field)
		}
		previous = field
	}
	return file, host
}
