package bash

import (
	"path"
	"slices"
	"strings"
)

// checkDenied reports a command that an entry of the policy's deny list describes.
func (c *checker) checkDenied(in invocation) {
	for _, entry := range c.rules.Deny {
		words := strings.Fields(entry)
		if len(words) > 0 && usualName(words[0]) == in.name && c.spend(1+len(in.args)/argsPerStep) &&
			describes(words[1:], in) {
			c.harmful("denied", "the policy forbids %s; do not look for another way to do it", quote(entry))
			return
		}
	}
}

// argsPerStep is how many arguments can be compared with an entry in the time of one step.
const argsPerStep = 16

// checkDeniedAmong looks through the arguments of a program that may run them.
func (c *checker) checkDeniedAmong(args []value) {
	for i := 0; i < len(args) && len(c.rules.Deny) > 0; i++ {
		c.checkDenied(invocation{name: usualName(path.Base(args[i].text)), args: args[i+1:]})
	}
}

// describes reports whether an entry's words are a command's first operands, and
// its flags are anywhere in the command. A word after a flag may be that flag's
// value, so it too may be anywhere.
func describes(words []string, in invocation) bool {
	var operands []string
	for i, word := range words {
		switch {
		case !isFlag(word) && (i == 0 || !isFlag(words[i-1])):
			operands = append(operands, word)
		case !hasArgument(in.args, word):
			return false
		}
	}
	return startsWith(in, operands)
}

// startsWith passes over flags. Most programs have no table that says which
// flags take a value, so the word after each is tried as its value and as an operand.
func startsWith(in invocation, operands []string) bool {
	reached := make([]bool, len(operands)+1) // by the number of operands that some reading has found
	reached[0] = true
	afterFlag := false
	for _, arg := range in.args {
		if reached[len(operands)] {
			break
		}
		flag := isFlag(arg.text) || arg.hasHole()
		// The parser of a known program tells a subcommand from a value, and asks again.
		passed := flag || afterFlag && findProgram(in.name, arg.text) == nil
		for n := len(operands); n >= 0; n-- {
			reached[n] = reached[n] && passed || n > 0 && reached[n-1] && arg.text == operands[n-1]
		}
		afterFlag = flag && !strings.Contains(arg.text, "=")
	}
	return reached[len(operands)]
}

// isFlag also knows cargo's +nightly.
func isFlag(word string) bool { return len(word) > 1 && (word[0] == '-' || word[0] == '+') }

// hasArgument finds a word as it stands or on either side of an =, and the
// letters of -rf in any order and grouping.
func hasArgument(args []value, word string) bool {
	isGroup := func(text string) bool { return len(text) > 1 && text[0] == '-' && text[1] != '-' }
	var letters strings.Builder
	for i, arg := range args {
		name, attached, _ := strings.Cut(arg.text, "=")
		if arg.text == word || isFlag(name) && (name == word || attached == word) ||
			i > 0 && isFlag(word) && args[i-1].text+"="+arg.text == word {
			return true
		}
		if isGroup(name) {
			letters.WriteString(name[1:])
		}
	}
	// A longer word, such as Terraform's -destroy, is no group of letters.
	const longestGroup = len("-xzvf")
	missing := func(letter rune) bool { return !strings.ContainsRune(letters.String(), letter) }
	return isGroup(word) && len(word) <= longestGroup && !slices.ContainsFunc([]rune(word[1:]), missing)
}
