package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// An identity tells a folder from all others, wherever on its file system it is moved.
type identity struct {
	Inode uint64 `json:"inode"`
	// Born is zero where the file system does not say.
	Born int64 `json:"born,omitempty"`
}

// MovedTo returns where the project is now, if it is no longer at its path: at
// or above the folder here, or beside where it was. named says that the user has
// asked for this very run here, so that a new clone will do.
func (w *Workspace) MovedTo(ctx context.Context, here string, named bool) (string, bool) {
	own := w.trees[0].Identity
	if exists(w.Root) && (own == identity{} || identify(w.Root) == own) {
		return "", false
	}
	var above []string
	for dir := here; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		above = append(above, dir)
	}
	candidates := slices.Clone(above)
	beside, _ := os.ReadDir(filepath.Dir(w.Root))
	for _, entry := range beside {
		candidates = append(candidates, filepath.Join(filepath.Dir(w.Root), entry.Name()))
	}
	for _, dir := range candidates {
		if own.Born != 0 && identify(dir) == own {
			return dir, true
		}
	}
	// On another file system it is a copy, and is known by what it holds.
	if i := slices.IndexFunc(above, func(dir string) bool {
		return !exists(w.Root) && w.resembles(ctx, dir,
			named)
	}); i >= 0 {
		return above[i], true
	}
	return "", false
}

// resembles reports whether a folder has one of the project's very files, or
// else, if that is enough, the commit that it started from.
func (w *Workspace) resembles(ctx context.Context, dir string, byCommit bool) bool {
	start, err := w.trees[0].manifest()
	if err != nil {
		return false
	}
	for _, n := range start.children {
		if info, err := os.Lstat(filepath.Join(dir, n.base)); err == nil && n.source.matches(info) {
			return true
		}
	}
	// Each clone and each worktree writes its own HEAD, and a move keeps its time.
	head := start.find(".git/HEAD")
	if info, err := os.Lstat(filepath.Join(dir, ".git/HEAD")); head == nil || err != nil {
		return false
	} else if same := info.ModTime().UnixNano() == head.modified; same || !byCommit {
		return same
	}
	files := w.newReader()
	defer files.close()
	repo, ok := w.repositoryAt(files, atStart, w.trees[0], "")
	if !ok {
		return false
	}
	text, _ := repo.askStart(ctx, files, "refs || true", nil)
	tip := parseReport(text).Tip
	found, _ := homeGit{ctx: ctx, work: dir, gitDir: filepath.Join(dir, ".git")}.present([]string{tip})
	return len(found) > 0
}

// Relocate makes root the project's path, for sandboxes too.
func (w *Workspace) Relocate(root string) error {
	log, err := w.readJournal()
	if err != nil {
		return err
	}
	moved := func(path *rawPath) {
		if rest, ok := below(w.Root, string(*path)); ok {
			*path = rawPath(filepath.Join(root, rest))
		}
	}
	updates := log.Moves
	if log.Pending != nil {
		updates = slices.Concat(updates, log.Pending.Moves)
	}
	for _, m := range updates {
		moved(&m.GitDir)
	}
	for i := range log.Worktrees {
		moved(&log.Worktrees[i].Path)
		moved(&log.Worktrees[i].GitDir)
	}
	if len(updates)+len(log.Worktrees) > 0 {
		if err := w.writeJournal(log); err != nil {
			return err
		}
	}
	project := w.trees[0]
	project.Source, project.Target, project.Identity, w.Root = rawPath(root), rawPath(root), identify(root), root
	return w.writeRecord()
}
