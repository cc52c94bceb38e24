package run

import (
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
	// OlderThan spares runs that were active more lately.
	OlderThan time.Duration
	// DryRun removes nothing.
	DryRun bool
}

// A Verdict says what [Collect] did with one run, and why.
type Verdict struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Removed bool   `json:"removed"`
	Reason  Reason `json:"reason"`
}

// A Reason is why a run was removed or kept.
type Reason string

// The reasons in a [Verdict].
const (
	Unchanged   Reason = "no changes"
	OnlyIgnored Reason = "only ignored files"
	Applied     Reason = "all applied"
	Unapplied   Reason = "unapplied work"
	InUse       Reason = "in use"
	Recent      Reason = "too recent"
	Unreadable  Reason = "cannot be read"
)

// Collect removes the runs that hold no unapplied work, the debris of crashes,
// and caches that have long been unused. It goes on after a failure.
func Collect(ctx context.Context, sweep Sweep) ([]Verdict, error) {
	runs, damaged, err := List()
	if err != nil {
		return nil, err
	}
	var verdicts []Verdict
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
		verdict := Verdict{ID: d.ID, Reason: Unreadable, Removed: sweep.Unapplied && sweep.OlderThan == 0 && !newer}
		if verdict.Removed && !sweep.DryRun {
			err := d.Remove()
			if verdict.Removed = err == nil; !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrBusy) {
				failures = append(failures, err)
			}
		}
		verdicts = append(verdicts, verdict)
	}
	if !sweep.DryRun {
		failures = append(failures, collectRest(sweep, projects))
	}
	return verdicts, errors.Join(failures...)
}

// collect judges the run under its lock, so that no resume comes in between.
func (r *Run) collect(ctx context.Context, sweep Sweep) (Verdict, error) {
	verdict := Verdict{ID: r.ID, Name: r.Name, Reason: InUse}
	if r.Live() {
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
	if sweep.OlderThan > 0 && min(time.Since(r.Started()), time.Since(r.Last().Ended)) < sweep.OlderThan {
		verdict.Reason = Recent
		return verdict, nil
	}
	switch changes, err := r.Changes(ctx); {
	case err != nil:
		verdict.Reason = Unreadable
	case changes.Unapplied:
		verdict.Reason = Unapplied
	case changes.Files()+changes.Branches == 0 && changes.Ignored > 0:
		verdict.Reason = OnlyIgnored
	case changes.Files()+changes.Branches == 0:
		verdict.Reason = Unchanged
	default:
		verdict.Reason = Applied
	}
	if err := ctx.Err(); err != nil {
		return verdict, err
	}
	if !sweep.Unapplied && (verdict.Reason == Unapplied || verdict.Reason == Unreadable) {
		return verdict, nil
	}
	if !sweep.DryRun {
		err = discard(r.folder)
	}
	verdict.Removed = err == nil
	return verdict, err
}

// collectRest removes debris, and the caches of all but the given projects
// once they have had their time.
func collectRest(sweep Sweep, projects []string) error {
	stateDir, err := state.Dir()
	if err != nil {
		return err
	}
	scratch.Sweep(stateDir)
	life := cacheLife
	if sweep.Unapplied {
		life = sweep.OlderThan
	}
	failures := []error{workspace.Prune(filepath.Join(stateDir, copiesFolder), life)}
	for _, cache := range toolchain.Caches(stateDir) {
		needed := slices.ContainsFunc(projects, func(root string) bool { return toolchain.CacheOf(stateDir, root) == cache })
		if !needed && time.Since(cache.Used()) > life {
			failures = append(failures, workspace.Remove(cache.Dir()))
		}
	}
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
