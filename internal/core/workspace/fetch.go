package workspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// unpackLimit is the number of objects from which git fetch keeps a pack whole.
const unpackLimit = 100

// fetch brings the objects of some branches of one repository into the user's,
// checked, and with no ref to them yet.
//
// It does by hand what git fetch does with a bundle, because before git 2.46
// that ignores fetch.fsckObjects.
func (x *transaction) fetch(k *checkout, branches []*Branch) error {
	git := k.repo.home(x.ctx)
	cmd := sandbox.Command{Argv: []string{`pack "$@"`, k.repo.common + "/objects"}, Env: []string{
		"GIT_DIR=" + k.repo.gitDir, "GIT_WORK_TREE=/tmp",
	}}
	var tips []string
	for _, b := range branches {
		if b.To != "" {
			tips = append(tips, b.To)
		}
		if b.Ref == indexRef {
			cmd.Argv = append(cmd.Argv, b.checkout.repo.gitDir)
		}
	}
	isWhole := func() error {
		_, err := git.run(bytes.NewReader(revisions(tips, nil)), "rev-list", "--objects", "--quiet", "--stdin",
			"--not", "--all")
		return err
	}
	if err := isWhole(); !isRefusal(err) {
		return err
	}
	pack, err := os.CreateTemp(x.workspace.dir, "tmp-")
	if err != nil {
		return err
	}
	defer pack.Close()
	if err := os.Remove(pack.Name()); err != nil {
		return err
	}
	// The user may have dropped some of what they had at the start.
	known, err := git.present(k.start.tips())
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout = bytes.NewReader(revisions(tips, known)), pack
	if err := x.workspace.inspect(x.ctx, cmd, maxPackSize, onlyThese(k.repo.common)); isRefusal(err) {
		return err
	} else if err != nil {
		return hint.Wrap(err, "airlock apply --no-commits applies only the files")
	}
	var header struct {
		Magic, Version, Objects uint32
	}
	args := []string{"unpack-objects", "--strict", "-q"}
	if binary.Read(io.NewSectionReader(pack, 0, maxPackSize), binary.BigEndian, &header) == nil &&
		header.Objects >= unpackLimit {
		args = []string{"index-pack", "--strict", "--stdin"}
	}
	if _, err := git.run(io.NewSectionReader(pack, 0, maxPackSize), args...); err != nil {
		return err
	}
	return isWhole()
}

// present returns those of some objects that the repository has.
func (g homeGit) present(ids []string) ([]string, error) {
	text, err := g.run(bytes.NewReader(revisions(ids, nil)), "cat-file", "--batch-check=%(objectname)")
	return slices.DeleteFunc(strings.Split(text,
		"\n"), func(line string) bool { return !gitfile.IsObjectName(line) }), err
}

// fetchLFS copies the content that Git LFS stored inside. Each file is named
// after its digest, so one that is not what it says is left out.
func (k *checkout) fetchLFS() error {
	if len(k.lfs) == 0 {
		return nil
	}
	gitDir, err := openTop(k.repo.common, false)
	if err != nil {
		return err
	}
	defer gitDir.Close()
	for _, c := range k.lfs {
		var digest store.Digest
		if digest.UnmarshalText([]byte(path.Base(c.name))) != nil {
			continue
		}
		if err := copyLFS(gitDir, c, digest); err != nil {
			return fmt.Errorf("cannot copy the content of Git LFS: %w", err)
		}
	}
	k.lfs = nil
	return nil
}

func copyLFS(gitDir *folder, c *Change, digest store.Digest) error {
	id := digest.String()
	name := ""
	for _, base := range []string{"lfs", "objects", id[:2], id[2:4]} {
		if name = join(name, base); gitDir.Mkdir(name, 0o755) == nil {
			adopt(gitDir, name)
		}
	}
	name = join(name, id)
	if info, err := gitDir.Lstat(name); err == nil && info.Size() == c.now.size {
		return nil
	}
	content, err := c.openNew()
	if err != nil {
		return err
	}
	defer content.Close()
	partial := name + ".airlock"
	f, err := gitDir.Create(partial)
	if err != nil {
		return err
	}
	defer func() { _ = gitDir.Remove(partial) }() // unless it has its real name by then
	found, err := store.Sum(io.TeeReader(content, f))
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil || found != digest {
		return err
	}
	adopt(gitDir, partial)
	return gitDir.Rename(partial, name)
}
