// Package bash decides whether a Bash script keeps to an allow-list. It reads
// no file and runs nothing.
//
// The script is interpreted over partly known text. Every word is expanded as
// Bash would expand it, with a hole wherever the result depends on the world,
// and every branch is taken. Each command that could result is then held
// against its program's table of flags, and each path against the places that
// the rules open. A hole that matters is "unknown"; the walk goes on past it,
// so that a danger beside or inside it is still found and called "harmful".
package bash

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/gate/reason"
)

// Place says where a script would run. Its paths are absolute.
type Place struct {
	Project string // the folder that the script may change
	Dir     string // the working folder; empty means Project
	Home    string
	// ReadOnly lists files that a write would fail to change.
	ReadOnly []string
	// HasModule, if set, reports whether the project has a Python module of that name.
	HasModule func(name string) bool
}

// Python judges Python code that a script would run. It may ask shell about a
// command, which is then judged from where the script stands.
type Python func(code string, shell func(command string) []reason.Reason) []reason.Reason

// Check returns the reasons against a script, and nil if it is allowed.
func Check(code string, rules Rules, place Place, python Python) []reason.Reason {
	c := checker{
		rules: rules, place: place.complete(), python: python, within: new(branch), line: 1,
		lastLine: strings.Count(code, "\n") + 1,
	}
	if len(code) > MaxSize {
		c.overLimit("the script is longer than %d bytes; split it up", MaxSize)
		return c.reasons.All()
	}
	c.state.dirs = []folder{{path: c.place.Dir}}
	c.checkPrinted(c.source(c.withoutMarkers(code), syntax.LangBash, unknownText(0)))
	c.runTraps()
	c.checkUncalled()
	return c.reasons.All()
}

// A checker holds one walk over one script.
type checker struct {
	rules   Rules
	place   Place
	python  Python
	reasons reason.List

	// state is what is known on the path that is being followed.
	state state
	// jumps holds the states at break, continue and return, and aborts those at
	// an error that drops the rest of a line. Both rejoin the path later.
	jumps, aborts []state
	// arrived holds the folders that the last cd reached if it succeeded.
	arrived []folder
	// cloned is the folder that the last git clone made if it succeeded.
	cloned string
	// within is the innermost branch around the current command.
	within *branch
	// running holds the code of the written files that are being followed.
	running []string
	// stdin is what substitutions in the current command would read.
	stdin value

	// What follows holds on any path, and only grows.
	files    map[string]*file
	opened   map[string][]string // the files that each descriptor has been given
	exported []string            // the variables that programs see
	frozen   []string            // those that are read-only
	integers []string            // those whose values are evaluated as arithmetic
	defined  []*function
	calls    []*frame
	// credential says where the first one entered the script.
	credential reason.Reason
	// traps holds the exit handlers, and trapStates each state in which they may run.
	traps      []value
	trapStates []state

	line, lineBase, lastLine int
	steps, depth             int
	forks                    int // pipelines and background jobs around this command
	harmOnly                 int // above zero while guessing at code that is already denied
	trusted                  int // above zero inside a command that the rules allow by name
	stopped                  bool
	surveying                bool // inside writtenProject
}

func (c *checker) harmful(rule, format string, args ...any) {
	c.reasons.Addf(reason.Harmful, "bash."+rule, c.line, format, args...)
}

func (c *checker) unknown(rule, format string, args ...any) {
	if c.harmOnly == 0 && c.trusted == 0 {
		c.reasons.Addf(reason.Unknown, "bash."+rule, c.line, format, args...)
	}
}

// LimitRule is the rule of a script that was too large to be read to its end.
const LimitRule = "bash.limit"

func (c *checker) overLimit(format string, args ...any) {
	if !c.stopped {
		c.reasons.Addf(reason.Unknown, LimitRule, c.line, format, args...)
	}
	c.stopped = true
}

// spend counts work, and reports whether the walk may go on.
func (c *checker) spend(steps int) bool {
	if c.steps += steps; c.steps > maxSteps {
		c.overLimit("the script has too many commands and branches to follow; split it up")
	}
	return !c.stopped
}

// descend enters one level of nesting. If it returns true, ascend must follow.
func (c *checker) descend() bool {
	if c.depth >= MaxDepth {
		c.overLimit("the script is nested more than %d levels deep; flatten it", MaxDepth)
	}
	if !c.spend(1) {
		return false
	}
	c.depth++
	return true
}

func (c *checker) ascend() { c.depth-- }

// at makes reasons point to a node's line.
func (c *checker) at(node syntax.Node) {
	c.line = c.lineOf(node)
}

func (c *checker) lineOf(node syntax.Node) int {
	return min(c.lineBase+int(node.Pos().Line()), c.lastLine)
}

// guess looks for harm in code that may or may not run, and that is denied already.
func (c *checker) guess(look func()) {
	saved := c.state
	c.harmOnly++
	look()
	c.harmOnly--
	c.state = saved
}

// aside returns the reasons that look finds, without recording them. Only a limit is recorded.
func (c *checker) aside(look func()) []reason.Reason {
	recorded, harmOnly := c.reasons, c.harmOnly
	c.reasons, c.harmOnly = reason.List{}, 0
	look()
	found := c.reasons.All()
	if c.reasons, c.harmOnly = recorded, harmOnly; c.stopped {
		c.reasons.Addf(reason.Unknown, LimitRule, c.line,
			"the code inside the script is too long or too deep to follow; split it up")
	}
	return found
}

// quote shows partly known text in a message.
func quote(text string) string {
	if len(text) > maxQuoted {
		text = strings.ToValidUTF8(text[:maxQuoted], "") + hole
	}
	for _, marker := range []string{hole, digits, someName} {
		text = strings.ReplaceAll(text, marker, "…")
	}
	return strconv.Quote(text)
}

// hasWord reports whether word is in a list that is separated by spaces.
func hasWord(list, word string) bool {
	if word == "" || strings.IndexByte(word, ' ') >= 0 {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
}

// containsAny reports whether text holds one of the words of a list.
func containsAny(text, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
