package workspace

import (
	"bufio"
	"crypto/sha1"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
	"github.com/airlock/airlock/internal/rules/risk"
)

// WritePatch writes changes as a patch that git apply takes at the project's
// root. Text that could steer a terminal is written as a binary patch, after a
// comment that shows it.
//
// What git apply would refuse or cannot express comes first, as comments that
// it skips: folders, modes other than the executable bit, files in .git, and
// files outside the project.
func (d *Diff) WritePatch(w io.Writer, changes []*Change) error {
	files := d.workspace.newReader()
	defer files.close()
	p := patcher{out: bufio.NewWriter(w), blobs: files.blobs, hashSize: sha1.Size}
	if repo, ok := d.workspace.repositoryAt(files, atStart, d.workspace.trees[0], ""); ok {
		p.hashSize = repo.hashSize(files)
	}
	var patchable []*Change
	for _, c := range changes {
		if why := c.whyNoPatch(); why == "" {
			patchable = append(patchable, c)
		} else if err := p.comment(c, why); err != nil {
			return err
		}
	}
	included := map[*Change]bool{}
	for _, c := range patchable {
		included[c] = true
	}
	for _, c := range patchable {
		from := c
		if included[c.MovedTo] {
			continue
		} else if included[c.MovedFrom] {
			from = c.MovedFrom
		}
		if err := p.change(from, c); err != nil {
			return fmt.Errorf("cannot write the patch for %q: %w", c.Path, err)
		}
	}
	return p.out.Flush()
}

func (c *Change) whyNoPatch() string {
	parts := strings.Split(risk.Fold(c.name), "/")
	switch {
	case c.tree.index > 0:
		return "it is outside the project"
	case slices.Contains(parts, ".git"),
		slices.Contains(parts, ".gitmodules") && (c.now.shape.isLink() || c.old.Shape.isLink()):
		return "git apply refuses this path"
	case c.IsFolder():
		return "a patch holds no folders"
	case max(c.now.size, c.old.Blob.Size) > maxPatchedSize:
		return "it is too large for git apply"
	case c.old.Shape != c.now.shape && c.old.Shape.gitMode() == c.now.shape.gitMode() && c.old.Blob.Size == c.now.size:
		if digest, err := c.digest(); err == nil && digest == c.old.Blob.Digest {
			return "a patch holds only the executable bit of a mode"
		}
	}
	return ""
}

func (s shape) gitMode() string {
	switch {
	case s == absent:
		return ""
	case s.isLink():
		return "120000"
	case s&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// A patcher leaves write errors for Flush to report.
type patcher struct {
	out      *bufio.Writer
	blobs    *store.Store
	hashSize int
}

func (p patcher) comment(c *Change, why string) error {
	fmt.Fprintf(p.out, "# %s %s (not in this patch: %s)\n", c.Kind, visible.Line(c.Path), why)
	lines, err := c.Lines()
	for _, line := range lines {
		fmt.Fprintf(p.out, "#   %s\n", visible.Text(line.Text))
	}
	return err
}

type version struct {
	name string
	mode string // empty if there is no such version
	content
}

// change writes what leads from the old version of from to the new one of c.
func (p patcher) change(from, c *Change) error {
	old := version{from.name, from.old.Shape.gitMode(), storedContent(p.blobs, from.old.Blob)}
	now := version{c.name, c.now.shape.gitMode(), c.newContent()}
	if c.Kind != Modified || c.old.Shape.sameType(c.now.shape) {
		return p.file(old, now)
	}
	none := version{name: c.name, content: storedContent(p.blobs, store.Blob{})}
	if err := p.file(old, none); err != nil {
		return err
	}
	return p.file(none, now)
}

func (p patcher) file(old, now version) error {
	oldID, err := p.objectName(old)
	if err != nil {
		return err
	}
	newID, err := p.objectName(now)
	if err != nil {
		return err
	}
	text, err := textLines(old.content, now.content)
	if err != nil {
		return err
	}
	var hunks []string
	if text != nil {
		hunks = slices.Collect(textdiff.Unified(text[0], text[1]))
	}
	if slices.ContainsFunc(hunks, steersTerminal) {
		text = nil
		fmt.Fprintf(p.out, "# %s has control characters, so its patch is binary:\n", visible.Line(now.name))
		for _, line := range hunks {
			fmt.Fprintf(p.out, "#   %s\n", visible.Text(line))
		}
	}
	from, to := gitfile.Quote("a/"+old.name), gitfile.Quote("b/"+now.name)
	fmt.Fprintf(p.out, "diff --git %s %s\n", from, to)
	sameMode := ""
	switch {
	case old.mode == "":
		fmt.Fprintf(p.out, "new file mode %s\n", now.mode)
		from = "/dev/null"
	case now.mode == "":
		fmt.Fprintf(p.out, "deleted file mode %s\n", old.mode)
		to = "/dev/null"
	case old.mode != now.mode:
		fmt.Fprintf(p.out, "old mode %s\nnew mode %s\n", old.mode, now.mode)
	default:
		sameMode = " " + now.mode
	}
	if old.name != now.name {
		fmt.Fprintf(p.out, "rename from %s\nrename to %s\n", gitfile.Quote(old.name), gitfile.Quote(now.name))
	}
	if oldID == newID {
		return nil
	}
	fmt.Fprintf(p.out, "index %s..%s%s\n", oldID, newID, sameMode)
	switch {
	case text == nil:
		return p.binary(now.content, old.content)
	case old.size+now.size > 0:
		fmt.Fprintf(p.out, "--- %s\n+++ %s\n", endName(from), endName(to))
		for _, line := range hunks {
			fmt.Fprintln(p.out, line)
		}
	}
	return nil
}

// steersTerminal reports whether a line could hide or forge other text. The
// carriage return of a Windows line end cannot.
func steersTerminal(line string) bool {
	return strings.ContainsFunc(strings.TrimSuffix(line, "\r"), func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' && r != '\f' || unicode.Is(unicode.Bidi_Control, r)
	})
}

// endName marks the end of a name that has spaces, as git does for patch(1).
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// binary writes the new content, then the old, for git apply --reverse.
func (p patcher) binary(versions ...content) error {
	fmt.Fprintln(p.out, "GIT binary patch")
	for _, version := range versions {
		r, err := version.open()
		if err != nil {
			return err
		}
		err = gitfile.WriteLiteral(p.out, r, version.size)
		r.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (p patcher) objectName(v version) (string, error) {
	if v.mode == "" {
		return strings.Repeat("0", 2*p.hashSize), nil
	}
	r, err := v.open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	return blobName(r, v.size, p.hashSize)
}
