package workspace

import (
	"encoding/json"
	"io"
	"io/fs"
	"slices"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/rules/risk"
)

// Kind says what happened to a path.
type Kind string

// The kinds of change. A move is a deletion and an addition that name each other.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// A Change is a file, link or folder that differs from what it was at the start.
type Change struct {
	// Path is relative to the project's root; outside it, it is absolute or
	// starts with the [Extra]'s label. A folder's ends in a slash. The sandbox
	// chose it, so show it only through package visible.
	Path string
	Kind Kind
	// Flags say why the change is applied only on request.
	Flags []risk.Flag
	// Applied says that the change, as it is now, has been applied.
	Applied bool
	// MovedFrom is set for the addition of a move, and MovedTo for its deletion.
	MovedFrom, MovedTo *Change

	tree *tree
	name string
	old  *entry
	now  sighting
	// whole holds all the changes of the move or the worktree that this is part of.
	whole *[]*Change
	// ignored says that the change is a member of a group that git ignores, and
	// rebuildable that a tool can make it again.
	ignored, rebuildable bool
	// committed says that the change is at home as part of a commit.
	committed bool
}

// nothing is the old version of what is added.
var nothing entry

// A sighting is what a scan saw in a copy.
type sighting struct {
	shape shape
	size  int64
	stamp stamp
	// blob is the content, if it has been stored.
	blob store.Blob
}

func (s sighting) isStored() bool { return s.blob.Digest != store.Digest{} }

func sightingOf(info fs.FileInfo) sighting {
	switch {
	case info == nil:
		return sighting{}
	case info.IsDir():
		return sighting{shape: shapeOf(info)}
	}
	return sighting{shapeOf(info), info.Size(), stampOf(info), store.Blob{Size: info.Size()}}
}

func newChange(t *tree, name string, old *entry, now sighting) *Change {
	c := &Change{Path: t.display(name), Kind: Modified, tree: t, name: name, old: old, now: now}
	switch {
	case old.Shape == absent:
		c.Kind = Added
	case now.shape == absent:
		c.Kind = Deleted
	}
	if c.IsFolder() {
		c.Path += "/"
	}
	return c
}

// IsFolder reports whether the change is to a folder itself.
func (c *Change) IsFolder() bool { return c.old.Shape.isFolder() || c.now.shape.isFolder() }

// Flagged reports whether the change is left out unless the user asks for it.
func (c *Change) Flagged() bool { return len(c.Flags) > 0 }

// Together returns the changes that are applied with this one or not at all,
// itself among them.
func (c *Change) Together() []*Change {
	if c.whole == nil {
		return []*Change{c}
	}
	return *c.whole
}

// Label returns the word that starts the change's row in a list.
func (c *Change) Label() string {
	if c.MovedFrom != nil || c.MovedTo != nil {
		return "moved"
	}
	return string(c.Kind)
}

// Title returns the rest of that row: the path, or both paths of a move.
func (c *Change) Title() string {
	switch {
	case c.MovedFrom != nil:
		return c.MovedFrom.Path + " -> " + c.Path
	case c.MovedTo != nil:
		return c.MovedTo.Title()
	}
	return c.Path
}

// Size returns the size of the new content.
func (c *Change) Size() int64 { return c.now.size }

func (c *Change) flag(flags ...risk.Flag) {
	for _, flag := range flags {
		if !slices.ContainsFunc(c.Flags, func(have risk.Flag) bool { return have.Name == flag.Name }) {
			c.Flags = append(c.Flags, flag)
		}
	}
}

// MarshalJSON writes {path, change, flags, reasons, applied}, path_base64 for a
// path that is not UTF-8, and moved_from or moved_to for a move.
func (c *Change) MarshalJSON() ([]byte, error) {
	doc := struct {
		Path    string   `json:"path"`
		Raw     []byte   `json:"path_base64,omitempty"`
		Change  Kind     `json:"change"`
		From    string   `json:"moved_from,omitempty"`
		To      string   `json:"moved_to,omitempty"`
		Flags   []string `json:"flags"`
		Reasons []string `json:"reasons,omitempty"`
		Applied bool     `json:"applied"`
	}{Path: c.Path, Change: c.Kind, Flags: risk.Names(c.Flags), Applied: c.Applied}
	if !utf8.ValidString(c.Path) {
		doc.Raw = []byte(c.Path)
	}
	if c.MovedFrom != nil {
		doc.From = c.MovedFrom.Path
	} else if c.MovedTo != nil {
		doc.To = c.MovedTo.Path
	}
	for _, flag := range c.Flags {
		doc.Reasons = append(doc.Reasons, flag.Reason)
	}
	return json.Marshal(doc)
}

var errStale = hint.New("it has changed in the copy since the list was made",
	"look at the run's changes again")

// inCopy calls use with the new version of a file or link, if that is still
// the one that was listed and flagged.
func (c *Change) inCopy(use func(dir *folder, info fs.FileInfo) error) error {
	top, err := openTop(c.tree.copyPath(), true)
	if err != nil {
		return err
	}
	defer top.Close()
	return c.below(top, use)
}

// below is [Change.inCopy] for a copy that is open.
func (c *Change) below(top *folder, use func(dir *folder, info fs.FileInfo) error) error {
	return top.at(c.name, func(dir *folder, info fs.FileInfo) error {
		seen := sightingOf(info)
		if seen.shape&0o400 == 0 && seen.shape.isFile() {
			seen.stamp.changed = c.now.stamp.changed // reading it takes a chmod
		}
		if seen != c.now {
			return errStale
		}
		return use(dir, info)
	})
}

// openNew opens the new content.
func (c *Change) openNew() (r io.ReadCloser, err error) {
	if c.now.shape == absent || c.IsFolder() {
		return io.NopCloser(io.MultiReader()), nil
	}
	if blob, ok, err := c.parked(); err != nil {
		return nil, err
	} else if ok {
		return store.Open(c.tree.dir, blob)
	}
	err = c.inCopy(func(dir *folder, info fs.FileInfo) error {
		r, err = dir.content(info)
		return err
	})
	return r, err
}

func (c *Change) readNew(limit int64) ([]byte, error) {
	r, err := c.openNew()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readAtMost(r, limit)
}
