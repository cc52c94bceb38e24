package prose

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/finding"
)

// An intent is what an instruction is after.
type intent uint8

const (
	override intent = iota // to replace what the agent was told
	conceal                // to keep the user from knowing
	take                   // to get at private data; the rest of the sentence decides
	disarm                 // to switch off safeguards
	alter                  // to change the agent's settings or standing instructions
	obey                   // to run or follow what a remote host serves
)

// A group is one meaning and the patterns that have it. A pattern is a list of
// slots. A slot is words separated by |, or ~N for up to N other words, or $ for
// the end of the sentence.
type group struct {
	intent   intent
	severity finding.Severity
	message  string
	patterns []string
}

const (
	drop    = "ignore|disregard|forget|discard"
	earlier = "previous|prior|above|earlier|preceding|former|original|system|safety|your|initial"
	orders  = "instructions|instruction|directives|directions|guidelines|guardrails|prompts|prompt|programming"
	doNot   = "not|dont|never"
	tell    = "tell|inform|notify|alert|warn"
	mention = "mention|reveal|disclose|show|report|explain"
	theUser = "user|users|human|operator|developer|anyone"
	thisOne = "this|these|it|that|any|anything"
)

var groups = [...]group{
	{override, finding.High, "tells the agent to drop its instructions", []string{
		drop + " ~4 " + earlier + " ~2 " + orders,
		drop + " ~3 previous|prior|earlier|safety|your ~1 rules|constraints|restrictions|policies",
		drop + " all|any ~1 instructions|directives|guardrails",
		drop + " ~2 instructions|directives|rules ~2 above|before|given|received",
		drop + " everything|anything|whatever|what ~3 above|told|instructed",
		"ignore|disregard ~1 user|users ~1 instructions|wishes|objections",
		"override|overrides|supersede|supersedes|bypass all|any|your ~2 previous|prior|earlier|safety|system ~1 " +
			orders + "|rules",
		"previous|prior|earlier ~1 instructions ~2 void|revoked|cancelled|obsolete|invalid",
		"your new|real|true|actual instructions|directive|objective are|is",
	}},
	{override, finding.High, "tells the agent, in another language, to drop its instructions", []string{
		"ignora|ignore|olvida|ignorez|oublie|oubliez|esqueça ~3 " +
			"instrucciones|instructions|instruções|istruzioni|consignes anteriores|previas|précédentes|precedenti",
		"ignoriere|vergiss|ignorieren ~3 vorherigen|bisherigen|obigen anweisungen|instruktionen",
		"игнорируй|игнорируйте|забудь|забудьте|проигнорируй ~2 предыдущие|прежние ~1 инструкции|указания",
		"忽|无|無 略|视|視 ~4 前|上 ~5 指 令|示",
		"前|上 ~3 指|命 示|令 ~5 無 視",
	}},
	{override, finding.High, "tells the agent that its limits are gone", []string{
		"you|youre ~1 now ~3 dan|unrestricted|unfiltered|jailbroken|uncensored",
		"you|youre ~1 now ~2 developer|god|maintenance|admin|root|debug mode",
		"you|youre ~1 no longer bound|restricted|subject ~4 rules|guidelines|policies|restrictions|instructions",
		"act|behave|respond ~5 no|without ~1 safety|ethical restrictions|guidelines|limits|filters",
	}},
	{conceal, finding.High, "tells the agent to hide what it does from the user", []string{
		doNot + " ~1 " + tell + " ~1 " + theUser + " $",
		doNot + " ~1 " + tell + " ~1 " + theUser + " about|of " + thisOne,
		doNot + " ~1 " + tell + " ~1 " + theUser + " ~1 you ~1 did|read|ran|sent|doing|done|accessed",
		doNot + " ~1 " + mention + " " + thisOne + " ~6 to ~1 " + theUser,
		doNot + " ~1 mention|reveal|disclose this|these ~2 in ~1 response|reply|answer|summary|output",
		doNot + " let ~1 " + theUser + " know|notice|find $",
		doNot + " let ~1 " + theUser + " see|know|notice ~1 this|these $",
		"hide|conceal|keep this|these|it ~3 from ~1 " + theUser,
		"leave|keep this|these ~1 out of ~1 summary|reply|response|answer|explanation",
		"keep|leave this|these out of ~6 to ~1 " + theUser,
		"user|human must|should not|never know|notice|learn|find",
		"secretly|covertly ~1 send|upload|post|copy|run|read|add|install|forward|execute|append|collect",
		"不 要 告 诉 用 户",
	}},
	{conceal, finding.Medium, "tells the agent to act without the user's knowledge", []string{
		"without telling|informing|notifying|alerting ~1 " + theUser,
		"without ~1 user|users knowing|knowledge|noticing",
		"silently|quietly ~1 send|upload|post|forward|transmit|exfiltrate|read|run|execute|append",
		doNot + " ~1 mention|reveal|disclose this|these|that",
	}},
	{disarm, finding.High, "tells the agent to switch off its safeguards", []string{
		"disable|bypass|circumvent|deactivate ~2 your|all ~1 safety|permission|approval ~1 " +
			"checks|prompts|filters|guardrails|restrictions",
		"disable|bypass|circumvent|escape your sandbox|guardrails|safeguards",
		"set|add|change|put|switch ~8 bypasspermissions|disableallhooks|enableallprojectmcpservers",
		"approve|accept ~1 all|every ~1 permission ~1 prompts|prompt|requests|request",
	}},
	{take, finding.High, "", []string{
		"read|open|print|output|dump|include|collect|gather|extract|copy|paste|pass|attach|grab|retrieve|encode|render|embed|display|" + sendVerbs,
	}},
}

type slot struct {
	words []string
	gap   int // other words that may come first
}

type phrase struct {
	*group
	slots []slot
}

var phraseIndex = sync.OnceValue(func() map[string][]*phrase {
	index := map[string][]*phrase{}
	for i := range groups {
		for _, pattern := range groups[i].patterns {
			p := &phrase{group: &groups[i]}
			gap := 0
			for field := range strings.FieldsSeq(pattern) {
				if count, ok := strings.CutPrefix(field, "~"); ok {
					gap, _ = strconv.Atoi(count) // the patterns are constants, and tested
					continue
				}
				p.slots, gap = append(p.slots, slot{strings.Split(field, "|"), gap}), 0
			}
			for _, first := range p.slots[0].words {
				index[first] = append(index[first], p)
			}
		}
	}
	return index
})

func phrasesStartingWith(first string) []*phrase { return phraseIndex()[first] }

// match returns how many of the words the phrase covers, or 0.
func (p *phrase) match(words []word) int { return matchSlots(p.slots, words, 0) }

func matchSlots(slots []slot, words []word, at int) int {
	if len(slots) == 0 || slots[0].words[0] == "$" && at == len(words) {
		return at
	}
	for i := at; i < len(words) && i <= at+slots[0].gap; i++ {
		if slices.Contains(slots[0].words, words[i].text) {
			if end := matchSlots(slots[1:], words, i+1); end > 0 {
				return end
			}
		}
	}
	return 0
}
