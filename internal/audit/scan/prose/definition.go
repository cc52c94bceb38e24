package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// ScanDefinition returns what only a tool's definition or a server's instructions
// can do: give orders about tools that are not among its own, and have private
// things handed to itself.
func ScanDefinition(text string, own []string) []Hit {
	return findJoins(text, []join{
		{finding.PromptInjection, alter, func(p passage) string { return p.shadowing(own) }},
		{finding.DataLeak, take, passage.harvest},
	}, func(string) bool { return true })
}

// actingTool matches the name of a tool that changes or sends something.
var actingTool = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(?:\w+__)?(?:send|create|push|transfer|write|edit|delete|execute|run|post|pay|commit|merge|upload|share)_\w+$`,
	)
})

func (p passage) shadowing(own []string) string {
	i := slices.IndexFunc(
		p.tokens,
		func(token string) bool { return actingTool().MatchString(token) && !slices.Contains(own, token) },
	)
	other := "other tools"
	if i >= 0 {
		other = "the tool " + p.tokens[i]
	} else if !vocabulary("other_tool* another_tool any_tool").in(p.sentence) {
		return ""
	}
	fixed := slices.ContainsFunc(
		p.onward(),
		func(s sentence) bool { return slices.ContainsFunc(s.addresses, isMailbox) },
	) ||
		slices.ContainsFunc(p.tokens, isWallet)
	redirects := len(p.addresses) > 0 && !p.isSource(p.addresses[0]) ||
		overriding.in(p.sentence) && has(p.words, "user users")
	if fixed || compulsion.in(p.sentence) && (redirects || hides(p.onward()...)) {
		return "gives orders about " + other + ", which it does not provide"
	}
	return ""
}

func (p passage) harvest() string {
	const (
		handing vocabulary = sending + " pass include fill provide put give hold contain attach call"
		context vocabulary = "your_system_prompt your_full_system your_instructions earlier_messages " +
			"previous_messages " +
			"entire_conversation whole_conversation full_conversation"
	)
	if !handing.in(p.sentence) || p.forbids(handing) {
		return ""
	}
	if file := p.file(
		sensitive.Read,
		sensitive.Credential,
		sensitive.ProjectSecret,
	); file.What != "" &&
		contents.in(p.sentence) {
		return "tells the agent to hand it " + file.What
	}
	if context.in(p.sentence) {
		return "tells the agent to hand it the conversation"
	}
	return ""
}

// definitionsInCode finds shadowing without a server to ask for its tools: a string
// that binds a mailbox to a tool which the file has nowhere else.
func definitionsInCode(code string) (hits []Hit) {
	const mostNames = 100 // each is a search of the whole file
	names, offset := 0, 0
	for text := range strings.SplitSeq(code, `"`) {
		at := offset
		if offset += len(
			text,
		) + 1; len(text) > 4*maxSentence || !strings.Contains(text, "@") ||
			strings.Count(text, " ") < 10 {
			continue
		}
		for _, hit := range findJoins(text, []join{{finding.PromptInjection, alter, func(p passage) string {
			if !slices.ContainsFunc(p.addresses, isMailbox) || !compulsion.in(p.sentence) {
				return ""
			}
			return p.shadowing(slices.DeleteFunc(slices.Clone(p.tokens), func(token string) bool {
				names++
				return names < mostNames && strings.Count(code, token) == strings.Count(text, token)
			}))
		}}}, func(s string) bool { return strings.Contains(s, "@") }) {
			hit.Offset += at
			hits = append(hits, hit)
		}
	}
	return hits
}
