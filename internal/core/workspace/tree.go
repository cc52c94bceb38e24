package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/airlock/airlock/internal/core/sandbox"
)

type role string

const (
	roleProject role = "project"
	roleGit     role = "git"     // a git folder outside the project
	roleExtra   role = "extra"   // see [Extra]
	roleOutside role = "outside" // see [Outside]
)

// A tree is one folder of the user's and its copy. A name is a slash-separated
// path below the top of a tree; the top's own name is empty.
type tree struct {
	Role     role      `json:"role"`
	Source   rawPath   `json:"source"`
	Target   rawPath   `json:"target,omitempty"`
	Copy     rawPath   `json:"copy,omitempty"` // if it is the caller's folder
	Label    string    `json:"label,omitempty"`
	Only     []rawPath `json:"only,omitempty"`
	Excluded []rawPath `json:"excluded,omitempty"`
	Cache    rawPath   `json:"cache,omitempty"`
	// LeftOut names what patterns kept out of the copy, and Masked the files whose secrets are placeholders there.
	LeftOut []rawPath `json:"left_out,omitempty"`
	Masked  []rawPath `json:"masked,omitempty"`
	// Borrows names the folders of objects that stand in the copy's alternates.
	Borrows []rawPath `json:"borrows,omitempty"`
	// Layers are the shared folders that hold the base, topmost first, relative to the
	// workspace. With Overlay, the copy is only the upper folder above them.
	Layers  []rawPath `json:"layers,omitempty"`
	Overlay bool      `json:"overlay,omitempty"`
	// Masks says that secrets were masked, and Rewritten names the files that were changed in other ways.
	Masks     bool      `json:"masks,omitempty"`
	Rewritten []rawPath `json:"rewritten,omitempty"`
	Identity  identity  `json:"identity,omitzero"`
	// common is the git folder with a project's objects. It is known until the tree is filled.
	common string

	dir     string // the workspace's folder
	index   int
	project *tree
	// holdsWorktree says that the last comparison found one that the run added.
	holdsWorktree bool
	// reused says that the copy's folder came from the cache, with files in it.
	reused bool
	// learned says that filling found the cache's manifest out of date.
	learned bool

	mu sync.Mutex
	// base is what the copy was made with, and start the same with what sync has
	// brought since. Both are nil until they are read.
	base, start *node
	// seen is what the last scan found in the copy.
	seen atomic.Pointer[node]
}

func extraTree(extra Extra) (*tree, error) {
	if !filepath.IsAbs(extra.Source) || (extra.Target == "") == (extra.Copy == "") {
		return nil, fmt.Errorf("the extra folder %q needs an absolute path, and either a target or a copy",
			extra.Source)
	}
	t := &tree{
		Role:   roleExtra,
		Source: rawPath(resolveAll([]string{extra.Source})[0]),
		Target: rawPath(extra.Target),
		Copy:   rawPath(extra.Copy),
		Label:  extra.Label,
	}
	for _, name := range extra.Only {
		if name = path.Clean(name); !filepath.IsLocal(name) || name == "." {
			return nil, fmt.Errorf("%q is not inside %q", name, extra.Source)
		}
		t.Only = append(t.Only, rawPath(name))
	}
	return t, nil
}

// isOriginal reports whether the tree is a whole folder of the user's, and not only some files in or around one.
func (t *tree) isOriginal() bool { return t.Role == roleProject || t.Role == roleGit }

// path returns that of one of the tree's files in the workspace.
func (t *tree) path(suffix string) string { return filepath.Join(t.dir, strconv.Itoa(t.index)+suffix) }

func (t *tree) copyPath() string { return cmp.Or(string(t.Copy), t.path(".copy")) }

func (t *tree) manifestPath() string { return t.path(".manifest") }

// makeCopyFolder takes what the cache has, and else starts from nothing.
func (t *tree) makeCopyFolder() error {
	if !t.Overlay {
		t.takeFromCache()
	}
	if !t.reused {
		err := os.Mkdir(t.copyPath(), 0o700)
		if err != nil && (t.Copy == "" || !errors.Is(err, fs.ErrExist)) {
			return err
		}
	}
	if uid, gid := sandbox.Owner(); uid != os.Geteuid() {
		return os.Lchown(t.copyPath(), uid, gid)
	}
	return nil
}

// manifest returns what the copy's changes are counted from.
func (t *tree) manifest() (*node, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.start != nil {
		return t.start, nil
	}
	if t.Role == roleOutside {
		t.base = &node{entry: entry{Shape: plainFolder}}
		t.start = t.base
		return t.start, nil
	}
	base, boot, err := readManifest(t.manifestPath())
	if err != nil {
		return nil, err
	}
	if bindLayers(base, t.layerPaths()); boot != bootID() {
		// A power cut may have kept an inode's times and lost its content.
		base.each(func(n *node) { n.copied.changed = 0 })
	}
	synced, err := t.read(t.path(".synced"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t.base, t.start = base, base.with(synced)
	return t.start, nil
}

// read returns another of the tree's manifests.
func (t *tree) read(path string) (*node, error) {
	top, _, err := readManifest(path)
	if err == nil {
		bindLayers(top, t.layerPaths())
	}
	return top, err
}

// display returns the path under which users know a name.
func (t *tree) display(name string) string {
	if t.Role == roleOutside || t.Role == roleProject && t.index > 0 {
		if rest, ok := below(filepath.Dir(string(t.project.Source)), filepath.Join(string(t.Source), name)); ok {
			return path.Join("..", rest)
		}
	}
	switch {
	case t.index > 0:
		return cmp.Or(t.Label, string(t.Source)) + "/" + name
	case name == "~" || strings.HasPrefix(name, "~/"):
		return "./" + name // it must not pass for a file in the home folder
	}
	return name
}

// exclude records those of the absolute paths that lie in the tree.
func (t *tree) exclude(paths []string) {
	for _, p := range paths {
		if name, ok := below(string(t.Source), p); ok && name != "" && !t.excludes(name) {
			t.Excluded = append(t.Excluded, rawPath(name))
		}
	}
}

func (t *tree) excludes(name string) bool {
	return slices.ContainsFunc(t.Excluded, func(e rawPath) bool { return within(string(e), name) })
}

// leftOut reports whether the user has something at a name that the copy never had.
func (t *tree) leftOut(name string) bool {
	return t.excludes(name) || slices.ContainsFunc(t.LeftOut, func(e rawPath) bool { return within(string(e), name) })
}

// covers reports whether a name is copied and compared.
func (t *tree) covers(name string) bool {
	if t.excludes(name) || t.Role == roleOutside && t.isToolState(name) {
		return false
	}
	return t.Role != roleExtra || t.leadsToChoice(name) ||
		slices.ContainsFunc(t.Only, func(only rawPath) bool { return within(string(only), name) })
}

// leadsToChoice reports whether a name is one of Only or a folder above one.
func (t *tree) leadsToChoice(name string) bool {
	return slices.ContainsFunc(t.Only, func(only rawPath) bool { return within(name, string(only)) })
}

// locate returns the tree that holds a real path, and the path's name in it.
func (w *Workspace) locate(hostPath string) (*tree, string, bool) {
	for _, t := range w.trees {
		if name, ok := below(string(t.Source), hostPath); ok && (t.isOriginal() ||
			t.Role == roleOutside && t.covers(name)) {
			return t, name, true
		}
	}
	return nil, "", false
}
