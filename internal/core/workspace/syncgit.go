package workspace

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// An Exec runs a command in the sandbox that has the copies.
type Exec func(sandbox.Command) (sandbox.Result, error)

// syncScript brings the user's commits into a copy.
//
//go:embed sync.sh
var syncScript string

// A syncedRepository is one in which the user has moved refs since the start.
type syncedRepository struct {
	*checkout
	// tree has the git folder, and refs is a delta of its start with the user's refs.
	tree *tree
	refs *node
	now  *report
	args []string
}

// refFiles are the entries of a git folder that [repository.askStart] reads.
var refFiles = []string{"HEAD", "refs", "packed-refs", "reftable", "shallow", "index"}

// planGit works out what has to happen to each repository, unless only files are wanted.
// It fails if the user is on a branch that has nothing to do with the run's.
func (s *syncer) planGit(wanted bool) (repos []*syncedRepository, err error) {
	files := s.workspace.newReader()
	defer files.close()
	if !wanted {
		return nil, nil
	}
	if s.diff.unlisted != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot list the run's commits: %w", s.diff.unlisted),
			"sync single files with --file")
	}
	if s.diff.memo == nil { // the run has changed nothing
		s.diff.findCheckouts(nil, files)
		s.diff.memo = &memo{Answers: map[string]json.RawMessage{}}
	}
	for _, k := range s.diff.checkouts {
		r := &syncedRepository{checkout: k}
		if k.outer != nil || !exists(k.repo.gitDir) || k.askStart(s.ctx, s.diff.memo, files) != nil {
			continue
		}
		if err := s.readRefs(r, files); err != nil {
			return nil, err
		}
		if r.now != nil && (r.now.Head != k.start.Head || r.now.Tip != k.start.Tip ||
			!maps.Equal(r.now.Refs, k.start.Refs)) {
			if verb, _ := k.repo.unfinished(files, inCopy); verb != "" {
				return nil, hint.Wrap(fmt.Errorf("in %q, the run is in the middle of a git %s", k.repo.work(), verb),
					"let that end and sync again, or sync single files with --file")
			}
			if err := s.planRefs(r); err != nil {
				return nil, err
			}
			repos = append(repos, r)
		}
	}
	return repos, nil
}

// readRefs stores the user's refs and index, and asks git about just those.
func (s *syncer) readRefs(r *syncedRepository, files *reader) error {
	t, _, _ := s.workspace.locate(r.repo.common)
	var paths []string
	for _, base := range refFiles {
		paths = append(paths, filepath.Join(r.repo.common, base), filepath.Join(r.repo.gitDir, base))
	}
	start := t.start.clone()
	for _, e := range s.laters[t].edits() {
		path := filepath.Join(string(t.Source), e.name)
		isRef := slices.ContainsFunc(paths, func(wanted string) bool { return within(wanted, path) }) ||
			strings.HasPrefix(path, r.repo.gitDir+"/sharedindex.")
		if !isRef || path == filepath.Join(r.repo.common, stashRef) || strings.HasSuffix(path, ".lock") {
			continue
		}
		if err := s.laters[t].store(e.name, e.now, s.resolver.pack, e.was.Blob); err != nil {
			return hint.Wrap(fmt.Errorf("cannot read %q: %w", path, err), "let your git command end, and sync again")
		}
		start.put(e.name, e.now, s.laters[t].now)
	}
	if r.tree, r.refs = t, deltaOf(t.start, start); r.refs == nil {
		return nil
	}
	defer func(was *node) { t.start = was }(t.start)
	t.start = start
	text, err := r.repo.askStart(s.ctx, files, "refs || true", nil)
	r.now = parseReport(text)
	s.committed = true
	return firstError(err, s.resolver.pack.Sync())
}

func (s *syncer) planRefs(r *syncedRepository) error {
	start, end, now := r.start, cmp.Or(r.end, r.start), r.now
	adopt, branch := "", ""
	if end.Tip == start.Tip || r.branch != nil && r.isJoined(s.transaction) {
		adopt = "adopt"
	}
	if now.Head != start.Head && now.Head != end.Head {
		if adopt == "" || now.Head == headRef {
			return hint.Wrap(fmt.Errorf("in %q, the run is on %s, and you are now on %s", r.repo.work(),
				describeHead(string(end.Head)), describeHead(string(now.Head))),
				"go back to where you were, or sync single files with --file")
		}
		branch = string(now.Head)
	}
	tip := now.Tip
	if tip == start.Tip && branch == "" {
		tip = "" // only other refs have moved
	}
	var updates strings.Builder
	names := slices.Concat(slices.Collect(maps.Keys(now.Refs)), slices.Collect(maps.Keys(start.Refs)))
	slices.Sort(names)
	for _, ref := range slices.Compact(names) {
		switch id := now.Refs[ref]; {
		case id == start.Refs[ref] || end.Refs[ref] != start.Refs[ref] || ref == stashRef ||
			ref == end.Head && branch == "":
		case id == "":
			fmt.Fprintf(&updates, "delete %s\n", ref)
		default:
			fmt.Fprintf(&updates, "update %s %s\n", ref, id)
		}
	}
	r.args = []string{branch, tip, adopt, updates.String(), start.Tip}
	return nil
}

// commits brings each repository's new commits into its copy.
func (s *syncer) commits(exec Exec) error {
	for _, r := range s.repos {
		name := cmp.Or(r.repo.path(), ".")
		switch err := s.bring(exec, r); {
		case isRefusal(err):
			s.synced.Conflicts = append(s.synced.Conflicts, Conflict{Path: "commits in " + name, Reason: err.Error()})
		case err != nil:
			return fmt.Errorf("the files are synced, but not the commits in %q: %w", name, err)
		default:
			s.synced.Commits = append(s.synced.Commits, name)
			if err := r.tree.setStart(r.tree.start.with(r.refs)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *syncer) bring(exec Exec, r *syncedRepository) error {
	git := r.repo.home(s.ctx)
	known, err := git.present(r.start.tips())
	if err != nil {
		return err
	}
	r.now.Stash = nil // which stays the user's
	delete(r.now.Refs, stashRef)
	pack, err := git.output(bytes.NewReader(revisions(r.now.tips(), known)), maxPackSize, "pack-objects", "-q",
		"--revs", "--stdout")
	if err != nil {
		return err
	}
	var stderr messageBuffer
	result, err := exec(sandbox.Command{
		Argv: append([]string{"/bin/sh", "-c", gitFunctions + syncScript, "sh"}, r.args...), Dir: r.repo.work(),
		Stdin: bytes.NewReader(pack), Stderr: &stderr, Timeout: sandbox.Duration(gitTimeout),
	})
	if err == nil && result.ExitCode != 0 {
		return clash(stderr.String())
	}
	return err
}
