// Package workspace gives a sandbox a copy of a project, finds what changed in
// it, and carries chosen changes to the project and back out again.
//
// A workspace is one folder of Airlock's state. For each tree that it copies
// (the project, git folders outside it, extra files of the user's) it holds the
// copy, which is hostile once a sandbox has had it, and a manifest of what the
// copy held at the start, whose content is in package store. Nothing here runs
// a program on a copy outside a sandbox or follows a link in one.
//
// docs/formats/workspace.md specifies what is stored.
package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	formatVersion = 2
	recordName    = "workspace.json"
)

// Options says what a new workspace holds.
type Options struct {
	// Cache is a private folder, on the workspace's file system, through which
	// one run of a project speeds up the next. Empty means no cache.
	Cache string
	// Bases is such a folder for the layers that the runs of a large project share,
	// and CanOverlay reports whether the sandbox can stand on those. It is asked
	// only for such a project. Without them, every copy is plain.
	Bases      string
	CanOverlay func() bool
	// Also lists more projects, which are copied and compared like the first.
	Also []Project
	// Exclude lists absolute paths that are not copied, never show as changed
	// and are never applied to. Airlock's state folder belongs here.
	Exclude []string
	// LeaveOut, if set, is asked about each name in the project. What it keeps out
	// of the copy shows as added if a sandbox makes it again.
	LeaveOut func(name string, isFolder bool) bool
	// Mask gives the copy placeholders for the secrets in files that git does not track.
	Mask bool
	// Rewrite gives, by absolute path, what makes the copy's version of a file from the user's.
	Rewrite map[string]func([]byte) []byte
	// Extra lists files from outside the project.
	Extra []Extra
	// Outside lists the folders around the project in which a sandbox can write.
	Outside []Outside
	// Progress is called now and then while a slow copy is made.
	Progress func(Progress)
}

// Extra is a choice of files from a folder outside the project, such as an
// agent's instructions. Changes to them are always flagged.
type Extra struct {
	// Source is the user's folder. It need not exist.
	Source string
	// Only lists the files and folders to copy and to compare, relative to
	// Source. They need not exist. One that is a link is copied as what it
	// points to.
	Only []string
	// Target is where the copy is mounted, unless Copy is set.
	Target string
	// Copy is a folder of the caller's to copy into. The caller mounts it.
	Copy string
	// Label stands for Source in the paths of changes, like "~".
	Label string
}

// Progress says how much has been copied so far.
type Progress struct{ Files, Bytes int64 }

// A Skip is something that was left out of a copy or a comparison.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// A Workspace is a copy of a project, and the record of what it held at the start.
type Workspace struct {
	// Root is the project's real path, where the sandbox sees the copy.
	Root string
	// Skipped lists what [Workspace.Fill] could not read. Sockets, FIFOs and
	// devices are left out without a word.
	Skipped []Skip
	// Sandbox is where git is asked about a copy. Without one, commits cannot be listed.
	Sandbox Sandbox

	dir     string
	trees   []*tree // the project comes first
	options Options // of a workspace that is being made
	// relative says that the trees' starts have been replaced, to compare with another state.
	relative bool
	// outdated says that the stored record lacks a tree.
	outdated bool
}

// record is workspace.json.
type record struct {
	Version int     `json:"version"`
	Trees   []*tree `json:"trees"`
}

// Create is [New] followed by [Workspace.Fill].
func Create(ctx context.Context, dir string, project Project, options Options) (*Workspace, error) {
	w, err := New(dir, project, options)
	if err != nil {
		return nil, err
	}
	return w, w.Fill(ctx)
}

// New makes the folders of a workspace in dir, which is absent or empty. They
// can be mounted at once, unless it is [Workspace.Shared], but nothing may run
// before [Workspace.Fill] returns.
// After any error the caller should [Remove] dir.
func New(dir string, project Project, options Options) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	w := &Workspace{Root: project.Root, dir: dir, options: options}
	projects := append([]Project{project}, options.Also...)
	for _, p := range projects {
		w.add(&tree{
			Role: roleProject, Source: rawPath(p.Root), Target: rawPath(p.Root), Identity: identify(p.Root),
			Masks:  options.Mask,
			common: append(slices.Clip(p.GitDirs), filepath.Join(p.Root, ".git"))[0],
		})
	}
	for _, p := range projects {
		for _, gitDir := range p.GitDirs {
			if _, _, copied := w.locate(gitDir); !copied {
				w.add(&tree{Role: roleGit, Source: rawPath(gitDir), Target: rawPath(gitDir)})
			}
		}
	}
	if err := w.prepareBorrowed(project.Borrows); err != nil {
		return nil, err
	}
	for _, extra := range options.Extra {
		t, err := extraTree(extra)
		if err != nil {
			return nil, err
		}
		w.add(t)
	}
	exclude := resolveAll(append([]string{dir, options.Cache, options.Bases}, options.Exclude...))
	for _, outside := range options.Outside {
		w.Watch(outside)
	}
	for _, t := range w.trees {
		t.exclude(exclude)
		if options.Cache != "" && t.isOriginal() {
			t.Cache = rawPath(cacheSlot(options.Cache, string(t.Source)))
		}
		if options.Bases != "" && t.isOriginal() {
			t.Overlay = (exists(cacheSlot(options.Bases, string(t.Source))) || isLarge(string(t.Source))) &&
				options.CanOverlay()
		}
		if err := t.makeCopyFolder(); err != nil {
			return nil, fmt.Errorf("cannot make a copy of %q: %w", t.Source, err)
		}
	}
	return w, nil
}

func (w *Workspace) add(t *tree) {
	t.dir, t.index = w.dir, len(w.trees)
	w.trees = append(w.trees, t)
	t.project = w.trees[0]
}

// Fill copies the files. They belong to [sandbox.Owner].
func (w *Workspace) Fill(ctx context.Context) error {
	meter := startMeter(w.options.Progress)
	defer meter.stop()
	rewrite := map[string]func([]byte) []byte{}
	maps.Copy(rewrite, w.options.Rewrite)
	w.options.Rewrite = rewrite
	for _, t := range w.trees {
		if t.Masks {
			if err := newMasker(ctx, string(t.Source)).maskObjects(t.common, rewrite); err != nil {
				return err
			}
		}
		if t.Role == roleOutside {
			continue
		}
		fill := w.fill
		if t.Overlay {
			fill = w.share
		}
		skipped, err := fill(ctx, t, meter)
		if err == nil && t.Overlay {
			err = errors.Join(os.Chmod(t.copyPath(), t.base.Shape.mode()), w.restore(ctx, t))
		}
		if err != nil {
			return fmt.Errorf("cannot copy %q: %w", t.Source, withSpaceHint(err))
		}
		w.Skipped = append(w.Skipped, skipped...)
	}
	if err := w.fillBorrowed(ctx); err != nil {
		w.Skipped = append(w.Skipped, Skip{
			".git/objects/info/alternates", "the objects that it borrows cannot be read: " + err.Error(),
		})
	}
	for _, t := range w.trees {
		w.refreshIndexes(t, t.base)
	}
	for _, t := range w.trees {
		if t.Role == roleOutside || t.Overlay {
			continue
		}
		if err := t.seal(); err != nil {
			return fmt.Errorf("cannot copy %q: %w", t.Source, withSpaceHint(err))
		}
	}
	return w.writeRecord()
}

// writeRecord comes last in making a workspace: a folder without one is not whole.
func (w *Workspace) writeRecord() error {
	data, err := json.Marshal(record{formatVersion, w.trees})
	if err != nil {
		return err
	}
	w.outdated = false
	if path := filepath.Join(w.dir, recordName); exists(path) {
		return withSpaceHint(atomicfile.Write(path, data, 0o600))
	}
	return withSpaceHint(os.WriteFile(filepath.Join(w.dir, recordName), data, 0o600))
}

// ErrIncomplete is wrapped by [Open] for a workspace whose copy was never
// finished. Nothing has run in it.
var ErrIncomplete = errors.New("its copy of the project was never finished")

// Open returns the workspace in dir.
func Open(dir string) (*Workspace, error) {
	path := filepath.Join(dir, recordName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot open the run: %w", ErrIncomplete)
	}
	if err != nil {
		return nil, err
	}
	var saved record
	err = json.Unmarshal(data, &saved)
	if saved.Version > formatVersion {
		return nil, newerFormat(path, saved.Version)
	}
	if err != nil || len(saved.Trees) == 0 {
		return nil, hint.Wrap(fmt.Errorf("%q is damaged", path), "the run's files are still in %q", dir)
	}
	w := &Workspace{dir: dir}
	for _, t := range saved.Trees {
		if t == nil {
			return nil, fmt.Errorf("%q is damaged", path)
		}
		w.add(t)
	}
	w.Root = string(w.trees[0].Source)
	return w, nil
}

func newerFormat(path string, version int) error {
	return hint.Wrap(fmt.Errorf("%q has format %d, and this Airlock reads only up to %d", path, version, formatVersion),
		"upgrade Airlock")
}

// Mounts places the copies where the sandbox expects them.
func (w *Workspace) Mounts() []sandbox.Mount {
	var mounts []sandbox.Mount
	for _, t := range w.trees {
		if t.Copy == "" {
			mount := sandbox.Mount{Source: t.copyPath(), Target: string(t.Target), Access: sandbox.Writable}
			if t.Overlay {
				mount.Lower, mount.NeedsLower = t.layerPaths(), true
			}
			mounts = append(mounts, mount)
		}
	}
	return append(mounts, w.borrowedMounts()...)
}

// Shared reports whether a copy is an overlay on a shared base.
func (w *Workspace) Shared() bool {
	return slices.ContainsFunc(w.trees, func(t *tree) bool { return t.Overlay })
}

// GitDirs returns the git folders outside the projects that were copied.
func (w *Workspace) GitDirs() (dirs []string) {
	for _, t := range w.trees {
		if t.Role == roleGit {
			dirs = append(dirs, string(t.Source))
		}
	}
	return dirs
}

// CopyDir returns the host's path of the project's copy. Once a sandbox has had
// it, open it only through os.Root. It may be absent after [Diff.Release].
func (w *Workspace) CopyDir() string { return w.trees[0].copyPath() }
