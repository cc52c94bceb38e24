package workspace

import (
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/risk"
)

// unfinishedMarks are the entries of a git folder that tell of a command that
// has stopped half-way, and that would lose its footing if the branch moved.
var unfinishedMarks = []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}

// checkForward refuses to move the user's own branch unless that loses nothing
// and brings in nothing that was held back.
func (d *Diff) checkForward(x *transaction, git homeGit, m *move, flagged bool) error {
	current, err := git.current()
	if err != nil {
		return err
	}
	tip, err := git.tip(string(m.Ref))
	switch {
	case err != nil:
		return err
	case current != string(m.Ref):
		return clash("you have checked out another branch since")
	case tip != m.Before:
		return clash("your branch has moved since")
	case slices.ContainsFunc(unfinishedMarks, func(mark string) bool { return exists(filepath.Join(git.gitDir, mark)) }):
		return clash("you are in the middle of a merge or a rebase")
	}
	if m.Before != "" {
		if _, err := git.run(nil, "merge-base", "--is-ancestor", m.Before, m.After); isRefusal(err) {
			return clash("the run rewrote commits that you have")
		} else if err != nil {
			return err
		}
	}
	if err := d.checkCommitted(x, git, m, flagged); err != nil {
		return err
	}
	err = git.moveIndex(m.Before, m.After, "--dry-run")
	if isRefusal(err) {
		return clash(fmt.Sprintf("your index is in the way (%v)", err))
	}
	return err
}

// checkCommitted looks at each path that the commits change. Once the branch
// has moved, git checkout would bring any of them into the work tree.
func (d *Diff) checkCommitted(x *transaction, git homeGit, m *move, flagged bool) error {
	from, err := git.treeOf(m.Before)
	if err != nil {
		return err
	}
	raw, err := git.run(nil, "diff-tree", "-r", "-z", "--no-renames", from, m.After)
	if err != nil {
		return err
	}
	top, err := x.userTop(0)
	if err != nil {
		return err
	}
	files := d.workspace.newReader()
	defer files.close()
	names := &flagger{tree: d.workspace.trees[0], files: files}
	applied := d.changedNames(x.log)
	for fields := range slices.Chunk(strings.Split(strings.TrimSuffix(raw, "\x00"), "\x00"), 2) {
		var oldMode, newMode, oldID, newID string
		if n, _ := fmt.Sscanf(fields[0], ":%s %s %s %s", &oldMode, &newMode, &oldID, &newID); n < 4 || len(fields) < 2 {
			continue // there are no changes at all
		}
		name := join(string(m.Repository), fields[1])
		isApplied, listed := applied[name]
		if listed && !isApplied {
			return clash(fmt.Sprintf("the commits change %q, which has not been applied", name))
		}
		if names.tree.excludes(name) {
			return clash(fmt.Sprintf("the commits change %q, which was left out of the copy", name))
		}
		const gitlink, link, executable = "160000", "120000", "100755"
		// The diff shows nothing of a file that was committed and then put back.
		unseen := !listed && newMode != gitlink && !isNoObject(newID) && !startedAs(files, names.tree, name, newID)
		if unseen && !flagged && !holdsBlob(top, name, newMode, newID) {
			return clash(fmt.Sprintf("the commits hold a version of %q that you have not seen, since it is in no diff (--flagged takes it)", name))
		}
		flags := names.ofName(name, newMode == link)
		if newMode == link || newMode == executable && oldMode != executable {
			flags = append(flags, risk.NewExecutable())
		}
		if len(flags) > 0 && !flagged && newMode != gitlink && !holdsBlob(top, name, newMode, newID) {
			return clash(fmt.Sprintf("the commits hold a version of %q that you have not seen, and such a file can run on your machine (--flagged takes it)", name))
		}
	}
	return nil
}

// changedNames says of each changed file of the project whether it is applied as it is.
func (d *Diff) changedNames(log *journal) map[string]bool {
	applied := log.applied()
	names := map[string]bool{}
	note := func(changes []*Change) {
		for _, c := range changes {
			last := applied[c.place()]
			if c.tree.Role == roleProject && !c.IsFolder() {
				names[c.name] = last != nil && c.equals(last)
			}
		}
	}
	note(d.Files)
	for _, g := range d.Ignored {
		note(g.Members)
	}
	return names
}

// isNoObject reports whether id is git's name for a file that is absent.
func isNoObject(id string) bool { return strings.Trim(id, "0") == "" }

// startedAs reports whether a file held, at the start, the content that git
// names: an edit of the user's own, which the run committed.
func startedAs(files *reader, t *tree, name, id string) (same bool) {
	files.stream(t, atStart, name, func(content io.Reader) {
		found, err := blobName(content, t.start.find(name).Blob.Size, len(id)/2)
		same = err == nil && found == id
	})
	return same
}

// holdsBlob reports whether the user's file is exactly the version that git names.
func holdsBlob(top *folder, name, mode, id string) bool {
	same := false
	err := top.at(name, func(dir *folder, info fs.FileInfo) error {
		r, err := dir.content(info)
		if err != nil {
			return err
		}
		defer r.Close()
		found, err := blobName(r, info.Size(), len(id)/2)
		same = found == id && shapeOf(info).gitMode() == mode
		return err
	})
	if isNoObject(id) {
		return isGone(err)
	}
	return err == nil && same
}
