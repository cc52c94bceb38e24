package run

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/workspace"
)

// trashPrefix starts the name of a folder that is being removed.
const trashPrefix = "trash-"

// Remove discards the run with its copy, home, timeline and undo data. Its
// receipts stay. It fails while the run is in use.
func (r *Run) Remove() error {
	release, err := r.Lock()
	if err != nil {
		return err
	}
	defer release()
	defer workspace.SweepBases(filepath.Join(filepath.Dir(filepath.Dir(r.folder)), basesFolder), cacheLife)
	return discard(r.folder)
}

// Remove discards a run that cannot be read.
func (d *Damaged) Remove() error {
	return (&Run{Record: Record{ID: d.ID}, folder: d.folder}).Remove()
}

// discard renames a folder before it empties it, so that a crash never leaves
// half a run, whose missing files would look like deletions.
func discard(folder string) error {
	trash := filepath.Join(filepath.Dir(folder), trashPrefix+filepath.Base(folder))
	err := workspace.Remove(trash)
	if err == nil {
		err = os.Rename(folder, trash)
	}
	if err == nil {
		err = workspace.Remove(trash)
	}
	if err != nil {
		return fmt.Errorf("cannot remove %q: %w", folder, err)
	}
	return nil
}
