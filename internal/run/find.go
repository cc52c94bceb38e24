package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
)

// ErrNotFound is wrapped by errors about a run that does not exist.
var ErrNotFound = errors.New("no such run")

// A Damaged run has a folder, but no record that this release can read.
type Damaged struct {
	ID     string
	Cause  error
	folder string
}

func (d *Damaged) Error() string {
	return hint.Join(fmt.Sprintf("cannot read run %s: %v", d.ID, d.Cause), d.Cure())
}

// Cure says what the user can do about it.
func (d *Damaged) Cure() string {
	if _, newer := errors.AsType[newerError](d.Cause); newer {
		return "upgrade Airlock"
	}
	return "airlock rm " + d.ID + " discards it"
}

// runsDir returns the folder that holds all runs. It may not exist yet.
func runsDir() (string, error) {
	dir, err := state.Dir()
	return filepath.Join(dir, runsFolder), err
}

// List returns all runs, newest first, and those that cannot be read.
func List() (runs []*Run, damaged []*Damaged, err error) {
	dir, err := runsDir()
	if err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("cannot list the runs: %w", err)
	}
	for _, entry := range entries {
		if !isID(entry.Name()) {
			continue
		}
		folder := filepath.Join(dir, entry.Name())
		switch r, err := load(folder); {
		case err == nil:
			runs = append(runs, r)
		case !errors.Is(err, fs.ErrNotExist): // else it is being made or removed
			damaged = append(damaged, &Damaged{entry.Name(), err, folder})
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int {
		return cmp.Or(b.Started().Compare(a.Started()), cmp.Compare(a.ID, b.ID))
	})
	return runs, damaged, nil
}

func isID(s string) bool {
	return len(s) == 2*idBytes && strings.Trim(s, "0123456789abcdef") == ""
}

// Find returns the run that ref names: by id, by name, or by a unique prefix
// of its id. An empty ref means the newest run of the current folder. If the
// run cannot be read, the error is a [*Damaged].
// A run whose project has been moved follows it.
func Find(ref string) (*Run, error) {
	r, err := find(ref)
	if here, dirErr := workingDir(""); err == nil && dirErr == nil {
		r.follow(here, ref != "")
	}
	return r, err
}

// FindLive is [Find], but an empty ref prefers the current folder's newest live run.
func FindLive(ref string) (*Run, error) {
	if ref == "" {
		runs, _, _ := List() // Find reports what fails
		if r, err := newestHere(slices.DeleteFunc(runs, func(r *Run) bool { return !r.Live() })); err == nil {
			return r, nil
		}
	}
	return Find(ref)
}

func find(ref string) (*Run, error) {
	if isID(ref) {
		if dir, err := runsDir(); err == nil {
			if r, err := load(filepath.Join(dir, ref)); err == nil {
				return r, nil
			}
		}
	}
	runs, damaged, err := List()
	if err != nil {
		return nil, err
	}
	if ref == "" {
		return newestHere(runs)
	}
	if i := slices.IndexFunc(runs, func(r *Run) bool { return r.Name == ref }); i >= 0 {
		return runs[i], nil
	}
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return !strings.HasPrefix(r.ID, ref) })
	damaged = slices.DeleteFunc(damaged, func(d *Damaged) bool { return !strings.HasPrefix(d.ID, ref) })
	switch matches := len(runs) + len(damaged); {
	case matches == 0:
		return nil, hint.Wrap(fmt.Errorf("%w: %q is no run's id or name", ErrNotFound, ref),
			"airlock ls lists the runs")
	case matches > 1:
		return nil, hint.Wrap(fmt.Errorf("%q is ambiguous: it is the start of %d runs' ids", ref, matches),
			"give more of the id, which airlock ls shows")
	case len(damaged) == 1:
		return nil, damaged[0]
	}
	return runs[0], nil
}

// newestHere prefers a run started in this very folder, and otherwise takes
// one whose project holds it.
func newestHere(runs []*Run) (*Run, error) {
	here, err := workingDir("")
	if err != nil {
		return nil, err
	}
	gone := map[string]bool{}
	for _, r := range runs {
		if _, known := gone[r.Project]; !known {
			_, err := os.Lstat(r.Project)
			gone[r.Project] = err != nil
		}
		if gone[r.Project] {
			r.follow(here, false)
		}
	}
	i := slices.IndexFunc(runs, func(r *Run) bool { return r.Dir == here })
	if i < 0 {
		i = slices.IndexFunc(runs, func(r *Run) bool { return fspath.Within(here, r.Project) })
	}
	if i < 0 { // something else may have taken the project's old path
		i = slices.IndexFunc(runs, func(r *Run) bool { return r.follow(here, false) && fspath.Within(here, r.Project) })
	}
	if i < 0 {
		return nil, hint.Wrap(fmt.Errorf("%w: none was started in %q", ErrNotFound, here),
			"start one with airlock run -- CMD, or name one from airlock ls")
	}
	return runs[i], nil
}

// workingDir returns dir, or else the current folder, as an absolute path
// without links.
func workingDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot find the current folder: %w", err), "cd to the project")
	}
	return dir, nil
}
