package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// A checkout is one work tree of a repository, and what git says of it.
type checkout struct {
	repo repository
	// outer is set for a worktree that was added inside, and is the checkout
	// of the same repository that the project had.
	outer *checkout
	// start and end are nil until git is asked, which for end is only if the git folder has changed.
	start, end *report
	// files tells of those changed files that were there at the start. It is nil if git could not say.
	files map[rawPath]fileFacts
	// tracked holds the names that the run has added to the index.
	tracked map[string]bool
	// branch is what is checked out at the end, if that has moved or is another commit than at the start.
	branch *Branch
	// changes lists those in the work tree, and lfs the new content of Git LFS.
	changes, lfs []*Change
	// clean lists the files of an added worktree that are as its commit has them.
	clean []*Change
}

// fileFacts says what a repository had of a file at the start.
type fileFacts struct {
	// Committed and Staged name its versions in HEAD and in the index.
	Committed string `json:"committed,omitempty"`
	Staged    string `json:"staged,omitempty"`
}

// original returns the checkout that the project had of the same repository.
func (k *checkout) original() *checkout { return cmp.Or(k.outer, k) }

// tracks reports whether git follows a file whatever the ignore rules say.
func (k *checkout) tracks(name string) bool {
	return k != nil && (k.files[rawPath(name)] != fileFacts{} || k.tracked[name])
}

// askGit finds the checkouts, and learns what git says of those that the changes touch.
func (d *Diff) askGit(ctx context.Context, changes []*Change, files *reader) {
	d.findCheckouts(changes, files)
	if len(d.checkouts) == 0 {
		return
	}
	d.memo = d.workspace.openMemo(changes)
	altered := map[string]bool{} // by common git folder
	for _, c := range changes {
		inGit, isGit := c.tree.gitName(c.name)
		if k := d.checkoutOf(c); !isGit && k != nil {
			k.changes = append(k.changes, c)
		} else if isGit && !c.IsFolder() && path.Base(inGit) != "index" {
			d.noteGitChange(c, altered)
		}
	}
	var asked []*checkout
	for _, k := range d.checkouts {
		// A git folder that was deleted whole is listed as that.
		if (altered[k.repo.common] || k.outer != nil) && k.repo.read(files, inCopy,
			filepath.Join(k.repo.gitDir, "HEAD")) != nil {
			asked = append(asked, k)
		}
	}
	if err := d.askEnds(ctx, asked, files); err != nil {
		d.Skipped = append(d.Skipped, Skip{
			join(asked[0].repo.path(), ".git"), "its commits cannot be listed: " + err.Error(),
		})
		d.unlisted = err
		d.checkouts = slices.DeleteFunc(d.checkouts, func(k *checkout) bool { return k.outer != nil })
		maps.DeleteFunc(d.workTrees, func(_ place, k *checkout) bool { return k.outer != nil })
	}
	for _, k := range d.checkouts {
		if k.outer == nil {
			k.files, _ = k.askFiles(ctx, d.memo, files) // without git, it is a plain folder
		}
	}
}

func (d *Diff) findCheckouts(changes []*Change, files *reader) {
	d.workTrees = map[place]*checkout{}
	add := func(k *checkout) {
		d.checkouts, d.workTrees[place{k.repo.tree.index, k.repo.name, true}] = append(d.checkouts, k), k
	}
	for _, repo := range d.workspace.repositories(files) {
		add(&checkout{repo: repo})
	}
	for _, c := range changes {
		if dir, base := split(c.name); base == ".git" && c.Kind == Added && c.now.shape.isFile() &&
			len(d.checkouts) < maxBranches {
			repo, ok := d.workspace.repositoryAt(files, inCopy, c.tree, dir)
			i := slices.IndexFunc(d.checkouts, func(k *checkout) bool { return k.repo.common == repo.common })
			if isNew := c.tree.start.find(dir) == nil; ok && isNew && i >= 0 &&
				filepath.Dir(repo.gitDir) == repo.common+"/worktrees" {
				add(&checkout{repo: repo, outer: d.checkouts[i]})
				c.tree.holdsWorktree = true
			}
		}
	}
}

// checkoutOf returns the checkout whose work tree holds a change, or nil.
func (d *Diff) checkoutOf(c *Change) *checkout {
	name := c.name
	for !c.IsFolder() || d.workTrees[place{c.tree.index, name, true}] == nil {
		if name == "" {
			return nil
		}
		if name = parent(name); d.workTrees[place{c.tree.index, name, true}] != nil {
			break
		}
	}
	return d.workTrees[place{c.tree.index, name, true}]
}

// noteGitChange marks the repository whose git folder most closely holds a change.
func (d *Diff) noteGitChange(c *Change, altered map[string]bool) {
	hostPath := filepath.Join(string(c.tree.Source), c.name)
	var owner *checkout
	for _, k := range d.checkouts {
		if within(k.repo.common, hostPath) && (owner == nil || len(k.repo.common) > len(owner.repo.common)) {
			owner = k
		}
	}
	if owner == nil {
		return
	}
	altered[owner.repo.common] = true
	if within(filepath.Join(owner.repo.common, "lfs/objects"), hostPath) && c.now.shape.isFile() {
		owner.lfs = append(owner.lfs, c)
	}
}

// askStart makes sure that k.start is set.
func (k *checkout) askStart(ctx context.Context, m *memo, files *reader) (err error) {
	if k.start == nil {
		k.start, err = remember(m, "start "+k.repo.path(), func() (*report, error) {
			// The stash cannot be listed once the user has dropped and pruned it.
			text, err := k.original().repo.askStart(ctx, files, "refs || true", nil)
			return parseReport(text), err
		})
	}
	if err != nil {
		k.start = nil
	}
	return err
}

// askEnds asks about the copies of some checkouts, all in one sandbox.
func (d *Diff) askEnds(ctx context.Context, asked []*checkout, files *reader) error {
	const separator = "\nend\n"
	if len(asked) == 0 {
		return nil
	}
	cmd := sandbox.Command{Argv: []string{`while [ $# -gt 0 ]; do report "$@" || exit; shift 6; printf '\nend\n'; done`}}
	for i, k := range asked {
		if err := k.askStart(ctx, d.memo, files); err != nil {
			return err
		}
		known := sandbox.File{Path: fmt.Sprint("/tmp/known", i), Mode: 0o644, Data: revisions(nil, k.start.tips())}
		added := ""
		if k.outer != nil {
			added = "added"
		}
		cmd.Files = append(cmd.Files, known)
		cmd.Argv = append(cmd.Argv, k.repo.work(), k.repo.gitDir, k.repo.common+"/objects", k.start.Tip, known.Path,
			added)
	}
	reports, err := remember(d.memo, "end", func() (reports []*report, err error) {
		var out strings.Builder
		cmd.Stdout = &out
		if err := d.workspace.inspect(ctx, cmd, maxReportSize, func(string) bool { return true }); err != nil {
			return nil, err
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(out.String(), separator), separator) {
			reports = append(reports, parseReport(text))
		}
		return reports, nil
	})
	if err == nil && len(reports) != len(asked) {
		err = clash("git's answer has the wrong form")
	}
	if err != nil {
		return err
	}
	for i, k := range asked {
		k.end, k.tracked = reports[i], map[string]bool{}
		for _, name := range k.end.Tracked {
			k.tracked[join(k.repo.name, string(name))] = true
		}
	}
	return nil
}

// askFiles asks about the files that the run has changed, deleted or staged.
func (k *checkout) askFiles(ctx context.Context, m *memo, files *reader) (map[rawPath]fileFacts, error) {
	var names []string
	wasSparse := k.repo.read(files, atStart, filepath.Join(k.repo.gitDir, "info/sparse-checkout")) != nil
	for _, c := range k.changes {
		if name, _ := below(k.repo.name, c.name); (c.Kind != Added || wasSparse) && !c.IsFolder() {
			names = append(names, name)
		}
	}
	if k.end != nil {
		for e := range edits(k.end.Staged) {
			names = append(names, e.name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	return remember(m, "files "+k.repo.path(), func() (map[rawPath]fileFacts, error) {
		facts := map[rawPath]fileFacts{}
		questions := []byte{}
		names = slices.DeleteFunc(names, func(name string) bool {
			if strings.ContainsAny(name, "\r\n") { // it cannot be asked about, so it is listed and held
				facts[rawPath(join(k.repo.name, name))] = fileFacts{Staged: "unknown"}
				return true
			}
			questions = fmt.Appendf(questions, "HEAD:%s\n:0:%[1]s\n", name)
			return false
		})
		text, err := k.repo.askStart(ctx, files, "g cat-file --buffer --batch-check='%(objectname)'", questions)
		answers := strings.Split(text, "\n")
		if err != nil || len(answers) < 2*len(names) {
			return nil, firstError(err, clash("git's answer has the wrong form"))
		}
		for i, answer := range answers {
			if !gitfile.IsObjectName(answer) {
				answers[i] = ""
			}
		}
		for i, name := range names {
			if found := (fileFacts{answers[2*i], answers[2*i+1]}); found != (fileFacts{}) {
				facts[rawPath(join(k.repo.name, name))] = found
			}
		}
		return facts, nil
	})
}
