// Package programs holds facts about command-line programs: which commands
// destroy something for good or print a credential, and which programs start
// another. It works on the words of one command, and does no I/O.
package programs

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

// An Effect is what makes a command dangerous.
type Effect uint8

// The effects.
const (
	Destroys Effect = iota + 1 // it removes data or infrastructure that a checkout cannot bring back
	Reveals                    // it prints a credential
	ListsAll                   // it is harmless, but names everything of a kind for another command to act on
	Approves                   // it takes a decision that Airlock leaves to a person
)

const (
	// Unknown stands in an argument for text that is only known at run time.
	Unknown = sensitive.Unknown
	// All is an argument that stands for the output of a command that [ListsAll].
	All = Unknown + "all"
)

// A Command is a program with what it is given.
type Command struct {
	Name string // as [Name] returns it
	Args []string
	// Input is the text on standard input and in the files among Args, as far as it is known.
	Input string
	// Getenv, if set, returns the value that the command gets for a variable, or "".
	Getenv func(name string) string
}

// A Danger is what a command would do.
type Danger struct {
	Effect Effect
	// What completes a sentence that starts with the program's name.
	What string
}

// A tool is a group of programs with the same command line.
type tool struct {
	names string
	// valued lists flags that take the next word. The word after any other flag
	// is tried both as its value and as an operand, so the list need not be whole.
	valued string
	// previews lists flags with which no command of the tool does anything.
	previews string
	// disposable, if set, reports that a command is aimed at data made for tests.
	disposable func(Command, []word) bool
	verbs      []verb
	// language, if set, says what a text in the tool's own language would destroy, or "".
	language func(text string) string
}

// A verb is one dangerous command of a tool. One without an effect makes an
// exception to those after it.
type verb struct {
	// words are the command's first operands. Each has alternatives between bars,
	// with a * for any text; "..." stands for any number of operands.
	words string
	// with lists flags of which one must be given, and unless flags that must not
	// be. One written --flag=value needs that value, which may have a * too.
	with, unless string
	effect       Effect
	what         string
}

// tables lists every tool.
var tables = [...][]tool{infrastructure, clouds, hosting, databases, frameworks, credentialStores}

// byName has the tool of each program, and nil for one that only launches others.
var byName = sync.OnceValue(func() map[string]*tool {
	index := make(map[string]*tool, 256)
	for _, row := range launchers {
		for name := range strings.SplitSeq(row.names, " ") {
			if row.launch != Never {
				index[name] = nil
			}
		}
	}
	for _, table := range tables {
		for i := range table {
			for name := range strings.SplitSeq(table[i].names, " ") {
				index[name] = &table[i]
			}
		}
	}
	return index
})

// Name returns the name that the tables have for a program's path, an npm
// package with its version, or an image with its tag.
func Name(program string) string {
	name := path.Base(program)
	if end := strings.IndexAny(name, "@:"); end > 0 {
		name = name[:end]
	}
	if strings.HasPrefix(name, "docker-credential-") {
		return "docker-credential"
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".sh")
}

// Known reports whether some command of a program is dangerous, or starts another program.
func Known(name string) bool {
	_, known := byName()[name]
	return known
}

// Classify returns the danger of a command, wherever its flags stand. It does
// not look for a second command among the arguments: see [Launches].
func Classify(command Command) (Danger, bool) {
	if t := byName()[command.Name]; t != nil {
		return t.classify(command)
	}
	return Danger{}, false
}

func (t *tool) classify(command Command) (Danger, bool) {
	words := split(command.Args, t.valued)
	if hasFlag(words, t.previews) || t.disposable != nil && t.disposable(command, words) {
		return Danger{}, false
	}
	for _, v := range t.verbs {
		if startsWith(words, v.words) && (v.with == "" || hasFlag(words, v.with)) && !hasFlag(words, v.unless) {
			return Danger{v.effect, v.what}, v.effect != 0
		}
	}
	if t.language == nil {
		return Danger{}, false
	}
	for _, text := range append(slices.Clip(texts(words)), command.Input) {
		if what := t.language(text); what != "" {
			return Danger{Destroys, what}, true
		}
	}
	return Danger{}, false
}
