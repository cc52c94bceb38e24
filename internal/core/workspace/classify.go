package workspace

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/risk"
)

// classify flags a tree's changes and sorts them into the diff.
func (d *Diff) classify(t *tree, changes []*Change, files *reader) {
	if len(changes) == 0 {
		return
	}
	slices.SortFunc(changes, byPath)
	flags := &flagger{tree: t, files: files}
	ignores := newIgnores(d.workspace, t, files)
	groups := map[string]*Group{}
	var listed []*Change
	for _, c := range changes {
		inGit, isGit := t.gitName(c.name)
		if !isGit || inGit != "index" {
			d.touched[t] = true
		}
		if c.IsFolder() {
			d.folders[c.place()] = c
		}
		if t.Role == roleExtra && c.IsFolder() && t.leadsToChoice(c.name) {
			continue // Airlock or the agent made it for its own files
		}
		if isGit && d.foldAwayGit(c, inGit, groups) {
			continue
		}
		flags.flag(c)
		top, ignored := ignores.top(c)
		if !ignored || risk.Unusual(risk.OfPath(top, top != c.name)) != nil || top == c.name && risk.Unusual(c.Flags) != nil {
			listed = append(listed, c)
			continue
		}
		c.Flags = risk.Unusual(c.Flags)
		if top == c.name && !c.IsFolder() {
			addMember(groups, t.display(parent(top))+"/", true, c)
		} else {
			addMember(groups, t.display(top)+"/", false, c)
		}
	}
	d.Files = append(d.Files, withoutImplied(listed, changes)...)
	for _, group := range groups {
		d.Ignored = append(d.Ignored, spread(group)...)
	}
}

// foldAwayGit reports whether a change in a git folder is not to be listed.
// Git's bookkeeping comes home as commits and never as files, unless the whole
// repository is new or gone.
func (d *Diff) foldAwayGit(c *Change, inGit string, groups map[string]*Group) bool {
	if inGit == "" && !c.IsFolder() {
		return false // a .git file, which names a git folder
	}
	// Changes are classified in order, so the folder's own is known by now.
	gitDir := strings.TrimSuffix(strings.TrimSuffix(c.name, inGit), "/")
	whole := d.folders[place{c.tree.index, gitDir, true}]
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
