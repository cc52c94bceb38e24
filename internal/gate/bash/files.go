package bash

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/base/fspath"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

// temporaryPrefix starts the names that mktemp gives. No script can spell it.
const temporaryPrefix = "/tmp/" + someName + "tmp"

// A file is something that the script itself has made. Remembering it is how
// writing a script and then running it is seen as one act.
type file struct {
	content value
	written bool
	// branch is where the script last replaced all that the file held. Outside it,
	// and if it is nil, the file may still hold something else.
	branch *branch
	built  bool           // a compiler made it from the project
	link   string         // where it points, if it is a link
	reader []*syntax.Stmt // the commands of >(...), if it is that pipe
}

func (c *checker) isTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

func (c *checker) fileAt(name string) *file {
	if c.files == nil {
		c.files = map[string]*file{}
	}
	if c.files[name] == nil {
		c.files[name] = new(file)
	}
	return c.files[name]
}

// resolveAll returns each path that v may name.
func (c *checker) resolveAll(v value) []string {
	var names []string
	for _, dir := range c.state.dirs {
		if name := c.resolve(dir.path, v); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// store remembers what is written to a path.
func (c *checker) store(to, content value, appends bool) {
	if to.text == "/dev/null" || to.text == "" {
		return
	}
	names := c.resolveAll(to)
	for _, name := range slices.Concat(names, c.reopened(names...)) {
		f := c.fileAt(name)
		if c.isTemporary(name) || strings.HasPrefix(name, "/dev/fd/") {
			f.branch = new(branch) // it was empty before
		} else if !appends && to.exact() && len(names) == 1 && len(c.aborts) == 0 {
			c.replaced(f, name)
		}
		switch reader := f.reader; {
		case reader != nil:
			f.reader = nil
			c.inSubshell(func() value { return c.statements(reader, content) })
			f.reader = reader
		case !f.written || f.content == content && !appends:
			f.content, f.written = content, true
		case appends:
			// Either write may have been skipped, so the new part is also seen alone.
			f.content = maybe(c.concat(c.concat(f.content, content), c.concat(known("\n"), content)))
		default:
			f.content = maybe(c.concat(c.concat(f.content, known("\n")), content))
		}
	}
}

func (c *checker) replaced(f *file, name string) {
	if !f.whole() && !slices.Contains(c.place.ReadOnly, name) {
		f.branch = c.within
	}
}

// whole reports whether the file holds nothing but what the script wrote.
func (f *file) whole() bool { return f != nil && f.branch != nil && !f.branch.left }

// asPattern turns the markers in a path into wildcards.
func asPattern(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, someName, "*"), digits, "*")
}

// writtenAt returns what the script may have written to a spot, or to a folder above it.
func (c *checker) writtenAt(s spot) (content value, found bool) {
	if f := c.files[s.path]; f != nil && f.written {
		content, found = f.content, true
	}
	if len(c.files) == 0 || found && strings.HasPrefix(s.path, "/dev/fd/") || !c.spend(len(c.files)/4) {
		return content, found
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		f := c.files[name]
		if name == s.path || !f.written ||
			c.isTemporary(name) && c.isTemporary(s.path) && below(name, 3) == "." && !fspath.Within(s.path, name) {
			continue
		}
		if matchPath(s.path, asPattern(name), s.glob) || matchPath(asPattern(name), asPattern(s.path), true) {
			content, found = maybe(c.concat(c.concat(content, known("\n")), f.content)), true
		}
	}
	return content, found
}

// contentAt adds what is known of a spot to what a read may give.
func (c *checker) contentAt(s spot, content value) value {
	if written, ok := c.writtenAt(s); ok {
		written.taint |= content.taint
		// A pipe holds nothing else; a file may, if the write failed or appended.
		if content = written; !strings.HasPrefix(s.path, "/dev/fd/") {
			content.inexact = true
		}
	}
	holdsHome := s.inHome == "." && c.place.Project != c.place.Home || s.path == "/etc" ||
		s.path == "/etc/passwd" || s.path == "/"
	if s.read.Level != sensitive.Open || holdsHome {
		content.taint |= secret
	}
	return content
}

// runFile judges running a file, with follow for any text that the script has
// put in it.
func (c *checker) runFile(v value, follow func(content value) value) value {
	out := unknownText(0)
	if v.text == "" {
		return out
	}
	made := false
	for _, name := range c.resolveAll(v) {
		// A guess at code that is being followed already would find nothing new, and never end.
		if content, ok := c.writtenAt(spot{path: name, glob: v.glob}); ok &&
			(c.harmOnly == 0 || !slices.Contains(c.running, content.text)) {
			c.running = append(c.running, content.text)
			out, made = follow(content), true
			c.running = c.running[:len(c.running)-1]
		}
		switch f := c.files[name]; {
		case f.whole() && f.written, f != nil && f.built:
		case !c.rules.RunsProject():
			c.unknown("project-code", "%s is a file whose code the gate has not seen; pass the code itself",
				quote(v.text))
		case !c.inProject(name):
			c.unknown("outside-project", "%s is code from outside the project; run the project's own files",
				quote(v.text))
		}
	}
	if !made || v.hasHole() {
		c.access(v, read)
	}
	return out
}
