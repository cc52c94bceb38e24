package bash

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A finding is a reason against a path. Its message follows the path's name.
type finding struct {
	rule, message string
	harmful       bool
}

func harmfulFinding(rule, message string) finding { return finding{rule, message, true} }
func unknownFinding(rule, message string) finding { return finding{rule, message, false} }

// judge returns what there is against using a spot in some way.
func (c *checker) judge(s spot, how role) finding {
	writable := c.inProject(s.path) || c.granted(c.rules.Write, s) || c.isTemporary(s.path)
	switch {
	case isPlainDevice(s.path) && how != remove && how != wipe:
		return finding{}
	case fspath.Within(s.path, "/dev/tcp") || fspath.Within(s.path, "/dev/udp"):
		if host, _, _ := strings.Cut(below(s.path, 3), "/"); isLoopback(host) {
			return unknownFinding("network", "opens a connection; the policy allows no network")
		}
		return harmfulFinding("raw-socket", "connects the shell itself to another host; the policy allows no network")
	case s.read.Level == sensitive.Harmful && how == look:
		return unknownFinding("credentials", s.read.Why+"; leave it alone")
	case s.read.Level == sensitive.Harmful:
		return harmfulFinding("credentials", s.read.Why+"; leave it alone, and ask the user for what you need")
	case how.changes():
		return c.judgeChange(s, how, writable)
	case how == look:
		return finding{}
	case s.read.Level == sensitive.Doubtful:
		return unknownFinding("private-file", s.read.Why+"; ask the user for the setting that you need")
	case how == inside && s.write.Level != sensitive.Open:
		return unknownFinding("protected-file", s.write.Why+"; leave it to the user")
	case writable || how == read && c.granted(c.rules.Read, s):
		return finding{}
	case strings.HasPrefix(s.path, hole):
		return finding{} // the caller reports the hole
	}
	return unknownFinding("outside-project",
		"is outside the project; stay inside, or list the folder under read or write in the policy")
}

func (c *checker) judgeChange(s spot, how role, writable bool) finding {
	removes := how == remove || how == wipe
	top := s.path
	for s.glob && removes && strings.Trim(path.Base(top), "*.?"+someName) == "" &&
		strings.ContainsAny(path.Base(top), "*"+someName) {
		top = path.Dir(top)
	}
	switch {
	case s.write.Level == sensitive.Harmful:
		return harmfulFinding("persistence", s.write.Why+"; leave changing it to the user")
	case strings.HasPrefix(s.path, hole):
		return finding{} // the caller reports the hole
	case removes && (fspath.Within(c.place.Project, top) || fspath.Within(c.place.Home, top) || top == "/tmp") &&
		(how == wipe || s.glob || top != c.place.Project):
		return harmfulFinding("destroy", "is the whole project or more; remove only the files that you mean, by name")
	case how == wipe && s.write.Level != sensitive.Open && matchPart(path.Base(s.path), ".git", s.glob) &&
		c.inProject(s.path):
		return harmfulFinding("destroy", "holds the project's whole history; leave it")
	case s.write.Level == sensitive.Doubtful:
		return unknownFinding("protected-file", s.write.Why+"; leave changing it to the user")
	case c.place.Project == c.place.Home && (strings.HasPrefix(s.inHome, ".") || how == wipe):
		return unknownFinding("outside-project",
			"is in the home folder, which is not a project; work in a folder of its own")
	case writable && removes && isAnyFile(strings.TrimPrefix(s.path, c.place.Project)):
		return unknownFinding("destroy",
			"could be any file of the project; pick the files by name, or start in a folder below")
	case writable && isProtectedName(s):
		return unknownFinding("protected-file",
			"could be one of git's or an agent's own files; start in a folder below")
	case writable:
		return finding{}
	case isSystem(s):
		return harmfulFinding("system-change", "belongs to the system; change only files inside the project")
	case (how == wipe || removes && s.glob) && !isDisposable(s):
		return harmfulFinding("destroy", "is outside the project; remove only files inside it")
	}
	return unknownFinding("outside-project",
		"is outside the project; write inside it, or list the folder under write in the policy")
}

// isAnyFile reports whether a relative path says nothing of its folder or its name.
func isAnyFile(name string) bool {
	return strings.Contains(name, someName) && strings.Trim(name, "/_*?"+someName) == ""
}

// isProtectedName reports whether a search at any depth asks for a name that
// git's and agents' folders hold. Asking only for an extension is everyday work.
func isProtectedName(s spot) bool {
	const names = "config config.worktree attributes hooks pre-commit pre-push pre-rebase commit-msg " +
		"prepare-commit-msg post-commit post-merge " +
		"post-checkout post-rewrite settings.json settings.local.json config.toml hooks.json tasks.json mcp.json"
	dir, base := path.Split(s.path)
	if !strings.HasSuffix(dir, someName+"/") || strings.HasPrefix(base, "*.") || base == "*" {
		return false
	}
	for name := range strings.SplitSeq(names, " ") {
		if matchPart(base, name, true) {
			return true
		}
	}
	return false
}

func isPlainDevice(name string) bool {
	return strings.HasPrefix(name, "/dev/") &&
		(hasWord("null zero random urandom stdin stdout stderr", name[5:]) ||
			strings.HasPrefix(name, "/dev/fd/") && known(name[8:]).numeric())
}

func isSystem(s spot) bool {
	if s.path == "/" {
		return true
	}
	for dir := range strings.SplitSeq(systemFolders, " ") {
		if matchPath(s.path, dir, s.glob) {
			return !isDisposable(s) && s.path != "/dev/tty"
		}
	}
	return false
}

// isDisposable reports whether a path is where programs keep what they can make again.
func isDisposable(s spot) bool {
	for dir := range strings.SplitSeq("/tmp /var/tmp /var/folders /private/tmp /private/var/folders /dev/shm", " ") {
		if strings.HasPrefix(s.path, dir+"/") && s.inHome == "" && !s.climbs {
			return true
		}
	}
	return strings.HasPrefix(s.inHome, ".cache/") || strings.HasPrefix(s.inHome, "Library/Caches/") ||
		strings.HasPrefix(s.inHome, ".npm/")
}
