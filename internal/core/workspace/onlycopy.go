package workspace

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
)

// destroys reports whether a change takes away content that the user had, and
// had not committed. Reworking such content is no loss: that is what runs are for.
func (k *checkout) destroys(ctx context.Context, c *Change) bool {
	if c.Kind == Added || c.IsFolder() || c.MovedTo != nil || c.rebuildable || c.ignored && c.Kind != Deleted {
		return false
	}
	blobs := store.At(c.tree.dir)
	defer blobs.Close()
	had := storedContent(blobs, c.old.Blob)
	committed := k.files[rawPath(c.name)].Committed
	switch {
	case had.size == 0, committed != "" && had.isBlob(committed):
		return false
	case c.Kind == Deleted:
		return true
	case committed != "" && k.files[rawPath(c.name)].Staged == "":
		if data, _ := blobs.Read(c.old.Blob); hasMarkers(data) {
			return false // git made it, in a merge that has stopped
		}
	case c.now.size == had.size:
		if digest, err := c.digest(); err == nil && digest == c.old.Blob.Digest {
			return false // only its mode has changed
		}
	}
	base := storedContent(blobs, store.Blob{})
	if committed != "" {
		if c.newContent().isBlob(committed) {
			return true
		}
		data, err := k.repo.home(ctx).output(nil, maxTextSize, "cat-file", "blob", committed)
		if err != nil {
			return true
		}
		base = bytesContent(data)
	}
	text, err := textLines(base, had, c.newContent())
	return err != nil || text == nil || dropsAnEdit(text[0], text[1], text[2])
}

// dropsAnEdit reports whether now lacks one of the edits that lead from
// committed to had: none of its lines is left, and half of its new words are gone.
func dropsAnEdit(committed, had, now []string) bool {
	lines, written := map[string]bool{}, map[string]bool{}
	for _, line := range now {
		lines[strings.Join(words(line), " ")] = true
	}
	for _, added := range textdiff.Replacements(had, now) {
		for _, word := range words(added...) {
			written[word] = true
		}
	}
	survives := func(line string) bool { return len(words(line)) > 0 && lines[strings.Join(words(line), " ")] }
	for removed, added := range textdiff.Replacements(committed, had) {
		old := map[string]bool{}
		for _, word := range words(removed...) {
			old[word] = true
		}
		own := slices.DeleteFunc(words(added...), func(word string) bool { return old[word] })
		lost := slices.DeleteFunc(slices.Clone(own), func(word string) bool { return written[word] })
		if !slices.ContainsFunc(added, survives) && len(lost) > 0 && 2*len(lost) >= len(own) {
			return true
		}
	}
	return false
}

func words(lines ...string) []string {
	return strings.FieldsFunc(strings.Join(lines, ""), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
