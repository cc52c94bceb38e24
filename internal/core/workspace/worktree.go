package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/risk"
)

// An addedWorktree is one that the run made. Its commits come home like any
// others. What it holds beyond them is listed, and taking any of that makes the
// whole worktree at home.
type addedWorktree struct {
	*checkout
	group *Group
	dirty map[string]bool // by name in the tree
	whole *[]*Change
}

func (d *Diff) addedWorktrees() map[*checkout]*addedWorktree {
	all := map[*checkout]*addedWorktree{}
	for _, k := range d.checkouts {
		if k.outer == nil {
			continue
		}
		w := &addedWorktree{k, &Group{Path: k.repo.path() + "/", Worktree: true}, map[string]bool{}, new([]*Change)}
		for _, name := range k.end.Dirty {
			w.dirty[join(k.repo.name, strings.TrimSuffix(string(name), "/"))] = true
		}
		for e := range edits(k.end.Staged) {
			w.dirty[join(k.repo.name, e.name)] = true
		}
		all[k] = w
	}
	return all
}

// isLink reports whether a change is to the worktree's .git file, which git makes anew.
func (w *addedWorktree) isLink(c *Change) bool {
	return w != nil && c.name == join(w.repo.name, ".git")
}

// claim makes a change part of the whole, and reports whether the commits hold it.
func (w *addedWorktree) claim(c *Change) bool {
	c.whole, *w.whole = w.whole, append(*w.whole, c)
	for name := c.name; name != w.repo.name && !c.IsFolder(); name = parent(name) {
		if w.dirty[name] {
			return false
		}
	}
	c.flag(risk.InWorktree())
	w.group.add(c)
	w.clean = append(w.clean, c)
	return true
}

// flags judges a file by its name in the worktree, wherever that lies.
func (w *addedWorktree) flags(c *Change) []risk.Flag {
	flags := []risk.Flag{risk.InWorktree()}
	if c.tree.Role == roleOutside {
		flags = append(flags, risk.BesideProject())
	}
	name, _ := below(w.repo.name, c.name)
	flags = append(flags, risk.OfPath(name, c.IsFolder() || c.now.shape.isLink())...)
	if c.now.shape.isLink() {
		flags = append(flags, risk.OutsideLink())
	}
	return flags
}

// A madeWorktree is one that an apply has made at home.
type madeWorktree struct {
	Path rawPath `json:"path"`
	// GitDir is that of the repository to which it was added.
	GitDir rawPath `json:"git_dir"`
	Tip    string  `json:"tip"`
}

func (j *journal) made(k *checkout) bool {
	return slices.ContainsFunc(j.Worktrees, func(m madeWorktree) bool { return string(m.Path) == k.repo.work() })
}

// checkVacant refuses a worktree whose place is taken by something of the user's.
func (x *transaction) checkVacant(k *checkout) error {
	if entries, _ := os.ReadDir(k.repo.work()); len(entries) > 0 && !x.log.made(k) {
		return clash("you have a folder of that name, where the run's worktree would go")
	}
	return nil
}

// register tells the user's git of a worktree whose files are in place. Git
// wants an empty folder, so it is given another, which is then swapped for this one.
func (x *transaction) register(k *checkout) error {
	top, err := x.userTop(k.repo.tree.index)
	if err != nil {
		return err
	}
	dir, err := top.descend(k.repo.name)
	if err != nil {
		return clash("its folder could not be made")
	}
	defer dir.Close()
	if _, err := dir.Lstat(".git"); err == nil {
		return nil
	}
	git := k.outer.repo.home(context.WithoutCancel(x.ctx))
	ref := string(k.end.Head)
	if last := x.log.delivered(k.branch); last != nil {
		ref = string(last.Ref)
	}
	refs, err := git.refs()
	if err != nil {
		return err
	}
	tip := x.log.twin(k.end.Tip)
	what := []string{"--detach", tip}
	if own := refs[ref]; own.id == tip && own.checkedOutAt == "" && strings.HasPrefix(ref, branchSpace) {
		what = []string{"--", shortRef(ref)}
	}
	spare := filepath.Join(k.repo.common, "airlock-"+x.setting.Run)
	defer os.RemoveAll(spare)
	empty := filepath.Join(spare, path.Base(k.repo.name))
	if _, err := git.run(nil, "worktree", "add", "--quiet", "--no-checkout", what[0], empty, what[1]); err != nil {
		return err
	}
	link := readSmall(filepath.Join(empty, ".git"))
	if err := dir.WriteFile(".git", link, 0o644); err != nil {
		return err
	}
	adopt(dir, ".git")
	if _, err := git.run(nil, "worktree", "repair", k.repo.work()); err != nil {
		return err
	}
	gitDir, _ := gitfile.LinkTarget(link)
	git.work, git.gitDir = k.repo.work(), absoluteFrom(empty, gitDir)
	_, err = git.run(nil, "read-tree", headRef)
	return err
}

// unregister removes the worktrees that applies made, once their files are gone.
func (x *transaction) unregister() error {
	before := len(x.log.Worktrees)
	x.log.Worktrees = slices.DeleteFunc(x.log.Worktrees, func(m madeWorktree) bool {
		work := string(m.Path)
		link := filepath.Join(work, ".git")
		target, linked := gitfile.LinkTarget(readSmall(link))
		if !linked {
			return true
		}
		git := homeGit{ctx: x.ctx, work: work, gitDir: absoluteFrom(work, target)}
		tip, _ := git.tip(headRef)
		_, staged := git.run(nil, "diff-index", "--cached", "--quiet", headRef)
		if entries, _ := os.ReadDir(work); len(entries) > 1 || tip != m.Tip || staged != nil {
			x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{
				Path: work + "/", Reason: "you have worked in this worktree since",
			})
			return false
		}
		git.work, git.gitDir = string(m.GitDir), string(m.GitDir)
		_, err := git.run(nil, "worktree", "remove", "--force", work)
		return err == nil
	})
	if len(x.log.Worktrees) == before {
		return nil
	}
	return x.workspace.writeJournal(x.log)
}
