package workspace

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// ErrNotChanged is wrapped by errors about a named path that matches nothing.
var ErrNotChanged = errors.New("not among the run's changes")

// A Selection says what to apply, as the flags of airlock apply do. The zero
// Selection means every unflagged change that git does not ignore, and the commits.
type Selection struct {
	// Paths names changes as [Change.Path] does, or folders above them. A
	// flagged change is chosen by its own name, but not by its folder's.
	Paths []string
	// Dir is the folder in which a person typed Paths, if any. A path that
	// starts with a dot folder, or that fits nothing otherwise, counts from there.
	Dir string
	// Flagged adds the flagged changes.
	Flagged bool
	// Ignored adds the files that git ignores.
	Ignored bool
	// Commits brings the commits home even though Paths is set.
	Commits bool
	// NoCommits leaves the commits where they are.
	NoCommits bool
}

// A Choice is a part of one [Diff].
type Choice struct {
	Changes  []*Change
	Branches []*Branch
	// Flagged lets a branch be fast-forwarded over flagged changes that only
	// its commits hold.
	Flagged bool
	// Held lists what was left out only for its flags, and is not applied yet.
	Held []*Change
}

// Select returns the changes that a selection names, applied or not.
func (d *Diff) Select(s Selection) (Choice, error) {
	choice := Choice{Flagged: s.Flagged}
	paths, err := d.workspace.spell(s.Dir, s.Paths, d.paths)
	if err != nil {
		return Choice{}, err
	}
	names := newNameSet(paths)
	consider := func(c *Change) {
		exact, inside := names.match(c.Path)
		switch {
		case !inside:
		case !c.Flagged() || s.Flagged || exact:
			choice.Changes = append(choice.Changes, c)
		case !c.Applied && !d.isImplied(c):
			choice.Held = append(choice.Held, c)
		}
	}
	for _, c := range d.Files {
		consider(c)
	}
	listed := maps.Clone(names)
	for _, g := range d.Ignored {
		for _, c := range g.Members {
			if names.wants(g, c, listed) || g.Repository == "" && s.Ignored || g.Repository == Added && s.Flagged {
				consider(c)
			}
		}
	}
	if missing := names.unmatched(); missing != "" {
		return Choice{}, hint.Wrap(fmt.Errorf("%q is %w", missing, ErrNotChanged),
			"airlock diff --stat lists the changes")
	}
	if !s.NoCommits && (len(s.Paths) == 0 || s.Commits) {
		choice.Branches = d.Branches
	}
	slices.SortFunc(choice.Changes, byPath)
	return choice, nil
}

// paths yields the path of every change.
func (d *Diff) paths(yield func(string) bool) {
	lists := [][]*Change{d.Files}
	for _, g := range d.Ignored {
		lists = append(lists, g.Members)
	}
	for _, list := range lists {
		for _, c := range list {
			if !yield(c.Path) {
				return
			}
		}
	}
}

// isImplied reports whether a change is to a folder that is not listed by itself.
func (d *Diff) isImplied(c *Change) bool {
	_, listed := slices.BinarySearchFunc(d.Files, c, byPath)
	return c.IsFolder() && !listed
}

// A nameSet holds the paths that a user named, and whether each has matched.
// An empty set matches everything.
type nameSet map[string]bool

func newNameSet(paths []string) nameSet {
	names := nameSet{}
	for _, p := range paths {
		names[plainPath(p)] = false
	}
	return names
}

// plainPath drops the slash at the end of a path, and keeps the "./" that
// tells a folder named "~" from the home folder.
func plainPath(p string) string {
	clean := path.Clean(p)
	if strings.HasPrefix(p, "./") && within("~", clean) {
		return "./" + clean
	}
	return clean
}

// match reports whether a path is named itself, and whether it or a folder above it is.
func (n nameSet) match(p string) (exact, inside bool) {
	if len(n) == 0 {
		return false, true
	}
	p = plainPath(p)
	for name := range n.covering(p) {
		n[name] = true
		exact, inside = exact || name == p, true
	}
	return exact, inside
}

// covering yields the names that are p or a folder above it.
func (n nameSet) covering(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		inProject := !path.IsAbs(p) && !within("~", p)
		for name := p; name != "" && name != "."; name = parent(name) {
			if _, ok := n[name]; ok && !yield(name) {
				return
			}
		}
		if _, ok := n["."]; ok && inProject {
			yield(".")
		}
	}
}

// wants reports whether a member of a group is named: by its own name, by its
// ignored folder's, or by that of a folder in which nothing else has changed.
func (n nameSet) wants(g *Group, c *Change, listed nameSet) bool {
	for name := range n.covering(plainPath(c.Path)) {
		if name == plainPath(c.Path) || !g.Loose && within(plainPath(g.Path), name) || !listed[name] && g.Repository == "" {
			return true
		}
	}
	return false
}

func (n nameSet) unmatched() string {
	var missing []string
	for name, matched := range n {
		if !matched {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return slices.Min(missing)
}
