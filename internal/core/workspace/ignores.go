package workspace

import (
	"io"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// ignores decides which changes git would ignore, without running git.
//
// What was there at the start is judged by the rules of the start, so a run
// cannot fold its edits away by editing .gitignore.
type ignores struct {
	workspace *Workspace
	tree      *tree
	files     *reader
	scopes    map[scopeKey]*scope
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
	// tracked returns the files in the repository's index.
	tracked func(name string) bool
}

func newIgnores(w *Workspace, t *tree, files *reader) *ignores {
	return &ignores{w, t, files, map[scopeKey]*scope{}}
}

// top returns the highest ignored name at or above a change, if there is one.
func (i *ignores) top(c *Change) (string, bool) {
	if _, isGit := i.tree.gitName(c.name); isGit || i.tree.Role != roleProject {
		return "", false
	}
	when := atStart
	if c.Kind == Added {
		when = inCopy
	}
	s := i.scope(when, parent(c.name))
	top := s.ignoredAt
	if top == "" && s.ignores(c.name, c.IsFolder()) {
		top = c.name
	}
	return top, top != "" && !s.tracked(c.name)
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
	s := &scope{dir: dir, tracked: func(string) bool { return false }}
	i.scopes[scopeKey{when, dir}] = s
	if dir != "" {
		s.above = i.scope(when, parent(dir))
		s.tracked, s.ignoredAt = s.above.tracked, s.above.ignoredAt
		if s.ignoredAt == "" && s.above.ignores(dir, true) {
			s.ignoredAt = dir
		}
		if s.ignoredAt != "" {
			return s
		}
	}
	if repo, ok := i.workspace.repositoryAt(i.files, when, dir); ok {
		s.above = nil
		s.rules = gitfile.ParseIgnore(repo.read(i.files, when, filepath.Join(repo.common, "info/exclude")))
		s.tracked = i.tracker(repo, when)
	}
	s.rules = append(s.rules, gitfile.ParseIgnore(i.files.read(i.tree, when, join(dir, ".gitignore")))...)
	return s
}

// tracker reads a repository's index when it is first asked.
func (i *ignores) tracker(repo repository, when era) func(string) bool {
	var index gitfile.Index
	return func(name string) bool {
		if index == nil {
			index = gitfile.Index{}
			if t, indexName, ok := i.workspace.locate(filepath.Join(repo.gitDir, "index")); ok {
				hashSize := repo.hashSize(i.files)
				i.files.stream(t, when, indexName, func(r io.Reader) { index = gitfile.ReadIndex(r, hashSize) })
			}
		}
		rest, _ := below(repo.name, name)
		return index.Has(rest)
	}
}
