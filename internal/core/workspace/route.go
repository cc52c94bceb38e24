package workspace

import (
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// An arrival is a branch on its way home.
type arrival struct {
	*Branch
	git homeGit
	// forward is set if the user's own branch can be moved to the commits, once
	// their files are applied. Otherwise why says what stands against that.
	forward *refUpdate
	why     error
	// unasked says that it comes only if it completes what earlier applies began.
	unasked bool
}

// A route says by which way each part of a choice comes home. Work never comes
// both as commits and as edits, since git would then refuse to join the two.
type route struct {
	arrivals []*arrival
	// changes are written to the user's files, from the given bases if those are not the start's.
	changes []*Change
	bases   map[*Change]entry
	// worktrees are to be made.
	worktrees []*checkout
}

func (d *Diff) route(x *transaction, choice Choice) (*route, error) {
	r := &route{bases: map[*Change]entry{}}
	chosen := map[*Change]bool{}
	for _, c := range choice.Changes {
		if chosen[c] {
			continue
		}
		for _, part := range c.Together() {
			chosen[part], r.changes = true, append(r.changes, part)
		}
		if k := d.checkoutOf(c); k != nil && k.outer != nil && c.whole != nil && !slices.Contains(r.worktrees, k) {
			r.worktrees = append(r.worktrees, k)
		}
	}
	if err := r.gather(x, d, choice); err != nil {
		return nil, err
	}
	left := map[*Change]bool{} // to the commits, or for later
	var waiting []*checkout
	for _, k := range d.checkouts {
		var err error
		switch a := r.arrivalOf(k.branch); {
		case k.outer != nil:
			r.checkWorktree(x, k, left)
		case slices.ContainsFunc(waiting, func(outer *checkout) bool {
			return within(outer.repo.work(),
				k.repo.work())
		}):
			if k.wait(x, chosen, left); a != nil {
				a.why = clash("the commits of the repository around it are on a branch")
			}
		case k.branch == nil || k.end.Tip == k.start.Tip:
		case k.isJoined(x):
			err = r.rebase(x, k, chosen, left)
		case a == nil:
		default:
			if a.forward, a.why = x.checkForward(a, choice); a.forward == nil && !isRefusal(a.why) {
				return nil, a.why
			}
			if a.forward == nil && !a.unasked {
				k.wait(x, chosen, left)
				waiting = append(waiting, k)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	broken := map[*[]*Change]bool{}
	for c := range left {
		broken[c.whole] = c.whole != nil && !c.committed || broken[c.whole]
	}
	r.changes = slices.DeleteFunc(r.changes, func(c *Change) bool { return left[c] || broken[c.whole] })
	return r, nil
}

func (r *route) arrivalOf(b *Branch) *arrival {
	if i := slices.IndexFunc(r.arrivals, func(a *arrival) bool { return a.Branch == b }); i >= 0 {
		return r.arrivals[i]
	}
	return nil
}

// gather fetches the branches that are to come, and holds back those that fail their checks.
func (r *route) gather(x *transaction, d *Diff, choice Choice) error {
	add := func(b *Branch, unasked bool) {
		// One that went to a branch of its own may now be fit to fast-forward.
		if b != nil && r.arrivalOf(b) == nil && (!b.Applied || b.checkout.branch == b || choice.BranchName != "") {
			r.arrivals = append(r.arrivals, &arrival{
				Branch: b, git: b.checkout.original().repo.home(x.ctx), unasked: unasked,
			})
		}
	}
	for _, b := range choice.Branches {
		add(b, false)
	}
	for _, k := range r.worktrees {
		add(k.branch, false)
	}
	for _, k := range d.checkouts {
		if choice.Completes && k.outer == nil && len(x.log.Steps)+len(x.log.Moves) > 0 {
			add(k.branch, true)
		}
	}
	refused := map[*Branch]bool{}
	for i, k := range d.checkouts {
		var branches []*Branch
		for _, a := range r.arrivals {
			if first := slices.IndexFunc(d.checkouts, func(other *checkout) bool {
				return other.repo.common == a.checkout.repo.common && other.end != nil
			}); first == i {
				branches = append(branches, a.Branch)
			}
		}
		if len(branches) == 0 {
			continue
		}
		err := x.fetch(k, branches)
		if err != nil && !isRefusal(err) {
			return err
		}
		for _, b := range branches {
			if refused[b] = err != nil; err != nil {
				x.branchConflict(b.Name(), err)
			}
		}
	}
	for _, a := range r.arrivals {
		if c := r.unticked(a, choice); c != nil && !refused[a.Branch] {
			refused[a.Branch] = true
			x.holdBranch(a.Branch, clash(fmt.Sprintf("the commits change %q, which is not ticked", c.Path)))
		}
		if refused[a.Branch] || choice.Flagged || a.Applied || choice.Ticked && len(a.Flags) > 0 {
			continue
		}
		if err := d.checkSecrets(a); isRefusal(err) {
			refused[a.Branch] = true
			x.holdBranch(a.Branch, err)
		} else if err != nil {
			return err
		}
	}
	r.arrivals = slices.DeleteFunc(r.arrivals, func(a *arrival) bool { return refused[a.Branch] })
	return nil
}

// unticked returns a change in a branch's commits that a person left out while they took others.
func (r *route) unticked(a *arrival, choice Choice) *Change {
	k := a.checkout
	if !choice.Ticked || a.unasked || a.Applied || k.branch != a.Branch || k.outer != nil || len(r.changes) == 0 {
		return nil
	}
	taken := map[*Change]bool{}
	for _, c := range r.changes {
		taken[c] = choice.Hunks[c] == nil
	}
	committed, _, _ := k.divide(a.git, a.To) // or else the commits cannot come either
	for _, c := range committed {
		if !taken[c] && !c.Applied && !c.Flagged() && !c.ignored && !c.IsFolder() {
			return c
		}
	}
	return nil
}

func (r *route) checkWorktree(x *transaction, k *checkout, left map[*Change]bool) {
	if !slices.Contains(r.worktrees, k) {
		return
	}
	err := x.checkVacant(k)
	if err == nil && (k.end.Tip == "" || k.branch != nil && !k.branch.Applied && r.arrivalOf(k.branch) == nil) {
		err = clash("its commits have not come home")
	}
	if err != nil {
		x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{Path: k.repo.path() + "/", Reason: err.Error()})
		r.worktrees = slices.DeleteFunc(r.worktrees, func(other *checkout) bool { return other == k })
		for _, c := range k.changes {
			left[c] = true
		}
	}
}

// wait leaves a checkout's files alone, because its commits arrive on a branch.
// What is in no commit is applied once the user has taken those.
func (k *checkout) wait(x *transaction, chosen, left map[*Change]bool) {
	if k.branch != nil {
		committed, _, _ := k.divide(k.repo.home(x.ctx), k.end.Tip) // or else they all wait
		for _, c := range committed {
			c.committed = true
		}
	}
	for _, c := range k.changes {
		if c.ignored {
			continue
		}
		if left[c] = true; chosen[c] && !c.committed && !c.Applied && !c.IsFolder() {
			x.outcome.Waiting = append(x.outcome.Waiting, c)
		}
	}
}

// isJoined reports whether the user's work tree stands on the commits that the copy's did.
func (k *checkout) isJoined(x *transaction) bool {
	git, tip := k.repo.home(x.ctx), x.log.twin(k.end.Tip)
	wentBack := k.start.Tip != "" && git.descends(k.start.Tip, tip) && git.descends(headRef, k.start.Tip)
	// The user may have rebased what was delivered. Commits that the run has rebased look the same.
	mayDiffer := k.branch.Applied && git.descends(tip, k.start.Tip)
	return !wentBack && (git.descends(headRef, tip) || mayDiffer && git.hasCommits(headRef, tip))
}

// rebase leaves out the changes that a joined checkout's commits have made, and
// starts the others from where those left them.
func (r *route) rebase(x *transaction, k *checkout, chosen, left map[*Change]bool) error {
	git := k.repo.home(x.ctx)
	committed, rest, err := k.divide(git, x.log.twin(k.end.Tip))
	if err != nil {
		return err
	}
	for _, c := range committed {
		c.committed, left[c] = true, true
	}
	for c, e := range rest {
		if !chosen[c] || x.standing[c.place()] != nil {
			continue
		}
		var base entry
		if e.mode != "" {
			data, err := git.output(nil, maxPatchedSize, "cat-file", "--filters", "--path="+e.name, e.id)
			if err != nil {
				return err
			}
			if base.Blob, err = x.resolver.pack.Add(data, store.Blob{}); err != nil {
				return err
			}
			base.Shape = map[string]shape{
				linkMode: shapeLink, executableMode: shapeFile | 0o755, "100644": shapeFile | 0o644,
			}[e.mode]
			if c.now.shape.gitMode() == e.mode {
				base.Shape = c.now.shape
			}
		}
		r.bases[c] = base
	}
	return nil
}
