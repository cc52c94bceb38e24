package bash

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

const systemFolders = "/bin /boot /dev /etc /lib /lib32 /lib64 /proc /run /sbin /sys /usr /var /System " +
	"/Library /private"

// A spot is a resolved path, with what is special about it.
type spot struct {
	path   string
	glob   bool
	climbs bool   // it was reached through ".."
	inHome string // the path below a home folder, "." for the home itself
	// read and write say what speaks against reading it and changing it.
	read, write sensitive.Concern
}

func (c *checker) locate(name string, v value) spot {
	s := spot{path: name, glob: v.glob, climbs: strings.Contains(v.text, "..") || v.text[0] != '/'}
	switch {
	case fspath.Within(name, c.place.Home) && c.place.Home != "/":
		s.inHome = path.Clean("./" + name[len(c.place.Home):])
	case matchPath(name, "/root", v.glob) && !c.inProject(name):
		s.inHome = below(name, 2)
	case (matchPath(name, "/home/*", v.glob) || matchPath(name, "/Users/*", v.glob)) && !c.inProject(name):
		s.inHome = below(name, 3)
	case strings.HasPrefix(name, hole+"/."):
		s.inHome = name[2:]
	}
	// What find reports may lie at any depth.
	at := sensitive.Location{Path: name, InHome: strings.TrimPrefix(s.inHome, someName+"/")}
	if c.inProject(name) {
		at.Path = inWorktree(strings.TrimPrefix(name[len(c.place.Project):], "/"))
	}
	if strings.Contains(name, agentWorktrees) && c.inProject(name) {
		at.InHome = ""
	}
	at.Workspace = c.inProject(name) || c.isTemporary(name) || fspath.Within(name, "/tmp") && s.inHome == ""
	if v.glob {
		at.Glob = func(part, wanted string) bool { return matchPart(part, wanted, true) }
	}
	s.read, s.write = at.Concerns()
	return s
}

// below drops the first parts of a path.
func below(name string, parts int) string {
	if split := strings.SplitN(name, "/", parts+1); len(split) > parts {
		return split[parts]
	}
	return "."
}
