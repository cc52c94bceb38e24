package bash

import (
	"slices"
	"strings"
)

// patch judges patch, and apply_patch, which is how Codex edits files.
func (c *checker) patch(in invocation) value {
	if in.name == "apply_patch" {
		if len(in.args) > 0 {
			in.stdin = in.args[0]
		}
		if in.stdin.hasHole() {
			c.unknown("dynamic", "the patch is not known before the script runs; give it in a quoted here-document")
		}
		for _, name := range PatchedFiles(in.stdin.text) {
			for _, dir := range c.state.dirs {
				if v := known(name); !dir.doubtful && v.exact() && dir.path != hole {
					c.fileTool(FileUse{Path: c.resolve(dir.path, v), Writes: true})
				}
			}
		}
		c.patched(in.stdin)
		return in.output(0)
	}
	args, _ := c.arguments(in)
	sources := args.values("-i --input")
	if len(args.operands) > 0 {
		c.edited(args.operands[0])
		sources = append(sources, args.operands[1:]...)
	}
	diff := c.readInputs(in, sources)
	return c.inSubshell(func() value {
		for _, dir := range args.values("-d") {
			c.enter(dir)
		}
		if c.access(known("."), amend); !args.has("--dry-run") {
			c.patched(diff)
		}
		return in.output(0)
	})
}

// patchHeaders start the lines of a patch that name a file.
var patchHeaders = []string{
	"diff --git ", "rename to ", "copy to ", "Index: ",
	"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ",
}

// patched judges the files that a patch names, as far as its text is known.
func (c *checker) patched(diff value) {
	if diff.taint&decoded != 0 {
		c.unknown("dynamic", "the patch is encoded, which hides the files that it changes; write it out as plain text")
	}
	c.spend(len(diff.text) / bytesPerStep)
	for _, name := range PatchedFiles(diff.text) {
		c.access(known(name), amend)
	}
	for line := range strings.Lines(diff.text) {
		if line = patchLine(line); strings.HasPrefix(line, "new ") && strings.HasSuffix(line, "mode 120000") {
			c.unknown("path", "the patch makes a link, which may point anywhere; make it with ln -s")
		}
	}
}

// patchLine trims a line, whose carriage return may have been replaced.
func patchLine(line string) string { return strings.TrimSpace(strings.TrimSuffix(line, standIn+"\n")) }

// PatchedFiles returns the files that a diff, or a patch in Codex's form, names.
func PatchedFiles(patch string) []string {
	var names []string
	previous := ""
	for line := range strings.Lines(patch) {
		line = patchLine(line)
		// A removed line may look like one header, but hardly like a pair.
		if hasWord("---+++ ***---", previous[:min(len(previous), 3)]+line[:min(len(line), 3)]) {
			names = append(names, patchedName(previous[3:]), patchedName(line[3:]))
		}
		for _, header := range patchHeaders {
			if name, found := strings.CutPrefix(line, header); found && header[0] == '*' {
				names = append(names, strings.TrimSpace(name)) // Codex takes the rest of the line as it is
			} else if found {
				names = append(names, patchedName(name[strings.LastIndex(name, " b/")+1:]))
			}
		}
		previous = line
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func patchedName(name string) string {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
	if quoted, found := strings.CutPrefix(name, `"`); found {
		name = unescape(strings.TrimSuffix(quoted, `"`))
	}
	if strings.HasPrefix(name, "-") {
		return ""
	}
	return name
}
