package workspace

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// A repository is the project's, a submodule or a worktree. Its paths are real
// ones, and so also those that a sandbox sees.
type repository struct {
	workspace *Workspace
	tree      *tree
	name      string // of the work tree in tree
	gitDir    string // has HEAD and the index
	common    string // has the branches and the objects
}

// repositoryAt returns the repository whose work tree is a folder of t.
func (w *Workspace) repositoryAt(files *reader, when era, t *tree, name string) (repository, bool) {
	repo := repository{workspace: w, tree: t, name: name}
	repo.gitDir = filepath.Join(repo.work(), ".git")
	switch found := files.shape(t, when, join(name, ".git")); {
	case found.isFile():
		target, ok := gitfile.LinkTarget(repo.read(files, when, repo.gitDir))
		if !ok {
			return repo, false
		}
		repo.gitDir = absoluteFrom(repo.work(), target)
	case !found.isFolder():
		return repo, false
	}
	repo.common = repo.gitDir
	if common := gitfile.FirstLine(repo.read(files, when, filepath.Join(repo.gitDir, "commondir"))); common != "" {
		repo.common = absoluteFrom(repo.gitDir, common)
	}
	return repo, repo.read(files, when, filepath.Join(repo.gitDir, "HEAD")) != nil
}

// repositories returns those that the projects had at the start, outermost first.
func (w *Workspace) repositories(files *reader) (found []repository) {
	for _, t := range w.trees {
		found = append(found, w.repositoriesIn(files, t)...)
	}
	return found
}

func (w *Workspace) repositoriesIn(files *reader, t *tree) (found []repository) {
	var visit func(name string, n *node)
	visit = func(name string, n *node) {
		if n.child(".git") != nil {
			if repo, ok := w.repositoryAt(files, atStart, t, name); ok {
				found = append(found, repo)
			}
		}
		for _, child := range n.children {
			if child.Shape.isFolder() && child.base != ".git" {
				visit(join(name, child.base), child)
			}
		}
	}
	if t.Role == roleProject {
		visit("", t.start)
	}
	return found
}

// work returns the path of the work tree.
func (r repository) work() string { return filepath.Join(string(r.tree.Source), r.name) }

// path returns the work tree as the paths of changes have it.
func (r repository) path() string { return strings.TrimSuffix(r.tree.display(r.name), "/") }

func (r repository) home(ctx context.Context) homeGit {
	return homeGit{ctx: ctx, work: r.work(), gitDir: r.gitDir}
}

func (r repository) read(files *reader, when era, hostPath string) []byte {
	t, name, ok := r.workspace.locate(hostPath)
	if !ok {
		return nil
	}
	if _, err := t.manifest(); err != nil {
		return nil
	}
	return files.read(t, when, name)
}

func (r repository) config(files *reader, section, key string) string {
	return gitfile.ConfigValue(r.read(files, atStart, filepath.Join(r.common, "config")), section, key)
}

// hashSize returns the size in bytes of the repository's object names.
func (r repository) hashSize(files *reader) int {
	if r.config(files, "extensions", "objectformat") == "sha256" {
		return sha256.Size
	}
	return sha1.Size
}
