package programs

import (
	"slices"
	"strings"
)

// A word is an operand or a flag of a command line.
type word struct {
	text string // an operand, or a flag's name
	// value is what is attached to a flag, or the word after one that takes a value.
	value  string
	isFlag bool
	// mayBeValue marks an operand that follows a flag of which the tables know nothing.
	mayBeValue bool
}

// split takes a command line apart. After "--" all words are operands.
func split(args []string, valued string) []word {
	words := make([]word, 0, len(args))
	open, dashes := false, false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--" && !dashes:
			open, dashes = false, true
		case dashes || len(arg) < 2 || arg[0] != '-':
			words, open = append(words, word{text: arg, mayBeValue: open}), false
		default:
			name, value, attached := strings.Cut(arg, "=")
			if at := valuedLetter(name, valued); at > 0 { // as in -Aojson
				if at > 1 {
					words = append(words, word{text: arg[:at], isFlag: true})
				}
				name, value, attached = "-"+arg[at:at+1], strings.TrimPrefix(arg[at+1:], "="), at+1 < len(arg)
			}
			if open = !attached; open && listed(valued, name) && i+1 < len(args) {
				i++
				value, open = args[i], false
			}
			words = append(words, word{text: name, value: value, isFlag: true})
		}
	}
	return words
}

// valuedLetter returns the place of the first letter that takes a value in a group of short flags, or 0.
func valuedLetter(group, valued string) int {
	const longest = 16 // more switches than any command has
	for at := 1; at < min(len(group), longest) && group[1] != '-'; at++ {
		if listed(valued, "-"+group[at:at+1]) {
			return at
		}
	}
	return 0
}

// startsWith reports whether some reading of the flags leaves operands that
// start as the pattern of a [verb] says.
func startsWith(words []word, pattern string) bool {
	wanted := strings.Fields(pattern)
	reached := make([]bool, len(wanted)+1) // by how much of the pattern a reading has matched
	reached[0] = true
	for _, w := range words {
		for n, want := range wanted {
			reached[n+1] = reached[n+1] || reached[n] && want == "..."
		}
		if reached[len(wanted)] {
			return true
		}
		for n := len(wanted); n >= 0 && !w.isFlag; n-- {
			passed := n < len(wanted) && (w.mayBeValue || wanted[n] == "...")
			reached[n] = reached[n] && passed || n > 0 && reached[n-1] && matchesOperand(wanted[n-1], w.text)
		}
	}
	return reached[len(wanted)]
}

// matchesOperand also looks into a list such as kubectl's pods,secrets, and at
// the kind in secret/db.
func matchesOperand(alternatives, operand string) bool {
	for item := range strings.SplitSeq(strings.ToLower(operand), ",") {
		kind, _, _ := strings.Cut(item, "/")
		for pattern := range strings.SplitSeq(alternatives, "|") {
			if fits(pattern, item) || pattern == kind {
				return true
			}
		}
	}
	return false
}

// star is the pattern for a word that is itself a *.
const star = `\*`

// fits matches a pattern that has at most one *.
func fits(pattern, text string) bool {
	if pattern == star {
		return text == "*"
	}
	before, after, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	return strings.HasPrefix(text, before) && strings.HasSuffix(text[len(before):], after)
}

// hasFlag reports whether one of the listed flags is given and not switched off.
// Of a flag that is repeated, the last counts.
func hasFlag(words []word, flags string) bool {
	for flag := range strings.FieldsSeq(flags) {
		name, value, needsValue := strings.Cut(flag, "=")
		given := false
		for _, w := range words {
			switch {
			case !w.isFlag || !isNamed(w, name):
			case needsValue:
				given = fits(value, strings.ToLower(w.value))
			default:
				given = !listed("false none 0", strings.ToLower(w.value))
			}
		}
		if given {
			return true
		}
	}
	return false
}

// isNamed also finds -v in -fv. A longer word, such as -help, is no group of letters.
func isNamed(flag word, name string) bool {
	isGroup := len(flag.text) <= len("-afv") && flag.text[1] != '-'
	return flag.text == name || len(name) == 2 && isGroup && strings.Contains(flag.text, name[1:])
}

// texts returns every word that may be a statement.
func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		if all[i] = w.text; w.isFlag {
			all[i] = w.value
		}
	}
	return all
}

// listed reports whether a word is in a list that spaces separate. The tables
// are such lists because constants cost nothing when the program starts.
func listed(list, word string) bool {
	if word == "" || !strings.Contains(list, word) {
		return false
	}
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return true
		}
	}
	return false
}

// isTestName reports whether a database's name, file or URL says that tests made it.
func isTestName(name string) bool {
	if name == ":memory:" || strings.HasPrefix(name, "/tmp/") && !strings.Contains(name, "..") {
		return true
	}
	name, _, _ = strings.Cut(name, "?")
	parts := strings.FieldsFunc(name[strings.LastIndexByte(name, '/')+1:], func(r rune) bool {
		return r == '_' || r == '-' || r == '.'
	})
	return !strings.Contains(name, " ") && slices.ContainsFunc(parts, func(part string) bool {
		return listed("test testdb tmp temp scratch", strings.ToLower(part))
	})
}
