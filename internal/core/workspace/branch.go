package workspace

import (
	"maps"
	"slices"
	"strings"
)

// A Branch has commits that were made inside.
type Branch struct {
	// Repository is the path of a submodule, or empty for the project's own.
	Repository string `json:"repository,omitempty"`
	// Ref is a branch's full name, refs/stash, or HEAD when that is detached.
	Ref string `json:"ref"`
	// From is empty for a new branch.
	From    string `json:"from,omitempty"`
	To      string `json:"to"`
	Applied bool   `json:"applied"`

	repo repository
	// checkedOut says that it was the current branch at the start and still is.
	checkedOut bool
}

// Name returns the branch's name as people say it.
func (b *Branch) Name() string {
	name := strings.TrimPrefix(strings.TrimPrefix(b.Ref, branchSpace), "refs/")
	if b.Repository != "" {
		return name + " in " + b.Repository
	}
	return name
}

func (d *Diff) findBranches(files *reader, log *journal) {
	if !slices.Contains(slices.Collect(maps.Values(d.touched)), true) {
		return
	}
	for _, repo := range d.workspace.repositories(files) {
		before, wasCurrent := repo.refs(files, atStart)
		after, current := repo.refs(files, inCopy)
		var moved []*Branch
		for _, ref := range slices.Sorted(maps.Keys(after)) {
			if after[ref] == before[ref] || before[ref] == "" && after[ref] == before[wasCurrent] {
				continue
			}
			b := &Branch{Repository: repo.name, Ref: ref, From: before[ref], To: after[ref], repo: repo}
			b.checkedOut = ref == current && ref == wasCurrent
			last := log.delivered(b)
			b.Applied = last != nil && last.After == b.To
			moved = append(moved, b)
		}
		if len(moved) > maxBranches {
			d.Skipped = append(d.Skipped, Skip{join(repo.name, ".git"), "it has too many changed branches; only the first are listed"})
			moved = moved[:maxBranches]
		}
		for _, b := range moved {
			d.addBranch(b)
		}
	}
}

// addBranch lists a branch once, though each worktree of a repository sees it:
// where it is checked out, or else in the last, which is the outermost.
func (d *Diff) addBranch(b *Branch) {
	i := slices.IndexFunc(d.Branches, func(other *Branch) bool {
		return other.Ref == b.Ref && b.Ref != headRef && other.repo.common == b.repo.common
	})
	if i < 0 {
		d.Branches = append(d.Branches, b)
	} else if !d.Branches[i].checkedOut {
		d.Branches[i] = b
	}
}

// Span says, for a person, from which commit to which the branch has moved.
func (b *Branch) Span() string {
	const short = 10
	if b.From == "" {
		return "new, at " + b.To[:short]
	}
	return b.From[:short] + ".." + b.To[:short]
}
