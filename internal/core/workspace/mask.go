package workspace

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
	"github.com/airlock/airlock/internal/rules/risk"
	"github.com/airlock/airlock/internal/rules/secrets"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

func isLineOf(data []byte) func(string) bool {
	lines := map[string]bool{}
	for line := range strings.Lines(string(data)) {
		lines[strings.TrimRight(line, "\r\n")] = true
	}
	return func(line string) bool { return lines[strings.TrimRight(line, "\r\n")] }
}

func hasPlaceholder(data []byte) bool { return bytes.Contains(data, []byte(secrets.Placeholder)) }

func (t *tree) isMasked(name string) bool { return slices.Contains(t.Masked, rawPath(name)) }

// Masked returns the files whose secrets are placeholders in the copy.
func (w *Workspace) Masked() (names []string) {
	for _, t := range w.trees {
		for _, name := range t.Masked {
			names = append(names, t.display(string(name)))
		}
	}
	return names
}

// flagMasked flags the changes that would cost the user a secret which the run never saw.
func (d *Diff) flagMasked(changes []*Change) {
	if len(d.workspace.Masked()) == 0 {
		return
	}
	blobs := store.At(d.workspace.dir)
	defer blobs.Close()
	for _, c := range changes {
		if c.IsFolder() || c.rebuildable || c.old.Blob.Size > maxTextSize {
			continue
		}
		now, _ := c.readNew(maxTextSize) // what cannot be read has kept no placeholder
		masked := c.tree.isMasked(c.name)
		if !masked && !hasPlaceholder(now) {
			continue
		}
		old, _ := blobs.Read(c.old.Blob)
		if !masked && !hasPlaceholder(old) {
			c.flag(risk.HoldsPlaceholder())
		}
		isKept := isLineOf(now)
		for line := range strings.Lines(string(old)) {
			if masked && strings.Contains(line, secrets.Placeholder) && !isKept(line) {
				c.flag(risk.Destroys())
			}
		}
	}
}

// checkPlaceholders refuses to put a file that was made from a masked one in
// the place of the user's own. c is nil in an undo.
func (r resolver) checkPlaceholders(c *Change, h hop, yours entry) error {
	if c == nil || !r.masked || c.tree.isMasked(c.name) || h.to.Blob.Size > maxTextSize ||
		yours.Shape == absent && c.MovedFrom == nil {
		return nil
	}
	now, err := r.blobs.Read(h.to.Blob)
	if err != nil || !hasPlaceholder(now) {
		return err
	}
	if old, err := r.blobs.Read(yours.Blob); err != nil || hasPlaceholder(old) {
		return err
	}
	return errPlaceholder
}

const errPlaceholder = clash("it would put a placeholder where you have a real secret; make this change by hand")

// resolveMasked is [resolver.resolve] for a masked file. It merges with the
// user's version masked, and then gives each line that the run left alone its
// secrets back. So a run cannot move a secret into a line of its own making.
func (r resolver) resolveMasked(name string, h hop, yours entry) (entry, bool, error) {
	if !yours.Shape.isFile() || yours.Blob.Size > maxTextSize {
		return r.resolve(h, yours)
	}
	unmasked, err := r.blobs.Read(yours.Blob)
	if err != nil {
		return entry{}, false, err
	}
	base, err := r.blobs.Read(h.from.Blob)
	if err != nil {
		return entry{}, false, err
	}
	data := secrets.Mask(name, unmasked, isLineOf(base))
	masked := entry{Shape: yours.Shape}
	if masked.Blob, err = r.pack.Add(data, h.from.Blob); err != nil {
		return entry{}, false, err
	}
	result, merged, clashed := r.resolve(h, masked)
	if result.Blob.Digest == masked.Blob.Digest {
		result.Blob = yours.Blob
		return result, merged, clashed
	}
	if !result.Shape.isFile() {
		return result, merged, clashed
	}
	realLines, maskedLines := textdiff.Split(string(textfile.Decode(unmasked))), textdiff.Split(string(data))
	originals := map[string]string{}
	for i, line := range maskedLines {
		if len(realLines) == len(maskedLines) && strings.Contains(line, secrets.Placeholder) {
			originals[strings.TrimRight(line, "\r\n")] = strings.TrimRight(realLines[i], "\r\n")
		}
	}
	if data, err = r.blobs.Read(result.Blob); err != nil {
		return entry{}, false, err
	}
	var restored []byte
	if bom := []byte("\ufeff"); bytes.HasPrefix(unmasked, bom) && !bytes.HasPrefix(data, bom) {
		restored = bom
	}
	for line := range strings.Lines(string(data)) {
		text := strings.TrimRight(line, "\r\n")
		original, known := originals[text]
		if !known && strings.Contains(text, secrets.Placeholder) {
			return entry{}, false, errPlaceholder
		}
		restored = append(append(restored, cmp.Or(original, text)...), line[len(text):]...)
	}
	result.Blob, err = r.pack.Add(restored, yours.Blob)
	return result, merged, firstError(err, clashed)
}

// secretFiles returns the projects' files of secrets that the copy had unmasked
// at the start, and that were not committed.
func (w *Workspace) secretFiles(ctx context.Context) map[string][]byte {
	found, files := map[string][]byte{}, w.newReader()
	defer files.close()
	for _, t := range w.trees {
		start, err := t.manifest()
		if err != nil || t.Role != roleProject {
			continue
		}
		m := newMasker(ctx, string(t.Source))
		start.walk("", func(name string, n *node) {
			text := func() string { return string(files.read(t, atStart, name)) }
			if _, inGit := t.gitName(name); !inGit && n.Shape.isFile() && !t.isMasked(name) &&
				(n.source == stamp{} || sensitive.InProject(name) != nil) && hasSecrets(name, n.Blob.Size, text) &&
				m.committed()[name] == "" {
				found[t.display(name)] = []byte(text())
			}
		})
	}
	return found
}

// Unmasked returns the files that gave the copy real secrets.
func (w *Workspace) Unmasked(ctx context.Context) (names []string) {
	for name, data := range w.secretFiles(ctx) {
		if len(secrets.Values(name, data)) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// secretValues returns the real secrets that the copy had, but for those so short that any file may have them.
func (w *Workspace) secretValues(ctx context.Context) (values []string) {
	for name, data := range w.secretFiles(ctx) {
		values = append(values, secrets.Values(name, data)...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecret })
}
