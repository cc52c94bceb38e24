package workspace

import (
	"cmp"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/risk"
)

// ignores decides which changes git would ignore, without running git.
//
// What was there at the start is judged by the rules of the start, so a run
// cannot fold its edits away by editing .gitignore.
type ignores struct {
	diff   *Diff
	tree   *tree
	files  *reader
	scopes map[scopeKey]*scope
}

type scopeKey struct {
	when era
	dir  string
}

// A scope is what applies in one folder.
type scope struct {
	above *scope // nil at the top of a repository
	dir   string
	rules gitfile.Rules
	// ignoredAt is the highest ignored folder at or above this one, if any.
	ignoredAt string
	// rebuildableAt is the same for the folders that a tool can make again.
	rebuildableAt string
}

func newIgnores(d *Diff, t *tree, files *reader) *ignores {
	return &ignores{d, t, files, map[scopeKey]*scope{}}
}

// top returns the highest ignored name at or above a change, if there is one,
// and whether a tool can make what is there again.
func (i *ignores) top(c *Change) (top string, rebuildable bool) {
	if _, isGit := i.tree.gitName(c.name); isGit || i.tree.Role == roleExtra || i.diff.checkoutOf(c).tracks(c.name) {
		return "", false
	}
	when := atStart
	if c.Kind == Added {
		when = inCopy
	}
	s := i.scope(when, parent(c.name))
	if c.IsFolder() {
		s = i.scope(when, c.name)
	}
	if top = s.ignoredAt; top == "" && !c.IsFolder() && s.ignores(c.name, false) {
		top = c.name
	}
	if i.tree.Role == roleOutside { // where few folders have rules
		top = cmp.Or(top, s.rebuildableAt)
	}
	return top, top != "" && (s.rebuildableAt != "" || risk.RebuildableFile(c.name))
}

// ignores asks the nearest rules first, as git does.
func (s *scope) ignores(name string, isFolder bool) bool {
	for ; s != nil; s = s.above {
		rest, _ := below(s.dir, name)
		if ignored, decided := s.rules.Match(rest, isFolder); decided {
			return ignored
		}
	}
	return false
}

func (i *ignores) scope(when era, dir string) *scope {
	if s := i.scopes[scopeKey{when, dir}]; s != nil {
		return s
	}
	s := &scope{dir: dir}
	i.scopes[scopeKey{when, dir}] = s
	// An added worktree is work wherever it lies.
	if k := i.diff.workTrees[place{i.tree.index, dir, true}]; dir != "" && (k == nil || k.outer == nil) {
		s.above = i.scope(when, parent(dir))
		s.ignoredAt, s.rebuildableAt = s.above.ignoredAt, s.above.rebuildableAt
		if s.ignoredAt == "" && s.above.ignores(dir, true) {
			s.ignoredAt = dir
		}
		if s.rebuildableAt == "" && (s.ignoredAt != "" || i.tree.Role == roleOutside ||
			i.files.shape(i.tree, when, join(dir, ".gitignore")) != absent) &&
			risk.RebuildableFolder(dir, func(name string) bool { return i.files.shape(i.tree, when, name) != absent }) {
			s.rebuildableAt = dir
		}
		if s.ignoredAt != "" {
			return s
		}
	}
	if repo, ok := i.diff.workspace.repositoryAt(i.files, when, i.tree, dir); ok {
		s.above = nil
		s.rules = gitfile.ParseIgnore(repo.read(i.files, when, filepath.Join(repo.common, "info/exclude")))
	}
	s.rules = append(s.rules, gitfile.ParseIgnore(i.files.read(i.tree, when, join(dir, ".gitignore")))...)
	return s
}
