// Package run is the door through which a command or an agent works on a copy
// of a project. [Start] makes a run and [Run.Resume] goes on with it; [Find]
// and [List] look runs up; [Run.Remove] and [Collect] discard them.
//
// Each run is one folder in Airlock's state, described in docs/formats/runs.md.
// The package prints nothing: what a person should hear goes to callbacks.
package run

import (
	"path/filepath"

	"github.com/airlock/airlock/internal/core/timeline"
)

// Folders of Airlock's state.
const (
	runsFolder = "runs"
	// copiesFolder is package workspace's cache.
	copiesFolder = "cache"
	// basesFolder holds the layers that the runs of a large project share.
	basesFolder = "bases"
)

// What a run's folder holds.
const (
	recordFile   = "run.json"
	timelineFile = "timeline.jsonl"
	endingFile   = "ending.json"
	workspaceDir = "workspace"
	homeDir      = "home"
)

// A Run is a stored run, as it was when it was looked up.
type Run struct {
	Record
	folder string
}

// WorkspaceDir returns the folder that package workspace keeps for this run.
func (r *Run) WorkspaceDir() string { return filepath.Join(r.folder, workspaceDir) }

// TimelinePath returns the file that package timeline reads.
func (r *Run) TimelinePath() string { return filepath.Join(r.folder, timelineFile) }

// home returns the folder that the sandbox sees as the user's home.
func (r *Run) home() string { return filepath.Join(r.folder, homeDir) }

// Writers says which process last changed each of the project's files. It is
// a courtesy to the reviewer, so a damaged timeline yields what could be read.
func (r *Run) Writers() timeline.Writers {
	writers, _ := timeline.ReadWriters(r.TimelinePath(), r.Project)
	return writers
}

// Status says how far a run has come.
type Status string

// The states of a run.
const (
	Running  Status = "running"
	Finished Status = "finished" // the command ended, with whatever exit code
	Killed   Status = "killed"   // Airlock was killed; the work so far is kept
	Failed   Status = "failed"   // the sandbox itself failed
)

// Status returns the run's state now, and brings r up to date with it.
func (r *Run) Status() Status {
	if r.Last().Ended.IsZero() {
		if r.locked() {
			return Running
		}
		r.reload() // it may have ended since it was looked up
	}
	switch last := r.Last(); {
	case last.Ended.IsZero():
		return Killed
	case last.Error != "":
		return Failed
	}
	return Finished
}

// Live reports whether a sandbox is at work on the run's copy.
func (r *Run) Live() bool { return r.Status() == Running }

// reload reads the record again, and keeps the old one if it cannot.
func (r *Run) reload() {
	if fresh, err := load(r.folder); err == nil {
		r.Record = fresh.Record
	}
}
