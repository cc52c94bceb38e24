package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
)

// checkForward returns the update of the user's own branch, unless that would
// lose something or cannot be done.
func (x *transaction) checkForward(a *arrival, choice Choice) (*refUpdate, error) {
	k, git := a.checkout, a.git
	current, err := git.current()
	if err != nil {
		return nil, err
	}
	tip, err := git.tip(headRef)
	if err != nil {
		return nil, err
	}
	ours := slices.ContainsFunc(x.log.Moves, func(m *refUpdate) bool {
		return m.Index && string(m.GitDir) == git.gitDir && m.After == tip
	})
	from := tip // as the run knows it
	for id, twin := range x.log.Signed {
		if twin == tip {
			from = id
		}
	}
	switch {
	case choice.OnlyBranches:
		return nil, clash("")
	case a.Ref != string(k.start.Head) && (current != a.Ref || !ours && tip == x.log.lastSet(git.gitDir, a.Ref, "")):
		return nil, clash("")
	case current != a.Ref:
		return nil, clash("you have checked out another branch since")
	case tip != k.start.Tip && !ours:
		return nil, clash("your branch has moved since")
	case slices.ContainsFunc(unfinishedMarks, func(m unfinishedMark) bool {
		return exists(filepath.Join(git.gitDir,
			m.file))
	}):
		return nil, clash("you are in the middle of a merge or a rebase")
	case !git.descends(a.To, from):
		return nil, clash("the run rewrote commits that you have")
	}
	list, err := git.edits(tip, a.To)
	if err != nil {
		return nil, err
	}
	for _, e := range list {
		if name := join(k.repo.name, e.name); k.repo.tree.leftOut(name) {
			return nil, clash(fmt.Sprintf("the commits change %q, which was left out of the copy", name))
		}
	}
	if err := git.moveIndex(tip, a.To, "--dry-run"); isRefusal(err) {
		return nil, clash(fmt.Sprintf("your index is in the way (%v)", err))
	} else if err != nil {
		return nil, err
	}
	update := a.update(a.Ref, tip, "")
	update.Index = true
	return update, nil
}

// checkCommitted looks at each path that the commits change, once the files have
// been applied. When the branch has moved, git checkout would bring any of them
// into the work tree. It also reports whether some are there as edits by now.
func (d *Diff) checkCommitted(x *transaction, a *arrival, flagged bool) (begun bool, err error) {
	k := a.checkout
	list, err := a.git.edits(a.forward.Before, a.To)
	if err != nil {
		return false, err
	}
	top, err := x.userTop(k.repo.tree.index)
	if err != nil {
		return false, err
	}
	files := d.workspace.newReader()
	defer files.close()
	names := &flagger{tree: k.repo.tree, files: files}
	standing := d.workspace.standing(x.log)
	changes := map[string]*Change{}
	for _, c := range k.changes {
		if !c.IsFolder() {
			changes[c.name] = c
		}
	}
	var refusal error
	for _, e := range list {
		name := join(k.repo.name, e.name)
		c, last := changes[name], standing[place{k.repo.tree.index, name, false}]
		begun = begun || last != nil
		risky := len(names.ofName(name, e.mode == linkMode)) > 0 || e.mode == linkMode ||
			e.mode == executableMode && e.oldMode != e.mode
		// The diff shows nothing of a file that was committed and then put back.
		unseen := c == nil && e.mode != "" && !files.holdsBlob(k.repo.tree, atStart, name, e.id)
		switch {
		case refusal != nil || e.mode == gitlinkMode:
		case c != nil && (last == nil || !c.equals(last)):
			refusal = clash(fmt.Sprintf("the commits change %q, which has not been applied", name))
		case flagged || !unseen && !risky || top.holdsVersion(name, e) || c != nil && c.isVersion(e):
		case unseen:
			refusal = clash(fmt.Sprintf("the commits hold a version of %q that you have not seen, since it is in no "+
				"diff (--flagged takes it)", name))
		default:
			refusal = clash(fmt.Sprintf("the commits hold a version of %q that you have not seen, "+
				"and such a file can run on your machine (--flagged takes it)", name))
		}
	}
	return begun, refusal
}
