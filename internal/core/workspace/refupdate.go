package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
)

// update returns the change of one of the user's refs that stands for the branch.
func (a *arrival) update(ref, before, after string) *refUpdate {
	return &refUpdate{
		Repository: rawPath(a.Repository), Source: rawPath(a.Ref), GitDir: rawPath(a.git.gitDir),
		Ref: rawPath(ref), Before: before, After: after,
	}
}

// gitFor returns the repository of an update. Nothing interrupts it there, so
// that the index and the ref move together and no lock is left.
func (x *transaction) gitFor(m *refUpdate) homeGit {
	work := absoluteFrom(x.workspace.Root, string(m.Repository))
	if !exists(filepath.Join(work, ".git")) { // a worktree that only the run has
		work = x.workspace.Root
	}
	return homeGit{ctx: context.WithoutCancel(x.ctx), work: work, gitDir: string(m.GitDir)}
}

// position returns where the ref of an update is now.
func (g homeGit) position(m *refUpdate) (string, error) {
	if m.Ref != stashRef {
		return g.tip(string(m.Ref))
	}
	entries, err := g.stash()
	if id := m.Before + m.After; slices.Contains(entries, id) {
		return id, err
	}
	return "", err
}

// updateRef changes a ref, if it is still where the update starts.
func (x *transaction) updateRef(m *refUpdate) error {
	if err := x.ctx.Err(); err != nil {
		return err
	}
	git := x.gitFor(m)
	current, err := git.current()
	if err != nil {
		return err
	}
	tip, err := git.position(m)
	if err != nil {
		return err
	}
	refs, err := git.refs(string(m.Ref))
	if err != nil {
		return err
	}
	switch isCurrent := current == string(m.Ref); {
	case tip == m.After || m.Before == m.After: // only the journal is behind
		tip = m.After
	case tip != m.Before:
		return clash("you have moved the branch since")
	case isCurrent && !m.Index, !isCurrent && refs[string(m.Ref)].checkedOutAt != "":
		return clash("you have the branch checked out")
	case !isCurrent && m.Ref == headRef:
		return clash("you have checked out a branch since")
	default:
		m.Index = isCurrent
	}
	if err := x.intend(nil, []*refUpdate{m}); err != nil {
		return err
	}
	if tip != m.After {
		err = git.change(m, "airlock: run "+x.setting.Run)
	}
	if err != nil {
		return firstError(x.recover(), err)
	}
	return x.conclude(nil, []*refUpdate{m})
}

func (g homeGit) change(m *refUpdate, message string) (err error) {
	if m.Index {
		if err := g.moveIndex(m.Before, m.After); err != nil {
			return err
		}
		checkpoint()
	}
	args := []string{"update-ref", "--no-deref", "-m", message, string(m.Ref), m.After, m.Before}
	switch {
	case m.Ref == stashRef && m.After != "":
		args = []string{"stash", "store", "--quiet", "--message=" + m.Message, m.After}
	case m.Ref == stashRef:
		entries, err := g.stash()
		if err != nil {
			return err
		}
		args = []string{"stash", "drop", "--quiet", fmt.Sprintf("stash@{%d}", slices.Index(entries, m.Before))}
	case m.After == "":
		args = []string{"update-ref", "--no-deref", "-m", message, "-d", string(m.Ref), m.Before}
	}
	_, err = g.run(nil, args...)
	return err
}

// settleUpdate reports whether an update that was cut short was made. If it was
// not, the index goes back too.
func (x *transaction) settleUpdate(m *refUpdate) (bool, error) {
	git := x.gitFor(m)
	tip, err := git.position(m)
	if err != nil || tip == m.After {
		return err == nil, err
	}
	current, err := git.current()
	if err == nil && m.Index && tip == m.Before && current == string(m.Ref) {
		if err = git.moveIndex(m.After, m.Before); isRefusal(err) {
			err = nil // it never moved, or the user has staged something since
		}
	}
	return false, err
}

// updatesBack returns one update for each ref that the applies changed. One that
// is back where it was already is left out, and so stays in the journal.
func (x *transaction) updatesBack() []*refUpdate {
	var back []*refUpdate
	for _, m := range x.log.Moves {
		if i := slices.IndexFunc(back, m.sameRef); i >= 0 {
			back[i].Before = m.After
			continue
		}
		reverse := *m
		reverse.Before, reverse.After = m.After, m.Before
		back = append(back, &reverse)
	}
	return slices.DeleteFunc(back, func(m *refUpdate) bool {
		tip, err := x.gitFor(m).position(m)
		return err == nil && tip == m.After && m.Before != m.After
	})
}

func (x *transaction) takeBack(m *refUpdate) error {
	err := x.updateRef(m)
	switch delivery := m.delivery(); {
	case isRefusal(err):
		x.branchConflict(delivery.Branch, fmt.Errorf("%w, so it keeps the run's commits", err))
		return nil
	case err == nil && m.Before != m.After:
		x.outcome.Commits = append(x.outcome.Commits, delivery)
	}
	return err
}
