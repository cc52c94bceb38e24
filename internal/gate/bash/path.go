package bash

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// complete fills in what a caller left open.
func (p Place) complete() Place {
	p.Home = path.Clean(cmp.Or(p.Home, "/home/user"))
	p.Project = path.Clean(cmp.Or(p.Project, p.Dir, p.Home+"/project"))
	p.Dir = path.Clean(cmp.Or(p.Dir, p.Project))
	return p
}

// resolve returns the absolute path that v names from a folder, through the
// links that the script has made. A path that starts in a hole stays relative.
func (c *checker) resolve(dir string, v value) string {
	name := v.text
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		name = c.place.Home + name[1:] // many programs expand it themselves
	case strings.HasPrefix(name, hole) || len(name) > maxPath:
		return hole + path.Clean("/"+name[max(1, len(name)-maxPath):])
	case !strings.HasPrefix(name, "/"):
		name = dir + "/" + name
	}
	if strings.HasPrefix(name, hole) {
		return hole + path.Clean("/"+name[1:])
	}
	if !v.glob && len(c.files) == 0 && !strings.Contains(name, "proc/") {
		return path.Clean(name)
	}
	resolved := "/"
	parts := strings.Split(name, "/")
	c.spend(len(parts) * len(name) / (16 * bytesPerStep))
	for i, part := range parts {
		// Before Bash 5.2, .* matches the parent folder.
		if v.glob && i < len(parts)-1 && strings.HasPrefix(part, ".") && matchPart(part, "..", true) {
			part = ".."
		}
		resolved = path.Join(resolved, part)
		if f := c.files[resolved]; f != nil && f.link != "" {
			resolved = f.link
		} else if part == "root" && matchPath(resolved, "/proc/*/root", false) {
			resolved = "/"
		} else if part == "cwd" && matchPath(resolved, "/proc/*/cwd", false) {
			resolved = dir
		}
	}
	return resolved
}

// matchPart reports whether one part of a path could be the named one. A star
// in name stands for any text.
func matchPart(part, name string, glob bool) bool {
	if part == name || name == "*" {
		return true
	}
	if before, after, wild := strings.Cut(name, "*"); wild {
		if strings.HasPrefix(part, before) && strings.HasSuffix(part[len(before):], after) {
			return true
		}
		name = before + after
	}
	if !glob || !strings.ContainsAny(part, wildcards) || name[0] == '.' && part[0] != '.' {
		return false
	}
	if strings.Contains(part, "[") {
		// Bash knows more kinds of bracket than package path, so each is any letter.
		open, shut := strings.IndexByte(part, '['), strings.LastIndexByte(part, ']')
		if open < shut && strings.Contains(part[open+1:shut], "[") {
			part = part[:open] + "*" + part[shut+1:]
		}
		part = strings.ReplaceAll(part, "[!", "[^")
	}
	matched, err := path.Match(part, name)
	return matched || err != nil
}

// matchPath reports whether name could be the pattern's path or lie below it.
func matchPath(name, pattern string, glob bool) bool {
	for pattern != "" {
		var part, wanted string
		if name == "" {
			return false
		}
		part, name, _ = strings.Cut(name, "/")
		wanted, pattern, _ = strings.Cut(pattern, "/")
		if part != wanted && (part == "" || wanted == "" || !matchPart(part, wanted, glob)) {
			return false
		}
	}
	return true
}

// access judges what a command does to a path, and returns what reading it gives.
func (c *checker) access(v value, how role) value {
	content := unknownText(local)
	if v.text == "" || !c.spend(1) {
		return content
	}
	if isStdin(v) {
		c.consume(c.stdin)
	}
	for _, dir := range c.state.dirs {
		spot := c.locate(c.resolve(dir.path, v), v)
		relative := v.text[0] != '/'
		finding := c.judge(spot, how)
		if finding.rule == "" && (v.hasHole() || strings.Contains(spot.path, hole) ||
			v.names && strings.Contains(v.text, "\n")) && how != look {
			finding = unknownFinding("dynamic", "is not known before the script runs; write the path out")
		}
		switch {
		case finding.harmful && (!dir.doubtful || !relative):
			c.harmful(finding.rule, "%s %s", quote(v.text), finding.message)
		case finding.rule != "" && dir.doubtful && relative:
			c.unknown(finding.rule, "if an earlier step fails, %s %s; join the steps with &&", quote(v.text),
				finding.message)
		case finding.rule != "":
			c.unknown(finding.rule, "%s %s", quote(v.text), finding.message)
		}
		for _, name := range c.reopened(spot.path) {
			content.taint |= c.access(known(name), how).taint
		}
		content = c.contentAt(spot, content)
		if !relative {
			break
		}
	}
	if how.changes() && how != remove && how != wipe && strings.HasPrefix(path.Base(v.text), "-") {
		c.unknown("path",
			"a file named %s would be taken for a flag when a wildcard matches it; choose another name", quote(v.text))
	}
	return content
}

// loosePath judges an argument that may or may not be a path.
func (c *checker) loosePath(v value) taint {
	_, after, assigns := strings.Cut(v.text, "=")
	if assigns {
		v.text = after
	}
	if assigns && strings.HasPrefix(after, "-") { // flags that are handed on, as in addopts=--basetemp=PATH
		var t taint
		for word := range strings.FieldsSeq(after) {
			if c.spend(1) {
				t |= c.loosePath(v.with(word[strings.LastIndexByte(word, '=')+1:]))
			}
		}
		return t
	}
	if name, ok := strings.CutPrefix(v.text, "file://"); ok {
		v.text = strings.TrimPrefix(name, "localhost")
	}
	if v.text == "" || strings.ContainsAny(v.text, " \n") && !strings.ContainsAny(v.text[:1], "/~.") {
		return 0
	}
	return c.access(v, inside).taint
}

// inProject reports whether a path belongs to the project. A script that is
// started in / or in one of the system's own folders has none.
func (c *checker) inProject(name string) bool {
	project := c.place.Project
	return fspath.Within(name, project) && project != "/" && !hasWord(systemFolders+" /home /Users", project)
}

// granted reports whether one of the rules' folders holds a path.
func (c *checker) granted(folders []string, s spot) bool {
	return slices.ContainsFunc(folders, func(dir string) bool {
		if strings.HasPrefix(dir, "~") {
			dir = c.place.Home + dir[1:]
		}
		if dir = path.Clean(dir); !fspath.Within(s.path, dir) {
			return false
		}
		// A project or a home that lies in /tmp does not open its neighbours.
		for _, own := range []string{c.place.Project, c.place.Home} {
			if rest, ok := strings.CutPrefix(own, dir+"/"); ok && dir == "/tmp" {
				top, _, _ := strings.Cut(rest, "/")
				if s.climbs || fspath.Within(s.path, dir+"/"+top) {
					return false
				}
			}
		}
		return true
	})
}
