package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/risk"
)

// maxLinkHops is how many links are followed in judging one, as in Linux.
const maxLinkHops = 40

// A flagger gives package risk what it needs to know about a tree's changes.
type flagger struct {
	tree  *tree
	files *reader
	// aliases holds the places that the user's own links and settings have
	// made stand for a flagged one. It is nil until it is needed.
	aliases map[string][]risk.Flag
	// spellings holds the entries of some folders, by their folded names.
	spellings map[scopeKey]map[string]string
}

func (f *flagger) flag(c *Change) {
	switch f.tree.Role {
	case roleExtra:
		c.flag(risk.OutsideProject())
	case roleOutside:
		c.flag(risk.BesideProject())
		c.flag(risk.OfPath(c.name, c.IsFolder())...)
	case roleGit:
		c.flag(risk.OfPath(".git/"+c.name, c.IsFolder())...)
	default:
		c.flag(f.ofName(c.name, c.IsFolder() || c.now.shape.isLink())...)
	}
	if c.Flagged() && c.Kind == Modified && c.old.Shape == c.now.shape && c.now.shape.isFile() && f.onlyInertEdits(c) {
		c.Flags = nil
	}
	if c.now.shape.isExecutable() && !c.old.Shape.isExecutable() {
		c.flag(risk.NewExecutable())
	}
	if c.now.shape.isLink() {
		c.flag(f.ofLink(c.name)...)
	}
	// Git takes any folder with HEAD, objects and refs for a repository, and obeys its config.
	if dir, base := split(c.name); c.now.shape != absent && risk.Fold(base) == "head" && f.looksLikeHead(c) {
		c.flag(risk.BareRepository())
	} else if risk.Fold(base) == "config" && !c.IsFolder() && f.files.shape(f.tree, inCopy,
		join(dir, "HEAD")) != absent {
		c.flag(risk.BareRepository())
	}
}

func (f *flagger) looksLikeHead(c *Change) bool {
	if c.IsFolder() {
		return false
	}
	data, err := c.readNew(maxControlSize)
	return err != nil || gitfile.IsHead(data)
}

// ofName returns the flags of a name, by itself or through an alias.
func (f *flagger) ofName(name string, holdsMore bool) []risk.Flag {
	if f.aliases == nil {
		f.findAliases()
	}
	flags := risk.OfPath(name, holdsMore)
	if len(f.aliases) > 0 {
		for dir := risk.Fold(name); dir != ""; dir = parent(dir) {
			flags = append(flags, f.aliases[dir]...)
		}
	}
	return flags
}

// findAliases finds, for example, that .git/hooks/pre-commit is a link to
// scripts/check.sh, or that core.hooksPath is tools/hooks.
func (f *flagger) findAliases() {
	f.aliases = map[string][]risk.Flag{}
	add := func(name string, flags []risk.Flag) {
		if target, inside := f.resolve(atStart, name); inside && target != "" {
			f.aliases[risk.Fold(target)] = append(f.aliases[risk.Fold(target)], flags...)
		}
	}
	f.tree.start.walk("", func(name string, n *node) {
		if n.Shape.isLink() {
			if flags := risk.OfPath(name, true); flags != nil {
				add(name, flags)
			}
		}
	})
	config := f.files.read(f.tree, atStart, ".git/config")
	if hooks := gitfile.ConfigValue(config, "core", "hookspath"); hooks != "" {
		if name, ok := below(string(f.tree.Source), absoluteFrom(string(f.tree.Source), hooks)); ok {
			add(name, risk.OfPath(".git/hooks", true))
		}
	}
	if included := gitfile.ConfigValue(config, "include", "path"); included != "" {
		if name, ok := below(string(f.tree.Source),
			absoluteFrom(filepath.Join(string(f.tree.Source), ".git"), included)); ok {
			add(name, risk.OfPath(".git/config", false))
		}
	}
}

func (f *flagger) onlyInertEdits(c *Change) bool {
	if f.tree.Role != roleProject || len(c.Flags) > 1 || !risk.JudgedByContent(c.name) ||
		c.old.Blob.Size > maxControlSize {
		return false
	}
	before, err := f.files.blobs.Read(c.old.Blob)
	if err != nil {
		return false
	}
	after, err := c.readNew(maxControlSize)
	return err == nil && risk.OnlyInertEdits(before, after)
}

// ofLink judges a link among the links of both eras, because any mix of the
// two may be what is applied.
func (f *flagger) ofLink(name string) []risk.Flag {
	target := f.files.link(f.tree, inCopy, name)
	if target == "" || risk.ClimbsAfterDescending(target) {
		return []risk.Flag{risk.OutsideLink()}
	}
	var flags []risk.Flag
	for _, when := range []era{atStart, inCopy} {
		end, inside := f.follow(when, parent(name), target, new(int))
		if !inside {
			return []risk.Flag{risk.OutsideLink()}
		}
		if risk.Unusual(risk.OfPath(end, true)) != nil {
			flags = append(flags, risk.LinkToFlagged())
		}
	}
	return flags
}

// resolve returns the name that a name leads to, if that is in the tree.
func (f *flagger) resolve(when era, name string) (string, bool) {
	return f.follow(when, "", name, new(int))
}

// follow resolves a target from the folder dir.
func (f *flagger) follow(when era, dir, target string, hops *int) (string, bool) {
	if *hops++; *hops > maxLinkHops {
		return "", false
	}
	inside := true
	if filepath.IsAbs(target) {
		dir = ""
		target, inside = below(string(f.tree.Source), target)
	}
	for base := range strings.SplitSeq(target, "/") {
		switch {
		case !inside:
			return "", false
		case base == "" || base == ".":
		case base == "..":
			dir, inside = parent(dir), dir != ""
		default:
			base = f.spelling(when, dir, base)
			if next := f.files.link(f.tree, when, join(dir, base)); next != "" {
				dir, inside = f.follow(when, dir, next, hops)
			} else {
				dir = join(dir, base)
			}
		}
	}
	folded := risk.Fold(dir)
	return dir, inside && !slices.ContainsFunc(f.tree.Excluded, func(e rawPath) bool {
		return within(risk.Fold(string(e)), folded)
	})
}

// spelling returns the name of the entry that a file system which folds
// names would find for one that is not there.
func (f *flagger) spelling(when era, dir, base string) string {
	if f.files.shape(f.tree, when, join(dir, base)) != absent {
		return base
	}
	at := scopeKey{when, dir}
	if f.spellings == nil {
		f.spellings = map[scopeKey]map[string]string{}
	}
	if f.spellings[at] == nil {
		f.spellings[at] = map[string]string{}
		for _, other := range f.files.list(f.tree, when, dir) {
			f.spellings[at][risk.Fold(other)] = other
		}
	}
	return cmp.Or(f.spellings[at][risk.Fold(base)], base)
}
