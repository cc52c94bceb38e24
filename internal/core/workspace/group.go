package workspace

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/rules/risk"
)

// A Group stands for many changes that are not listed one by one: files that
// git ignores, the insides of a repository that the run made or removed, or the
// committed files of a worktree that it added.
type Group struct {
	// Path is a folder, with a slash at its end, or a single ignored file.
	Path string
	// Loose says that the folder is not ignored itself, but these files in it are.
	Loose bool
	// Repository is set for a git folder that was added or deleted whole.
	Repository Kind
	// Worktree is set for a worktree that was added.
	Worktree bool
	// Count and Bytes cover the files and links.
	Count int
	Bytes int64
	// Flags are those of any member that naming the group does not apply.
	Flags   []risk.Flag
	Members []*Change
}

// Applied reports whether every member has been applied.
func (g *Group) Applied() bool {
	return !slices.ContainsFunc(g.Members, func(c *Change) bool { return !c.Applied })
}

// HoldsWork reports whether the group has something unapplied that no tool would make again.
func (g *Group) HoldsWork() bool {
	return g.Repository != Deleted && slices.ContainsFunc(g.Members, func(c *Change) bool {
		return !c.Applied && !c.rebuildable && !c.IsFolder()
	})
}

// Describe says what the group is, for a person.
func (g *Group) Describe() string {
	amount := fmt.Sprintf("%d files, %s", g.Count, sandbox.Size(g.Bytes))
	switch g.Count {
	case 0:
		amount = "only folders"
	case 1:
		amount = "1 file, " + sandbox.Size(g.Bytes).String()
	}
	switch g.Repository {
	case Added:
		return "a new git repository: " + amount
	case Deleted:
		return "a git repository, deleted inside: " + amount
	}
	switch {
	case g.Worktree:
		return "a worktree, as its commit has it: " + amount
	case !slices.ContainsFunc(g.Members, func(c *Change) bool { return !c.rebuildable }):
		return "ignored by git, and rebuildable: " + amount
	}
	return "ignored by git: " + amount
}

// MarshalJSON writes {path, files, bytes, flags, applied}.
func (g *Group) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Path       string   `json:"path"`
		Loose      bool     `json:"loose,omitempty"`
		Repository Kind     `json:"repository,omitempty"`
		Worktree   bool     `json:"worktree,omitempty"`
		Files      int      `json:"files"`
		Bytes      int64    `json:"bytes"`
		Flags      []string `json:"flags"`
		Applied    bool     `json:"applied"`
	}{g.Path, g.Loose, g.Repository, g.Worktree, g.Count, g.Bytes, risk.Names(g.Flags), g.Applied()})
}

func addMember(groups map[string]*Group, path string, loose bool, c *Change) {
	if path == "/" {
		path = "./"
	}
	if groups[path] == nil {
		groups[path] = &Group{Path: path, Loose: loose}
	}
	groups[path].add(c)
}

func (g *Group) add(c *Change) {
	g.Members = append(g.Members, c)
	if !c.IsFolder() {
		g.Count++
		g.Bytes += c.now.size
	}
	for _, flag := range c.Flags {
		if !slices.ContainsFunc(g.Flags, func(have risk.Flag) bool { return have.Name == flag.Name }) {
			g.Flags = append(g.Flags, flag)
		}
	}
}

// spread gives each of a few loose files a line of its own.
func spread(g *Group) []*Group {
	if !g.Loose || g.Count > looseIgnoredListed {
		return []*Group{g}
	}
	singles := make([]*Group, len(g.Members))
	for i, c := range g.Members {
		singles[i] = &Group{Path: c.Path}
		singles[i].add(c)
	}
	return singles
}
