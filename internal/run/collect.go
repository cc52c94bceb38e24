package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A Sweep says what [Collect] may remove.
type Sweep struct {
	// Unapplied includes runs whose work would be lost, and every cache that no
	// remaining run uses.
	Unapplied bool
	// Caches frees every cache, and keeps all runs.
	Caches bool
	// OlderThan, if set, spares the runs that were active more lately. It takes the
	// place of the times for which undo data and conversations are kept.
	OlderThan *time.Duration
	// DryRun removes nothing.
	DryRun bool
}

// A Verdict says what [Collect] did with one run, and why.
type Verdict struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Removed bool   `json:"removed"`
	Reason  Reason `json:"reason"`
	// Bytes is the disk space that the run alone takes.
	Bytes int64 `json:"bytes"`
	// Until is when a run that is kept only for a while may go.
	Until time.Time `json:"until,omitzero"`
}

// A Reason is why a run was removed or kept.
type Reason string

// The reasons in a [Verdict].
const (
	Unchanged    Reason = "no changes"
	Rebuildable  Reason = "only rebuildable files"
	Reverted     Reason = "applied, but no longer in the project"
	Undoable     Reason = "can still be undone"
	Conversation Reason = "has an agent's conversation"
	Applied      Reason = "all applied"
	Unapplied    Reason = "unapplied work"
	Saved        Reason = "has snapshots that you saved"
	InUse        Reason = "in use"
	Recent       Reason = "too recent"
	Unreadable   Reason = "cannot be read"
)

// Collect removes the runs whose work is provably at home or rebuildable, the
// debris of crashes, and caches that have long been unused. It also returns the
// bytes that caches gave up. It goes on after a failure.
func Collect(ctx context.Context, sweep Sweep) (verdicts []Verdict, cacheBytes int64, err error) {
	runs, damaged, err := List()
	if err != nil {
		return nil, 0, err
	}
	if sweep.Caches {
		runs, damaged = slices.DeleteFunc(runs, func(r *Run) bool { return !r.Live() }), nil
	}
	var failures []error
	var projects []string
	for _, r := range runs {
		verdict, err := r.collect(ctx, sweep)
		verdicts, failures = append(verdicts, verdict), append(failures, err)
		if !verdict.Removed {
			projects = append(projects, r.Project)
		}
	}
	for _, d := range damaged {
		_, newer := errors.AsType[newerError](d.Cause)
		verdict := Verdict{
			ID: d.ID, Reason: Unreadable, Removed: sweep.Unapplied && sweep.OlderThan == nil && !newer,
			Bytes: workspace.DiskUse(d.folder),
		}
		if verdict.Removed && !sweep.DryRun {
			err := d.Remove()
			if verdict.Removed = err == nil; !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrBusy) {
				failures = append(failures, err)
			}
		}
		verdicts = append(verdicts, verdict)
	}
	cacheBytes, err = collectCaches(sweep, projects)
	if failures = append(failures, err); !sweep.DryRun {
		failures = append(failures, collectDebris())
	}
	return verdicts, cacheBytes, errors.Join(failures...)
}

// collect judges the run under its lock, so that no resume comes in between.
func (r *Run) collect(ctx context.Context, sweep Sweep) (Verdict, error) {
	verdict := Verdict{ID: r.ID, Name: r.Name, Reason: InUse, Bytes: r.Bytes()}
	if sweep.Caches || r.Live() {
		return verdict, nil
	}
	release, err := r.Lock()
	if errors.Is(err, ErrBusy) || errors.Is(err, ErrNotFound) {
		return verdict, nil
	}
	if err != nil {
		return verdict, err
	}
	defer release()
	var applied time.Time
	verdict.Reason, applied = r.judge(ctx)
	snapshots, _ := r.Snapshots() // judge has reported a copy that cannot be read
	if !verdict.Reason.HoldsWork() &&
		slices.ContainsFunc(snapshots, func(s workspace.Snapshot) bool { return s.Note == "" }) {
		verdict.Reason = Saved
	}
	if err := ctx.Err(); err != nil {
		return verdict, err
	}
	active := slices.MaxFunc([]time.Time{r.Started(), r.Last().Ended, applied}, time.Time.Compare)
	keep := func(reason Reason, until time.Time) {
		if time.Now().Before(until) && until.After(verdict.Until) {
			verdict.Reason, verdict.Until = reason, until.UTC()
		}
	}
	switch {
	case !sweep.Unapplied && verdict.Reason.HoldsWork():
		return verdict, nil
	case sweep.OlderThan != nil:
		keep(Recent, active.Add(*sweep.OlderThan))
	case !sweep.Unapplied:
		if keep(Undoable, applied.Add(undoLife)); r.Agent != "" {
			keep(Conversation, active.Add(conversationLife))
		}
	}
	if !verdict.Until.IsZero() {
		return verdict, nil
	}
	if !sweep.DryRun {
		err = discard(r.folder)
	}
	verdict.Removed = err == nil
	return verdict, err
}

// HoldsWork reports whether removing a run for this reason could lose work.
func (reason Reason) HoldsWork() bool {
	return reason == Unapplied || reason == Reverted || reason == Saved || reason == Unreadable
}

// judge says what the run holds, and when it was last applied if that can be undone.
func (r *Run) judge(ctx context.Context) (Reason, time.Time) {
	diff, err := r.diffIfAny(ctx)
	switch {
	case err != nil:
		return Unreadable, time.Time{}
	case diff == nil:
		return Unchanged, time.Time{}
	}
	switch applied, atHome := diff.LastApplied(), diff.AtHome(ctx); {
	case !atHome && diff.Unapplied():
		return Unapplied, applied
	case !atHome:
		return Reverted, applied
	case diff.Empty():
		return Unchanged, applied
	case applied.IsZero() && len(diff.Files)+len(diff.Branches) == 0:
		return Rebuildable, applied
	default:
		return Applied, applied
	}
}

// collectCaches removes the caches of all but the given projects once they have
// had their time, and returns the bytes that this frees.
func collectCaches(sweep Sweep, projects []string) (freed int64, err error) {
	stateDir, err := state.Dir()
	if err != nil {
		return 0, err
	}
	life := cacheLife
	if sweep.Unapplied || sweep.Caches {
		life = *cmp.Or(sweep.OlderThan, new(time.Duration))
	}
	freed, err = workspace.Prune(filepath.Join(stateDir, copiesFolder), life, sweep.DryRun)
	if bases := filepath.Join(stateDir, basesFolder); !sweep.DryRun {
		before := workspace.DiskUse(bases)
		workspace.SweepBases(bases, life)
		freed += max(before-workspace.DiskUse(bases), 0)
	}
	for _, cache := range toolchain.Caches(stateDir) {
		needed := slices.ContainsFunc(projects, func(root string) bool {
			return toolchain.CacheOf(stateDir, root) == cache
		})
		if needed || time.Since(cache.Used()) <= life {
			continue
		}
		if freed += workspace.DiskUse(cache.Dir()); !sweep.DryRun {
			err = errors.Join(err, workspace.Remove(cache.Dir()))
		}
	}
	if !sweep.Caches {
		return freed, err
	}
	runs, _, listErr := List()
	for _, r := range runs {
		if release, busy := r.Lock(); busy == nil {
			if freed += workspace.DiskUse(r.ownCaches()); !sweep.DryRun {
				err = errors.Join(err, workspace.Remove(r.ownCaches()))
			}
			release()
		}
	}
	return freed, errors.Join(err, listErr)
}

// collectDebris removes what crashes have left.
func collectDebris() error {
	stateDir, err := state.Dir()
	if err != nil {
		return err
	}
	scratch.Sweep(stateDir)
	var failures []error
	runs := filepath.Join(stateDir, runsFolder)
	entries, _ := os.ReadDir(runs) // List has reported any failure
	for _, entry := range entries {
		folder := filepath.Join(runs, entry.Name())
		if !strings.HasPrefix(entry.Name(), trashPrefix) && !isStillborn(folder) {
			continue
		}
		if lock, err := filelock.Removable(folder).Try(filelock.Exclusive); err == nil { // else its owner is still at it
			failures = append(failures, workspace.Remove(folder))
			lock.Close()
		}
	}
	// This comes last, since it makes the folders that it clears look new.
	for _, depth := range []string{"*", "*/*"} {
		atomicfile.Sweep(filepath.Join(stateDir, depth))
	}
	return errors.Join(failures...)
}

// isStillborn reports whether a run's folder never got its record, or a copy.
func isStillborn(folder string) bool {
	for _, name := range []string{recordFile, workspaceDir} {
		if _, err := os.Lstat(filepath.Join(folder, name)); !errors.Is(err, os.ErrNotExist) {
			return false
		}
	}
	info, err := os.Lstat(folder)
	return err == nil && isID(filepath.Base(folder)) && time.Since(info.ModTime()) > debrisAge
}
