package workspace

import (
	"bytes"
	"fmt"
	"io"

	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
)

// A content is one version of a file's bytes.
type content struct {
	size int64
	open func() (io.ReadCloser, error)
}

func storedContent(blobs *store.Store, blob store.Blob) content {
	return content{blob.Size, func() (io.ReadCloser, error) {
		r, err := blobs.Reader(blob)
		return io.NopCloser(r), err
	}}
}

func bytesContent(data []byte) content {
	return content{int64(len(data)), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

func (c *Change) newContent() content { return content{c.now.size, c.openNew} }

// textLines returns the lines of each version, or nil if any is binary or too
// large to be treated as text.
func textLines(versions ...content) ([][]string, error) {
	all := make([][]string, len(versions))
	for i, version := range versions {
		if version.size > maxTextSize {
			return nil, nil
		}
		r, err := version.open()
		if err != nil {
			return nil, err
		}
		data, err := readAtMost(r, maxTextSize)
		r.Close()
		if err != nil || bytes.IndexByte(data, 0) >= 0 || bytes.Count(data, []byte("\n")) > maxTextLines {
			return nil, err
		}
		all[i] = textdiff.Split(string(data))
	}
	return all, nil
}

// A Line is one line of a change, for a person. The sandbox chose its text.
type Line struct {
	Kind LineKind `json:"kind"`
	// Text has no line end. It starts with the diff's mark, unless it is a note.
	Text string `json:"text"`
	// Hunk counts from 1 the hunk that the line is in. It is 0 before the first.
	Hunk int `json:"hunk,omitempty"`
}

// LineKind says how to show a [Line].
type LineKind string

// The kinds of line.
const (
	LineNote    LineKind = "note" // about modes, links and binary content
	LineHunk    LineKind = "hunk"
	LineContext LineKind = "context"
	LineAdded   LineKind = "added"
	LineRemoved LineKind = "removed"
)

// Lines returns a change for a person to read.
func (c *Change) Lines() ([]Line, error) {
	var lines []Line
	note := func(format string, args ...any) {
		lines = append(lines, Line{Kind: LineNote, Text: fmt.Sprintf(format, args...)})
	}
	old := c.old
	if c.MovedFrom != nil {
		old = c.MovedFrom.old
		note("moved from %s", c.MovedFrom.Path)
	}
	switch was, now := old.Shape, c.now.shape; {
	case c.MovedTo != nil:
		note("moved to %s", c.MovedTo.Path)
		return lines, nil
	case was == absent:
		note("new %s", now.describe())
	case now == absent:
		note("deleted %s", was.describe())
	case was != now:
		note("%s became %s", was.describe(), now.describe())
	}
	if c.IsFolder() {
		return lines, nil
	}
	text, err := c.text(*old)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", c.Path, err)
	}
	if text == nil {
		note("binary or very large: size %d before, %d after", old.Blob.Size, c.now.size)
		return lines, nil
	}
	hunk := 0
	for line := range textdiff.Unified(text[0], text[1]) {
		if line[0] == '@' {
			hunk++
		}
		if line[0] != '\\' || !c.now.shape.isLink() && !old.Shape.isLink() {
			lines = append(lines, Line{lineKind(line[0]), line, hunk})
		}
	}
	return lines, nil
}

// text returns the lines of an older version and of the new one, as [textLines] does.
func (c *Change) text(old entry) ([][]string, error) {
	blobs := store.At(c.tree.dir)
	defer blobs.Close()
	return textLines(storedContent(blobs, old.Blob), c.newContent())
}

func lineKind(mark byte) LineKind {
	switch mark {
	case '@':
		return LineHunk
	case '+':
		return LineAdded
	case '-':
		return LineRemoved
	case ' ':
		return LineContext
	}
	return LineNote
}

func (s shape) describe() string {
	switch {
	case s.isLink():
		return "link"
	case s.isFolder():
		return fmt.Sprintf("folder (mode %03o)", uint16(s&permBits))
	}
	return fmt.Sprintf("file (mode %03o)", uint16(s&permBits))
}
