package fix

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/judge"
	"github.com/airlock/airlock/internal/fix/patch"
)

// A sealedPatch is a fixer's work, in memory that no sandbox can reach. These
// bytes are both what is judged and what is handed back.
type sealedPatch struct {
	text []byte
	// unfit says why there is no text, although there are changes.
	unfit string
	// objections are what the judge will fail the patch for, unseen.
	objections, notes []string
}

// seal turns the changes in a copy, which no sandbox has, into a patch.
func (a *attempt) seal(ctx context.Context, work *frozen.Copy, guard judge.Guard) (s sealedPatch, err error) {
	diff, err := work.Diff(ctx)
	if err != nil {
		return s, fmt.Errorf("cannot find what the fixer changed: %w", err)
	}
	if len(diff.Skipped) > 0 {
		s.unfit = fmt.Sprintf("the fixer left %q so that it cannot be compared: %s", diff.Skipped[0].Path,
			diff.Skipped[0].Reason)
		return s, nil
	}
	var kept []*workspace.Change
	var stray, flagged []string
	var size int64
	for _, change := range diff.Files {
		switch {
		case change.IsFolder(), slices.ContainsFunc(strings.Split(change.Path, "/"), frozen.IsUnwanted):
		case change.Kind != workspace.Deleted && guard.IsStray(change.Path, change.Kind == workspace.Added):
			stray = append(stray, change.Path)
		default:
			if kept, size = append(kept, change), size+change.Size(); change.Flagged() {
				flagged = append(flagged, change.Path)
			}
		}
	}
	var ignored []string
	for _, group := range diff.Ignored {
		for _, change := range group.Members {
			if change.Kind == workspace.Modified && guard.Checks.Editable.Match(change.Path) {
				ignored = append(ignored, change.Path)
			}
		}
	}
	if len(ignored) > 0 {
		s.notes = append(s.notes, "changes to files that git ignores were left out of the patch: "+judge.Some(ignored))
	}
	if len(stray) > 0 {
		s.notes = append(s.notes, "files that are not editable were left out of the patch: "+judge.Some(stray))
	}
	if len(flagged) > 0 {
		s.notes = append(s.notes,
			"the patch changes files that your machine or CI may run unasked: "+judge.Some(flagged))
	}
	text := &boundedBuffer{room: patch.MaxSize}
	if size <= maxChanged {
		err = diff.WritePatch(text, kept)
	}
	if size > maxChanged || text.room < 0 {
		s.unfit = fmt.Sprintf("the fixer's changes are too large for a patch, whose limit is %d MiB", patch.MaxSize>>20)
		return s, nil
	}
	if s.text = text.data.Bytes(); err != nil || len(s.text) == 0 {
		return s, err
	}
	if parsed, err := patch.Parse(s.text); err == nil { // else the judge says why
		if s.objections = guard.Objections(parsed); a.tree.Prefix != "" {
			s.text = parsed.FromTop(a.tree.Prefix)
		}
	}
	return s, nil
}

// A boundedBuffer's room is below zero once too much was written.
type boundedBuffer struct {
	data bytes.Buffer
	room int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		return 0, bytes.ErrTooLarge
	}
	return b.data.Write(p)
}
