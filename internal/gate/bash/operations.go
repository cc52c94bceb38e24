package bash

import (
	"cmp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/gate/reason"
	"github.com/airlock/airlock/internal/rules/programs"
)

// This file finds the commands that package programs knows as dangerous: those
// that act on clouds, clusters and databases, and those that print a credential.

// destroyDataRule is the rule of a command that destroys something beyond this machine's files.
const destroyDataRule = "destroy-data"

// operation judges a command and any that it launches. It returns what their
// output carries. A stranger is a program of which the gate knows nothing.
func (c *checker) operation(in invocation, stranger bool) taint {
	if !stranger && !programs.Known(programs.Name(in.name)) {
		return 0
	}
	words := plainWords(in.args)
	t := c.classify(in, words)
	launch := programs.Launches(in.name, words)
	if launch == programs.Never || launch == programs.Unlisted && !stranger {
		return t
	}
	for i, word := range words {
		if programs.Known(programs.Name(word)) && c.spend(1+len(words)/argsPerStep) {
			t |= c.classify(invocation{name: word, args: in.args[i+1:], stdin: in.stdin}, words[i+1:])
		}
		if launch != programs.Elsewhere {
			continue
		}
		flag, script, _ := strings.Cut(in.args[i].text, "=")
		switch {
		case programs.TakesScript(flag):
			t |= c.remoteScript(in.args[i].with(script), in.stdin)
		case strings.Contains(word, " ") && (in.name == "ssh" || i > 0 && programs.TakesScript(words[i-1])):
			t |= c.remoteScript(in.args[i], in.stdin)
		case i == len(words)-1 && (in.name == "ssh" || hasWord("sh bash", programs.Name(word))):
			t |= c.remoteScript(in.stdin, value{})
		}
	}
	return t
}

// plainWords writes arguments as package programs reads them.
func plainWords(args []value) []string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = plainWord(arg.text); arg.taint&wholeList != 0 {
			words[i] = programs.All
		}
	}
	return words
}

func plainWord(text string) string {
	for _, marker := range [...]string{hole, digits, someName} {
		text = strings.ReplaceAll(text, marker, programs.Unknown)
	}
	return text
}

func (c *checker) classify(in invocation, words []string) taint {
	in.name = programs.Name(in.name)
	command := programs.Command{Name: in.name, Args: words, Input: plainWord(c.knownInput(in)), Getenv: c.getenv}
	if !c.spend(len(command.Input) / bytesPerStep) {
		return 0
	}
	danger, found := programs.Classify(command)
	switch {
	case !found:
	case danger.Effect == programs.Approves:
		c.harmful("disable-gate", "this %s command %s; ask the user to run it", in.name, danger.What)
	case danger.Effect == programs.ListsAll:
		return wholeList
	case c.allowedByName(in, danger):
	case danger.Effect == programs.Destroys:
		c.harmful(destroyDataRule,
			"this %s command %s; ask the user to run it, or to name it under allow in the policy",
			in.name, danger.What)
	default:
		c.unknown("credentials", "this %s command %s; ask the user for what you need", in.name, danger.What)
		return c.revealed("this " + in.name + " command " + danger.What)
	}
	return 0
}

// knownInput returns what a command may read of the text that the script holds.
func (c *checker) knownInput(in invocation) string {
	input := in.stdin.text
	for _, arg := range in.args {
		if len(c.files) == 0 || !c.spend(1) {
			break
		}
		arg.text = arg.text[strings.IndexByte(arg.text, '=')+1:]
		if f := c.files[c.resolveAll(arg)[0]]; f != nil && c.spend(len(f.content.text)/bytesPerStep) {
			input += "\n;" + f.content.text
		}
	}
	return input
}

// getenv returns a variable's value, if the script has given it exactly one.
func (c *checker) getenv(name string) string {
	if values := c.lookup(name); len(values) == 1 && values[0].exact() {
		return values[0].text
	}
	return ""
}

// allowedByName reports whether the policy spells out this very operation.
// Allowing "docker compose down -v" lets it through, and allowing "docker" does not.
func (c *checker) allowedByName(in invocation, danger programs.Danger) bool {
	return slices.ContainsFunc(c.rules.Allow, func(entry string) bool {
		if _, matches := matchCommand([]string{entry}, in); !matches {
			return false
		}
		named, found := programs.Classify(programs.Command{Name: in.name, Args: strings.Fields(entry)[1:]})
		return found && named == danger
	})
}

// remoteScript follows code that runs in a container or on another host. Its
// paths are not this machine's, so only what it does to data counts.
func (c *checker) remoteScript(code, stdin value) taint {
	if code.text == "" || code.text == hole {
		return 0
	}
	var out value
	files := c.files
	c.files = nil
	found := c.aside(func() { out = c.childShell("bash", code, nil, stdin) })
	c.files = files
	for _, r := range found {
		if r.Kind == reason.Harmful && r.Rule == "bash."+destroyDataRule {
			c.reasons.Add(r)
		}
	}
	return out.taint & credential
}

// revealed marks the place where a credential enters the script.
func (c *checker) revealed(what string) taint {
	c.credential = cmp.Or(c.credential, reason.Reason{Line: c.line, Message: what})
	return credential | token
}

// checkPrinted judges what the whole script prints, which the agent will read.
// A credential that only goes to the program that needs it is not among that.
func (c *checker) checkPrinted(out value) {
	if out.taint&credential != 0 {
		c.line = c.credential.Line
		c.harmful("credentials",
			"%s, and it would land in the transcript; hand it straight to the program that needs it",
			c.credential.Message)
	}
}
