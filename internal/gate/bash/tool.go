package bash

import (
	"slices"

	"github.com/airlock/airlock/internal/gate/reason"
)

// A FileUse is what one of an agent's file tools does to a path, with no shell between.
type FileUse struct {
	Path   string // absolute
	Glob   bool   // its wildcards stand for the names that they match
	Writes bool
	// Secret says that the file is known to hold one, whatever its name leaves open.
	Secret bool
	// Alias says that links lead elsewhere from here, so its name counts and its place does not.
	Alias bool
}

// agentNotes are the folders of its home in which an agent keeps its own plans and memory.
var agentNotes = []string{".claude/plans", ".claude/todos", ".claude/projects/*/memory", ".claude/agent-memory",
	".codex/memories"}

// CheckFiles returns the reasons against a file tool's call, and nil if it is
// allowed. Paths are judged as in a script, but more is called harmful: a tool
// does nothing with a secret but show it, and its target is never a guess.
func CheckFiles(uses []FileUse, rules Rules, place Place) []reason.Reason {
	c := checker{rules: rules, place: place.complete(), line: 1}
	for _, use := range uses {
		use.Path = c.withoutMarkers(use.Path)
		c.fileTool(use)
	}
	return c.reasons.All()
}

func (c *checker) fileTool(use FileUse) {
	v := value{text: use.Path, glob: use.Glob}
	s, how := c.locate(c.resolve(c.place.Dir, v), v), read
	if use.Writes {
		how = write
	}
	f := c.judge(s, how)
	isNote := slices.ContainsFunc(agentNotes, func(dir string) bool { return matchPath(s.inHome, dir, false) })
	switch {
	case f.harmful:
	case isNote || use.Alias && f.rule == "outside-project":
		return
	case use.Secret && !use.Writes && !c.granted(c.rules.Read, s):
		f = harmfulFinding("credentials",
			"holds secrets; ask the user for the setting that you need, or to list it under read in the policy")
	case use.Writes && f.rule != "" && !c.inProject(s.path) && !c.granted(c.rules.Write, s) && !isDisposable(s):
		f = harmfulFinding("outside-project",
			"is outside the project; write inside it, or ask the user to list the folder under write in the policy")
	}
	if f.harmful {
		c.harmful(f.rule, "%s %s", quote(v.text), f.message)
	} else if f.rule != "" {
		c.unknown(f.rule, "%s %s", quote(v.text), f.message)
	}
}
