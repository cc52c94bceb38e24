package workspace

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// A clone made with --shared or --reference borrows objects from another
// repository. A downloaded project could name any of the user's, so the lender
// is not shown: in its place stands a folder with the objects that the
// project's own history needs. The cache keeps them, and a run adds what is new.
const (
	borrowedName = "borrowed"
	borrowedTips = "tips"
)

// lenders returns the folders outside root from which a git folder borrows.
func lenders(root, gitDir string) (dirs []string) {
	objects := filepath.Join(gitDir, "objects")
	for line := range strings.Lines(string(readSmall(filepath.Join(objects, "info/alternates")))) {
		dir := absoluteFrom(objects, strings.TrimSpace(line))
		if filepath.Base(dir) == "objects" && dir != objects && !within(root, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (w *Workspace) prepareBorrowed(lenders []string) error {
	for _, dir := range lenders {
		w.trees[0].Borrows = append(w.trees[0].Borrows, rawPath(dir))
	}
	if len(w.trees[0].Borrows) == 0 {
		return nil
	}
	packs := filepath.Join(w.dir, borrowedName, "pack")
	return errors.Join(os.MkdirAll(packs, 0o755), os.Chmod(packs, 0o755), os.Chmod(filepath.Dir(packs), 0o755))
}

func (w *Workspace) borrowedMounts() (mounts []sandbox.Mount) {
	for _, lender := range w.trees[0].Borrows {
		mounts = append(mounts, sandbox.Mount{Source: filepath.Join(w.dir, borrowedName), Target: string(lender)})
	}
	return mounts
}

func (w *Workspace) fillBorrowed(ctx context.Context) error {
	t, files := w.trees[0], w.newReader()
	defer files.close()
	if len(t.Borrows) == 0 {
		return nil
	}
	repo, ok := w.repositoryAt(files, atStart, t, "")
	if !ok {
		return nil
	}
	own := filepath.Join(w.dir, borrowedName)
	if t.Cache == "" {
		return packHistory(repo.home(ctx), repo.common, own)
	}
	kept := filepath.Join(string(t.Cache), borrowedName)
	if err := os.MkdirAll(kept, 0o700); err != nil {
		return err
	}
	lock, err := lockSlot(string(t.Cache))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := packHistory(repo.home(ctx), repo.common, kept); err != nil {
		return err
	}
	return linkAll(kept, own)
}

// linkAll gives one folder of objects the packs of another.
func linkAll(kept, own string) error {
	packs, err := os.ReadDir(filepath.Join(kept, "pack"))
	for _, pack := range packs {
		name := filepath.Join("pack", pack.Name())
		err = errors.Join(err, os.Link(filepath.Join(kept, name), filepath.Join(own, name)),
			os.Chmod(filepath.Join(own, name), 0o444))
	}
	return err
}

// packHistory adds to a folder of objects what a repository's history has
// gained since the last time.
func packHistory(git homeGit, common, dir string) error {
	if packs, _ := os.ReadDir(filepath.Join(dir, "pack")); len(packs) > maxBorrowedFiles {
		if err := Remove(dir); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "pack"), 0o755); err != nil {
		return err
	}
	tips, err := git.run(nil, "rev-parse", "--all")
	if err != nil {
		return err
	}
	packed, err := git.present(strings.Fields(string(readSmall(filepath.Join(dir, borrowedTips)))))
	if err != nil {
		return err
	}
	git.env = []string{
		"GIT_OBJECT_DIRECTORY=" + dir,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + gitfile.Quote(filepath.Join(common, "objects")),
	}
	names, err := git.run(bytes.NewReader(revisions(nil, packed)), "pack-objects", "-q", "--revs", "--all", "--reflog",
		"--indexed-objects", "--honor-pack-keep", "--non-empty", "--delta-base-offset", filepath.Join(dir, "pack/pack"))
	for name := range strings.FieldsSeq(names) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "pack/pack-"+name+".keep"), nil, 0o444))
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, borrowedTips), []byte(tips), 0o600)
}
