package workspace

import (
	_ "embed"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// Refs with a meaning of their own. indexRef is Airlock's name for what is
// staged, as a commit.
const (
	headRef     = "HEAD"
	indexRef    = "INDEX"
	stashRef    = "refs/stash"
	branchSpace = "refs/heads/"
	tagSpace    = "refs/tags/"
	remoteSpace = "refs/remotes/"
)

// gitFunctions is the shell code with which git is asked about a repository.
// [parseReport] reads what it prints.
//
//go:embed report.sh
var gitFunctions string

// A report is what git says of one work tree and its repository. One from a
// copy is hostile: it decides what is listed, and all that comes home on its
// word is checked there.
type report struct {
	// Refs gives the object of each ref, by its full name.
	Refs map[rawPath]string
	// Head is the ref that is checked out, or headRef. Tip is its commit, if it has one.
	Head rawPath
	Tip  string
	// Stash is oldest first.
	Stash []commit
	// Commits holds those that the project did not have.
	Commits map[string]*commit
	// Staged lists what the index has beyond Tip, and Index is a commit of it.
	Staged []rawEdit
	Index  string
	// Tracked names the files that the index has and the start's commit had not.
	Tracked []rawPath
	// Dirty names the files and folders of an added worktree that are in no commit.
	Dirty []rawPath
	// Sparse names the files that a sparse checkout keeps out of the work tree.
	Sparse []rawPath
}

type commit struct {
	ID, Subject string
	Parents     []string
	Edits       []rawEdit
}

// A rawEdit is a line of git's raw diff format.
type rawEdit rawPath

// MarshalText keeps the bytes of the path.
func (e rawEdit) MarshalText() ([]byte, error) { return rawPath(e).MarshalText() }

// UnmarshalText reads what [rawEdit.MarshalText] writes.
func (e *rawEdit) UnmarshalText(text []byte) error { return (*rawPath)(e).UnmarshalText(text) }

// A treeEdit is the version that a commit gives a path. The mode of a file that is absent is empty.
type treeEdit struct {
	name, mode, id string
	oldMode, oldID string
}

const gitlinkMode, linkMode, executableMode = "160000", "120000", "100755"

// parse reads ":MODE… ID… STATUS<tab>PATH", which has one colon for each parent.
func (e rawEdit) parse() (treeEdit, bool) {
	facts, name, _ := strings.Cut(string(e), "\t")
	fields := strings.Fields(strings.TrimLeft(facts, ":"))
	versions := len(fields) / 2
	if name = gitfile.Unquote(name); versions < 2 || !filepath.IsLocal(name) ||
		!gitfile.IsObjectName(fields[2*versions-1]) {
		return treeEdit{}, false
	}
	mode := func(text string) string { return strings.TrimLeft(text, "0") }
	return treeEdit{name, mode(fields[versions-1]), fields[2*versions-1], mode(fields[0]), fields[versions]}, true
}

// before returns the version that the first parent has.
func (e treeEdit) before() treeEdit { return treeEdit{name: e.name, mode: e.oldMode, id: e.oldID} }

// edits yields the lines that can be parsed.
func edits(lines []rawEdit) iter.Seq[treeEdit] {
	return func(yield func(treeEdit) bool) {
		for _, line := range lines {
			if e, ok := line.parse(); ok && !yield(e) {
				return
			}
		}
	}
}

// parseReport leaves out what git would not have printed.
func parseReport(text string) *report {
	r := &report{Refs: map[rawPath]string{}, Head: headRef, Commits: map[string]*commit{}}
	last := new(commit)
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		word, rest, _ := strings.Cut(line, " ")
		id, more, _ := strings.Cut(rest, " ")
		switch name := rawPath(gitfile.Unquote(rest)); {
		case strings.HasPrefix(word, ":"):
			last.Edits = append(last.Edits, rawEdit(line))
		case word == "subject":
			last.Subject = rest
		case word == "staged":
			r.Staged = append(r.Staged, rawEdit(rest))
		case word == "tracked":
			r.Tracked = append(r.Tracked, name)
		case word == "sparse":
			r.Sparse = append(r.Sparse, name)
		case word == "dirty":
			r.Dirty = append(r.Dirty, name)
		case word == "head" && gitfile.IsRefName(rest):
			r.Head = rawPath(rest)
		case !gitfile.IsObjectName(id):
		case word == "ref":
			if ref, target, _ := strings.Cut(more, " "); target == "" && gitfile.IsRefName(ref) {
				r.Refs[rawPath(ref)] = id
			}
		case word == "tip":
			r.Tip = id
		case word == "index":
			r.Index = id
		case word == "stash":
			r.Stash = append(r.Stash, commit{ID: id, Subject: more})
		case word == "commit":
			last = &commit{ID: id, Parents: strings.Fields(more)}
			r.Commits[id] = last
		}
	}
	slices.Reverse(r.Stash)
	return r
}

// tips returns every object that the report names as the end of some history.
func (r *report) tips() []string {
	tips := append(slices.Collect(maps.Values(r.Refs)), r.Tip)
	for _, entry := range r.Stash {
		tips = append(tips, entry.ID)
	}
	slices.Sort(tips)
	return slices.DeleteFunc(slices.Compact(tips), func(id string) bool { return id == "" })
}

// history returns the new commits that some tips lead to, newest first.
func (r *report) history(tips ...string) []*commit {
	var found []*commit
	for seen := map[string]bool{}; len(tips) > 0; tips = tips[1:] {
		if c := r.Commits[tips[0]]; c != nil && !seen[c.ID] {
			seen[c.ID], found, tips = true, append(found, c), append(tips, c.Parents...)
		}
	}
	return found
}

// revisions returns the input for git rev-list --stdin that asks for what some
// tips have beyond others.
func revisions(wanted, known []string) []byte {
	var list []byte
	for _, id := range wanted {
		list = fmt.Appendln(list, id)
	}
	for _, id := range known {
		list = fmt.Appendln(list, "^"+id)
	}
	return list
}
