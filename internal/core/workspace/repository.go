package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"io"
	"maps"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// A repository is the project's, or a submodule in it. Its paths are real
// ones, and so also those that a sandbox sees.
type repository struct {
	workspace *Workspace
	name      string // of the work tree in the project
	gitDir    string // has HEAD and the index
	common    string // has the branches and the objects
}

// repositoryAt returns the repository whose work tree is a folder of the project.
func (w *Workspace) repositoryAt(files *reader, when era, name string) (repository, bool) {
	work := filepath.Join(w.Root, name)
	repo := repository{workspace: w, name: name, gitDir: filepath.Join(work, ".git")}
	switch found := files.shape(w.trees[0], when, join(name, ".git")); {
	case found.isFile():
		target, ok := gitfile.LinkTarget(repo.read(files, when, repo.gitDir))
		if !ok {
			return repo, false
		}
		repo.gitDir = absoluteFrom(work, target)
	case !found.isFolder():
		return repo, false
	}
	repo.common = repo.gitDir
	if common := gitfile.FirstLine(repo.read(files, when, filepath.Join(repo.gitDir, "commondir"))); common != "" {
		repo.common = absoluteFrom(repo.gitDir, common)
	}
	return repo, repo.read(files, when, filepath.Join(repo.gitDir, "HEAD")) != nil
}

// repositories returns those that the project had at the start, submodules first.
func (w *Workspace) repositories(files *reader) []repository {
	var found []repository
	var visit func(name string, n *node)
	visit = func(name string, n *node) {
		for _, child := range n.children {
			if child.Shape.isFolder() && child.base != ".git" {
				visit(join(name, child.base), child)
			}
		}
		if n.child(".git") != nil {
			if repo, ok := w.repositoryAt(files, atStart, name); ok {
				found = append(found, repo)
			}
		}
	}
	visit("", w.trees[0].start)
	return found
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

const (
	headRef     = "HEAD"
	stashRef    = "refs/stash"
	branchSpace = "refs/heads/"
)

// refs returns the commits of the branches, the stash and a detached HEAD, and
// the ref that is checked out.
func (r repository) refs(files *reader, when era) (tips map[string]string, current string) {
	tips = map[string]string{}
	t, common, ok := r.workspace.locate(r.common)
	if !ok {
		return tips, ""
	}
	files.stream(t, when, join(common, "packed-refs"), func(content io.Reader) {
		maps.Insert(tips, gitfile.PackedRefs(content, branchSpace, stashRef))
	})
	var visit func(ref string)
	visit = func(ref string) {
		if id := gitfile.FirstLine(files.read(t, when, join(common, ref))); gitfile.IsObjectName(id) {
			tips[ref] = id
		} else if strings.Count(ref, "/") < maxDepth {
			for _, base := range files.list(t, when, join(common, ref)) {
				visit(join(ref, base))
			}
		}
	}
	visit(strings.TrimSuffix(branchSpace, "/"))
	visit(stashRef)
	maps.DeleteFunc(tips, func(ref, _ string) bool { return !gitfile.IsRefName(ref) })

	head := gitfile.FirstLine(r.read(files, when, filepath.Join(r.gitDir, "HEAD")))
	if gitfile.IsObjectName(head) {
		tips[headRef] = head
		return tips, headRef
	}
	return tips, strings.TrimPrefix(head, "ref: ")
}
