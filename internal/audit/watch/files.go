package watch

import (
	"context"
	"time"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
)

// compare reads the pinned path as the audit did, and reports what has changed.
func (w *watch) compare(ctx context.Context) (*recon.SBOM, error) {
	w.stamp, w.stamped = w.pin.Stamp(w.holes), time.Now()
	t, err := target.Open(ctx, w.pin.Path)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	sbom, _, err := recon.Read(ctx, t.Dir) // what cannot be read is a change
	if err != nil {
		return nil, err
	}
	for _, change := range w.pin.Changes(sbom, w.holes) {
		w.report(Change{File, change.Path, change.How})
	}
	return sbom, nil
}

// compareAgain is for a server that is running, and reads the files only if they look edited.
func (w *watch) compareAgain(ctx context.Context) {
	if len(w.pin.Files)+len(w.pin.Packages) > fewFiles && time.Since(w.stamped) < stampPause {
		return
	}
	if w.stamped = time.Now(); w.pin.Stamp(w.holes) == w.stamp {
		return
	}
	if _, err := w.compare(ctx); err != nil && ctx.Err() == nil {
		w.report(Change{File, w.pin.Path, "removed"})
	}
}
