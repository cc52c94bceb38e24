package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/rules/risk"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// A Branch is something of git's that the run made or moved: a branch, a tag or
// another ref, an entry of the stash, a detached HEAD, or content that is only staged.
type Branch struct {
	// Repository is the path of a submodule or a worktree, or empty for the project's own.
	Repository string `json:"repository,omitempty"`
	// Ref is a ref's full name, HEAD when that is detached, or INDEX for what is staged.
	Ref string `json:"ref"`
	// From is empty for a new ref, and To for a deleted one.
	From    string `json:"from,omitempty"`
	To      string `json:"to"`
	Applied bool   `json:"applied"`
	// Flags say why it comes home only on request.
	Flags []risk.Flag `json:"flags,omitempty"`
	// Subjects has one line for each new commit, newest first.
	Subjects []string `json:"commits,omitempty"`
	// Unlisted names the files that the commits write and that no change shows.
	Unlisted []string `json:"unlisted,omitempty"`

	checkout *checkout
}

// shortName returns the ref's name as people say it.
func (b *Branch) shortName() string {
	switch b.Ref {
	case headRef:
		return "detached"
	case indexRef:
		return "staged"
	}
	return shortRef(b.Ref)
}

func shortRef(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, branchSpace), "refs/")
}

// Name returns the ref's name and its repository's, for a person.
func (b *Branch) Name() string {
	if b.Repository != "" {
		return b.shortName() + " in " + b.Repository
	}
	return b.shortName()
}

// Span says, for a person, from which commit to which the ref has moved.
func (b *Branch) Span() string {
	switch {
	case b.To == "":
		return "deleted"
	case b.From == b.To:
		return fmt.Sprintf("checked out, at %.10s", b.To)
	case b.From == "":
		return fmt.Sprintf("new, at %.10s", b.To)
	}
	return fmt.Sprintf("%.10s..%.10s", b.From, b.To)
}

// Details returns lines that say where the ref is, what its commits hold and how they come home.
func (b *Branch) Details() []string {
	lines := append([]string{b.Span()}, b.Contents()...)
	if b.checkout.branch == b {
		lines = append(lines, "Your own branch moves if the commits follow on from it and you apply all their files. "+
			"Otherwise they arrive on a branch.")
	}
	return lines
}

// Contents returns lines that say what the commits hold. The sandbox chose their text.
func (b *Branch) Contents() []string {
	var lines []string
	for _, subject := range b.Subjects {
		lines = append(lines, "commit: "+subject)
	}
	for _, name := range b.Unlisted {
		lines = append(lines, "only in a commit: "+name)
	}
	return lines
}

// findBranches lists what the reports show to have changed.
func (d *Diff) findBranches(ctx context.Context, files *reader) {
	for _, k := range d.checkouts {
		if k.end == nil {
			continue
		}
		waiting := 0
		for _, b := range k.branches(files) {
			b.Repository, b.checkout = k.repo.path(), k
			if !d.addBranch(b) {
				continue
			}
			if b.Applied = d.log.isHome(k.original().repo.home(ctx), b); b.Applied {
				continue
			}
			if waiting++; waiting == maxBranches {
				d.Skipped = append(d.Skipped, Skip{
					join(b.Repository, ".git"), "it has too many changed refs; apply these to see the next",
				})
				break
			}
		}
	}
	for _, b := range d.Branches {
		b.describe(files)
	}
}

// branches returns what differs between the start and the end, first the branch
// that is checked out.
func (k *checkout) branches(files *reader) (found []*Branch) {
	start, end := k.start, k.end
	elsewhere := end.Tip != start.Tip && k.outer == nil
	switch head := (&Branch{Ref: string(end.Head), From: start.Refs[end.Head], To: end.Tip}); {
	case end.Tip == "":
	case end.Head == headRef && (elsewhere || k.outer != nil && end.Commits[end.Tip] != nil):
		if start.Head == headRef && k.outer == nil {
			head.From = start.Tip
		}
		found = append(found, head)
	case end.Head != headRef && (elsewhere || head.From != head.To):
		found = append(found, head)
	}
	names := slices.Concat(slices.Collect(maps.Keys(end.Refs)), slices.Collect(maps.Keys(start.Refs)))
	slices.Sort(names)
	for _, ref := range slices.Compact(names) {
		b := &Branch{Ref: string(ref), From: start.Refs[ref], To: end.Refs[ref]}
		isNamed := strings.HasPrefix(b.Ref, branchSpace) || strings.HasPrefix(b.Ref, tagSpace)
		if b.From == b.To || ref == end.Head || ref == stashRef || b.To == "" && !isNamed ||
			within("refs/bisect", b.Ref) ||
			within("refs/rewritten", b.Ref) || k.isFetched(files, b.Ref) {
			continue
		}
		if b.To == "" {
			b.Flags = []risk.Flag{risk.DeletesRef()}
		}
		found = append(found, b)
	}
	for _, entry := range end.Stash {
		if !slices.ContainsFunc(start.Stash, func(had commit) bool { return had.ID == entry.ID }) {
			found = append(found, &Branch{Ref: stashRef, To: entry.ID, Subjects: []string{entry.Subject}})
		}
	}
	if end.Index != "" && k.hasStagedWork(files) {
		found = append(found, &Branch{Ref: indexRef, To: end.Index})
	}
	return found
}

// isFetched reports whether a ref only mirrors a remote that the project had,
// so that git fetch brings it back.
func (k *checkout) isFetched(files *reader, ref string) bool {
	rest, ok := strings.CutPrefix(strings.Replace(ref, "refs/prefetch/", "refs/", 1), remoteSpace)
	for remote := parent(rest); ok && remote != ""; remote = parent(remote) {
		if k.repo.config(files, "remote "+strconv.Quote(remote), "url") != "" {
			return true
		}
	}
	return false
}

// hasStagedWork reports whether the index has content that is neither in the
// work tree nor in the user's own index.
func (k *checkout) hasStagedWork(files *reader) bool {
	for e := range edits(k.end.Staged) {
		name := join(k.repo.name, e.name)
		empty, _ := blobName(strings.NewReader(""), 0, len(e.id)/2) // as git add -N leaves it
		if e.mode != gitlinkMode && e.id != empty && e.id != k.files[rawPath(name)].Staged &&
			!files.holdsBlob(k.repo.tree, inCopy, name, e.id) {
			return true
		}
	}
	return false
}

// addBranch lists a ref once, though each worktree of a repository sees it: with
// the first that has it checked out. It reports whether b is on the list.
func (d *Diff) addBranch(b *Branch) bool {
	k := b.checkout
	isHead := b.Ref == string(k.end.Head)
	if k.outer != nil && b.Ref != headRef && b.Ref != indexRef {
		b.Repository, b.checkout = k.outer.repo.path(), k.outer
	}
	i := slices.IndexFunc(d.Branches, func(other *Branch) bool {
		return other.Ref == b.Ref && other.To == b.To && other.checkout.repo.common == k.repo.common &&
			b.Ref != headRef && b.Ref != indexRef
	})
	switch {
	case i < 0:
		d.Branches = append(d.Branches, b)
	case isHead && k.outer == nil && d.Branches[i].checkout.branch != d.Branches[i]:
		d.Branches[i] = b
	default:
		b = d.Branches[i]
	}
	if isHead {
		k.branch = b
	}
	return i < 0 || b.checkout == k && isHead
}

// describe fills in what the commits hold, by the sandbox's word.
func (b *Branch) describe(files *reader) {
	k := b.checkout
	if b.Ref == stashRef || k.end == nil {
		return
	}
	shown := map[string]bool{}
	for _, c := range k.changes {
		shown[c.name] = !c.ignored && c.Kind != Deleted && k.branch == b
	}
	for _, c := range k.end.history(b.To) {
		if len(b.Subjects) < maxDetails {
			b.Subjects = append(b.Subjects, c.Subject)
		}
		for e := range edits(c.Edits) {
			name := join(k.repo.name, e.name)
			if e.mode == "" && !shown[name] && len(b.Unlisted) < maxDetails && files.shape(k.repo.tree, inCopy,
				name) != absent {
				b.Unlisted = append(b.Unlisted, "the deletion of "+k.repo.tree.display(name))
			}
			if e.mode == "" || e.mode == gitlinkMode {
				continue
			}
			secret := e.oldMode == "" && secrets.IsFile(name, func() string {
				return string(files.read(k.repo.tree, inCopy, name))
			})
			if secret {
				b.Flags = []risk.Flag{risk.CommitsSecret()}
			}
			if !shown[name] && (secret || len(b.Unlisted) < maxDetails) {
				b.Unlisted, shown[name] = append(b.Unlisted, k.repo.tree.display(name)), true
			}
		}
	}
}
