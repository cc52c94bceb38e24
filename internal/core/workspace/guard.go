package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// checkProject refuses to apply to a branch or a repository that the run never saw.
func (d *Diff) checkProject(x *transaction, t *tree, choice Choice) error {
	k := d.workTrees[place{t.index, "", true}]
	inProject := func(c *Change) bool { return c.tree == t && !c.Applied }
	waiting := func(b *Branch) bool { return b.checkout.original().repo.tree == t && !b.Applied }
	if k == nil || choice.Here ||
		!slices.ContainsFunc(choice.Changes, inProject) && !slices.ContainsFunc(choice.Branches, waiting) {
		return nil
	}
	files := d.workspace.newReader()
	defer files.close()
	if k.askStart(x.ctx, d.memo, files) != nil {
		return x.ctx.Err() // without git, the project is a plain folder
	}
	git := k.repo.home(x.ctx)
	known, err := git.present(k.start.tips())
	if err != nil && !isRefusal(err) {
		return err
	}
	link, linked := gitfile.LinkTarget(readSmall(filepath.Join(git.work, ".git")))
	if err != nil || len(known) == 0 && k.start.Tip != "" || linked && resolveFrom(git.work, link) != git.gitDir {
		return hint.Wrap(fmt.Errorf("the repository at %q is not the one that the run worked on", git.work),
			"if the project has moved, go there and name the run; --here applies the files to this one")
	}
	current, err := git.current()
	if err != nil || choice.OnlyBranches {
		return err
	}
	seen := current == string(k.start.Head) && (current != headRef || git.descends(headRef, k.start.Tip)) ||
		k.end != nil && current == string(k.end.Head) && current != headRef ||
		k.branch != nil && k.end.Tip != k.start.Tip && k.isJoined(x) ||
		slices.ContainsFunc(x.log.Moves, func(m *refUpdate) bool {
			return string(m.Ref) == current && k.branch != nil && string(m.Source) == k.branch.Ref
		})
	if seen {
		return nil
	}
	back := "git switch " + shellWord(shortRef(string(k.start.Head)))
	if k.start.Head == headRef {
		back = fmt.Sprintf("git switch --detach %.12s", k.start.Tip)
	}
	return hint.Wrap(fmt.Errorf("in %q, the run started on %s, and you are now on %s", git.work,
		describeHead(string(k.start.Head)), describeHead(current)),
		"%s goes back; --here applies it where you are", back)
}

func describeHead(ref string) string {
	if ref == headRef {
		return "a detached HEAD"
	}
	return strconv.Quote(shortRef(ref))
}
