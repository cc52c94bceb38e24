package workspace

import (
	"cmp"
	"fmt"

	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
)

// A clash says why a change cannot be made without losing something of the user's.
type clash string

func (c clash) Error() string { return string(c) }

// A hop is a change from one version of a place to another.
type hop struct{ from, to entry }

// A resolver carries a change over to a version that the user may have edited.
type resolver struct {
	blobs *store.Store
	pack  *store.Writer
	// markers writes both sides of overlapping edits into the file.
	markers bool
	// masked says that the copy has placeholders.
	masked bool
}

// An overlap is a clash that conflict markers can express.
type overlap struct{ clash }

func (o overlap) Unwrap() error { return o.clash }

// keep stores content again, in the pack that will be synced, unless known holds the same.
func (r resolver) keep(blob, known store.Blob) (store.Blob, error) {
	if blob.Digest == known.Digest {
		return known, nil
	}
	content, err := r.blobs.Reader(blob)
	if err != nil {
		return store.Blob{}, err
	}
	return r.pack.AddStream(content, blob)
}

// resolve returns what the user's version becomes, and whether that took a merge.
// With markers, the result is good beside an [overlap].
func (r resolver) resolve(h hop, yours entry) (result entry, merged bool, err error) {
	plain := entry{yours.Shape &^ specialBits, yours.Blob}
	switch {
	case h.from.equal(h.to), yours.equal(h.to):
		return yours, false, nil
	case yours.equal(h.from):
		return h.to, false, nil
	case yours.Shape == absent:
		return entry{}, false, clash("you have deleted it since")
	case h.from.Shape == absent && yours.Shape.sameType(h.to.Shape) && yours.Blob.Digest == h.to.Blob.Digest:
		return yours, false, nil
	case h.from.Shape == absent && yours.Shape.isFile() && h.to.Shape.isFile():
		result = yours
		result.Blob, err = r.mergeText(h, yours.Blob, "you have made a different file of that name")
		return result, true, err
	case h.from.Shape == absent:
		return entry{}, false, clash("you have made a different file of that name")
	case h.to.Shape == absent && (plain.equal(h.from) || yours.Shape.isFolder()):
		return h.to, false, nil
	case h.to.Shape == absent:
		return entry{}, false, clash("you have changed it since, and this would delete it")
	case !yours.Shape.sameType(h.from.Shape) || !yours.Shape.sameType(h.to.Shape) || yours.Shape.isLink():
		return entry{}, false, clash("you have changed it since, and links cannot be merged")
	}
	if result.Shape, err = mergeModes(h, yours.Shape); err != nil {
		return entry{}, false, err
	}
	switch {
	case h.to.Blob.Digest == h.from.Blob.Digest, h.to.Blob.Digest == yours.Blob.Digest:
		result.Blob = yours.Blob
	case yours.Blob.Digest == h.from.Blob.Digest:
		result.Blob = h.to.Blob
	default:
		result.Blob, err = r.mergeText(h, yours.Blob, "")
	}
	if result.Shape.isFile() && result.Blob.Digest != yours.Blob.Digest {
		result.Shape &^= specialBits // new content never inherits a set-user-id bit
	}
	return result, !plain.equal(h.from), err
}

func mergeModes(h hop, yours shape) (shape, error) {
	from, to, plain := h.from.Shape&^specialBits, h.to.Shape&^specialBits, yours&^specialBits
	switch {
	case from == to, plain == to:
		return yours, nil
	case plain == from:
		return to | yours&specialBits, nil
	}
	return absent, clash("you have changed its mode since, to a different one")
}

// mergeText merges three ways. why, if set, is the reason for any clash.
func (r resolver) mergeText(h hop, yours store.Blob, why clash) (store.Blob, error) {
	text, err := textLines(storedContent(r.blobs, h.from.Blob), storedContent(r.blobs, yours),
		storedContent(r.blobs, h.to.Blob))
	if err != nil {
		return store.Blob{}, err
	}
	if text == nil {
		return store.Blob{}, cmp.Or(why, "you have changed it since, and it is binary or too large to merge")
	}
	merged, line := textdiff.Merge(text[0], text[1], text[2])
	var overlapping error
	if line > 0 || why != "" && !r.markers {
		overlapping = overlap{cmp.Or(why,
			clash(fmt.Sprintf("you have changed the same lines since, near line %d", line)))}
		if !r.markers {
			return store.Blob{}, overlapping
		}
	}
	blob, err := r.pack.Add([]byte(merged), yours)
	return blob, firstError(err, overlapping)
}
