package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/risk"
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
	// Hunks takes only these of the one file in Paths, counted from 1.
	Hunks []int
	Manner
}

// A Manner says how a choice is applied.
type Manner struct {
	// Merge writes conflict markers where the user's edits and the run's overlap.
	Merge bool
	// Here goes ahead although another branch or repository is at the project's path.
	Here bool
	// OnlyBranches leaves the work tree and the index alone. BranchName, if set,
	// is for the branch that the run ended on.
	OnlyBranches bool
	BranchName   string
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
	// Hunks narrows some changes to these hunks of their [Change.Lines].
	Hunks map[*Change][]int
	// Ticked says that a person chose each branch with its flags in sight.
	Ticked bool
	// Completes also moves a branch that was not chosen, if this apply brings
	// the last of its files after earlier ones brought the others.
	Completes bool
	Manner
}

// named returns the branch that BranchName is for.
func (c Choice) named() *Branch {
	i := slices.IndexFunc(c.Branches, func(b *Branch) bool { return b.checkout.branch == b && b.Repository == "" })
	if i < 0 {
		i = slices.IndexFunc(c.Branches, func(b *Branch) bool {
			return strings.HasPrefix(b.Ref, branchSpace) && b.To != ""
		})
	}
	if i < 0 {
		return nil
	}
	return c.Branches[i]
}

// Select returns the changes that a selection names, applied or not.
func (d *Diff) Select(s Selection) (Choice, error) {
	choice := Choice{Flagged: s.Flagged, Manner: s.Manner, Completes: !s.NoCommits}
	if !s.NoCommits && (len(s.Paths) == 0 || s.Commits) {
		if choice.Branches = d.Branches; d.unlisted != nil {
			return Choice{}, hint.Wrap(fmt.Errorf("cannot list the run's commits: %w", d.unlisted),
				"airlock apply --no-commits applies only the files, and airlock resume -- git status shows "+
					"what git finds")
		}
	}
	if s.OnlyBranches {
		return choice, choice.checkBranchName()
	}
	paths, err := d.workspace.spell(s.Dir, s.Paths, d.paths)
	if err != nil {
		return Choice{}, err
	}
	names := newNameSet(paths)
	var wanted []*Change
	named := map[*Change]bool{}
	consider := func(c *Change) {
		if exact, inside := names.match(c.Path); inside {
			wanted, named[c] = append(wanted, c), exact
		}
	}
	for _, c := range d.Files {
		consider(c)
	}
	listed := maps.Clone(names)
	for _, g := range d.Ignored {
		byFlag := g.Repository == Added && s.Flagged || g.Repository == "" && !g.Worktree && s.Ignored
		for _, c := range g.Members {
			if names.wants(g, c, listed) || byFlag || g.Worktree && s.Flagged && c.tree.Role == roleOutside {
				consider(c)
			}
		}
	}
	if missing := names.unmatched(); missing != "" {
		return Choice{}, hint.Wrap(fmt.Errorf("%q is %w", missing, ErrNotChanged),
			"airlock diff --stat lists the changes")
	}
	allowed := map[*Change]bool{} // by the first of each whole
	for _, c := range wanted {
		parts := c.Together()
		if _, judged := allowed[parts[0]]; !judged {
			if allowed[parts[0]] = s.Flagged || isNamedEnough(parts, named); allowed[parts[0]] {
				choice.Changes = append(choice.Changes, parts...)
			}
		}
		if !allowed[parts[0]] && !c.Applied && !d.isImplied(c) {
			choice.Held = append(choice.Held, c)
		}
	}
	slices.SortFunc(choice.Changes, byPath)
	return choice, choice.narrow(s, named)
}

// isNamedEnough reports whether changes that go together are unflagged or
// named: one of them, and each that has a flag of its own.
func isNamedEnough(parts []*Change, named map[*Change]bool) bool {
	isNamed := func(c *Change) bool { return named[c] || named[c.MovedFrom] || named[c.MovedTo] }
	needsName := func(c *Change) bool {
		inWorktree := slices.Contains(c.Flags, risk.InWorktree())
		return !isNamed(c) && slices.ContainsFunc(c.Flags, func(flag risk.Flag) bool {
			return flag.Name != risk.Move && flag.Name != risk.Worktree && (flag.Name != risk.Outside || !inWorktree)
		})
	}
	return !slices.ContainsFunc(parts, (*Change).Flagged) ||
		slices.ContainsFunc(parts, isNamed) && !slices.ContainsFunc(parts, needsName)
}

// narrow keeps only the selection's hunks.
func (c *Choice) narrow(s Selection, named map[*Change]bool) error {
	if len(s.Hunks) == 0 {
		return nil
	}
	i := slices.IndexFunc(c.Changes, func(change *Change) bool { return named[change] && !change.IsFolder() })
	if len(s.Paths) != 1 || i < 0 {
		return hint.New("hunks are counted in one file", "write --file PATH --hunk N")
	}
	numbers, err := cmp.Or(c.Changes[i].MovedTo, c.Changes[i]).checkHunks(s.Hunks)
	c.Hunks = map[*Change][]int{c.Changes[i]: numbers}
	return err
}

func (c Choice) checkBranchName() error {
	switch {
	case len(c.Branches) == 0 || c.BranchName != "" && c.named() == nil:
		return hint.New("the run has made no commits to bring as a branch", "airlock apply brings its files")
	case c.BranchName != "" && (!gitfile.IsRefName(branchSpace+c.BranchName) || c.BranchName[0] == '-' ||
		c.BranchName == headRef):
		return hint.Wrap(fmt.Errorf("git cannot call a branch %q", c.BranchName), "write it like fix/login")
	}
	return nil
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
		inProject := !path.IsAbs(p) && !within("~", p) && !within("..", p)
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
		if name == plainPath(c.Path) || !g.Loose && within(plainPath(g.Path), name) ||
			!listed[name] && g.Repository == "" && !g.Worktree {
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
