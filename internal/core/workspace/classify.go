package workspace

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/risk"
)

// classify flags the changes, which are sorted, and sorts them into the diff.
func (d *Diff) classify(ctx context.Context, changes []*Change, files *reader) {
	groups := map[string]*Group{}
	flaggers, rules := map[*tree]*flagger{}, map[*tree]*ignores{}
	for _, t := range d.workspace.trees {
		flaggers[t], rules[t] = &flagger{tree: t, files: files}, newIgnores(d, t, files)
	}
	worktrees := d.addedWorktrees()
	var shown []*Change
	tops := map[*Change]string{} // of those that git ignores
	for _, c := range changes {
		if c.IsFolder() {
			d.folders[c.place()] = c
		}
		worktree := worktrees[d.checkoutOf(c)]
		if c.tree.isScaffolding(c) && worktree == nil || worktree.isLink(c) || d.foldAwayGit(c, groups, files) {
			continue
		}
		top, rebuildable := rules[c.tree].top(c)
		if c.rebuildable = rebuildable; worktree != nil && top == "" && worktree.claim(c) {
			continue
		}
		if worktree != nil {
			c.flag(worktree.flags(c)...)
		} else {
			flaggers[c.tree].flag(c)
		}
		if c.ignored = top != ""; c.ignored {
			tops[c] = top
		}
		shown = append(shown, c)
	}
	d.pairMoves(shown)
	var listed []*Change
	listedMoves := map[*[]*Change]bool{nil: false}
	for _, c := range shown {
		if c.whole != nil && !c.ignored {
			listedMoves[c.whole] = true
		}
	}
	for _, c := range shown {
		c.ignored = c.ignored && !listedMoves[c.whole] && !d.standsOut(c, tops[c])
		if c.ignored {
			c.Flags = risk.Unusual(c.Flags)
		}
		if k := d.checkoutOf(c); k != nil && k.files != nil && !d.workspace.relative && !d.isRunsOwn(c) &&
			k.destroys(ctx, c) {
			c.flag(risk.Destroys())
		}
	}
	d.flagMasked(shown)
	shareFlags(shown)
	for _, c := range shown {
		switch top := tops[c]; {
		case !c.ignored:
			listed = append(listed, c)
		case top == c.name && !c.IsFolder():
			addMember(groups, c.tree.display(parent(top))+"/", true, c)
		default:
			addMember(groups, c.tree.display(top)+"/", false, c)
		}
	}
	d.Files = append(d.Files, withoutImplied(listed, changes)...)
	for _, group := range groups {
		if group.Count > 0 || len(withoutImplied(slices.Clone(group.Members), changes)) > 0 {
			d.Ignored = append(d.Ignored, spread(group)...)
		}
	}
	for _, worktree := range worktrees {
		d.Ignored = append(d.Ignored, worktree.group)
	}
}

// isRunsOwn reports whether what a change replaces came from an earlier apply.
func (d *Diff) isRunsOwn(c *Change) bool {
	last := d.standing[c.place()]
	return last != nil && c.old == &last.Taken
}

// standsOut reports whether a change that git ignores, from top down, is listed
// all the same because it could run unasked.
func (d *Diff) standsOut(c *Change, top string) bool {
	single, flags := top == c.name, risk.Unusual(c.Flags)
	if k := d.checkoutOf(c); k != nil && k.outer != nil {
		top, _ = below(k.repo.name, top)
		flags = nil
	}
	return risk.Unusual(risk.OfPath(top, !single)) != nil || single && c.tree.Role == roleProject && flags != nil
}

// isScaffolding reports whether a change outside the project is Airlock's own
// doing or a tool's: a folder on the way to a file, or a place to mount on.
func (t *tree) isScaffolding(c *Change) bool {
	return t.Role == roleExtra && c.IsFolder() && t.leadsToChoice(c.name) ||
		t.Role == roleOutside && (c.IsFolder() && path.Base(c.name) != ".git" ||
			c.now.size == 0 && c.now.shape.isFile() && c.now.shape&0o222 == 0)
}

// foldAwayGit reports whether a change is in a git folder and not to be listed.
// Git's bookkeeping comes home as commits and never as files, unless the whole
// repository is new or gone.
func (d *Diff) foldAwayGit(c *Change, groups map[string]*Group, files *reader) bool {
	inGit, isGit := c.tree.gitName(c.name)
	if !isGit || inGit == "" && !c.IsFolder() {
		return false // a .git file names a git folder
	}
	// Changes are classified in order, so the folder's own is known by now.
	gitDir := strings.TrimSuffix(strings.TrimSuffix(c.name, inGit), "/")
	whole := d.folders[place{c.tree.index, gitDir, true}]
	for name := c.name; whole == nil && strings.Contains(name[len(gitDir):], "modules/"); name = parent(name) {
		// A new submodule keeps its repository in that of the project.
		if above := d.folders[place{c.tree.index, name, true}]; above != nil && above.Kind == Added &&
			files.shape(c.tree, inCopy, join(name, "HEAD")).isFile() &&
			files.shape(c.tree, inCopy, join(name, "objects")).isFolder() {
			whole = above
		}
	}
	isSetting := gitfile.IsSetting(risk.Fold(inGit))
	if whole == nil || whole.Kind == Modified {
		return !isSetting
	}
	if isSetting && whole.Kind == Added {
		return false
	}
	c.flag(risk.WholeRepository())
	addMember(groups, whole.Path, false, c)
	groups[whole.Path].Repository = whole.Kind
	return true
}

// gitName returns what follows the git folder in a name, if it is or lies in one.
func (t *tree) gitName(name string) (string, bool) {
	if t.Role == roleGit {
		return name, true
	}
	if rest, ok := below(".git", name); ok {
		return rest, true
	}
	if _, rest, ok := strings.Cut(name, "/.git/"); ok {
		return rest, true
	}
	return "", strings.HasSuffix(name, "/.git")
}

// withoutImplied drops each added or deleted folder that has a change inside
// it. all is sorted, so such a change comes right after the folder.
func withoutImplied(listed, all []*Change) []*Change {
	return slices.DeleteFunc(listed, func(c *Change) bool {
		if !c.IsFolder() || c.Kind == Modified {
			return false
		}
		i, _ := slices.BinarySearchFunc(all, c, byPath)
		for _, inside := range all[i+1:] {
			if !strings.HasPrefix(inside.Path, c.Path) {
				break
			}
			if c.Kind == Deleted || inside.Kind != Deleted { // a resume may have put back only the folder
				return true
			}
		}
		return false
	})
}
