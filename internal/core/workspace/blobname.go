package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// blobName returns git's name for some content.
func blobName(r io.Reader, size int64, hashSize int) (string, error) {
	h := gitfile.NewHash(hashSize)
	fmt.Fprintf(h, "blob %d\x00", size)
	n, err := io.Copy(h, io.LimitReader(r, size+1))
	if err == nil && n != size {
		err = errReplaced
	}
	return hex.EncodeToString(h.Sum(nil)), err
}

// isBlob reports whether git stores the content under a name: as it is, with
// its line ends converted, or as a pointer of Git LFS.
func (c content) isBlob(id string) bool {
	r, err := c.open()
	if err != nil {
		return false
	}
	defer r.Close()
	sum := sha256.New()
	var text bytes.Buffer
	seen := io.Writer(sum)
	if c.size <= maxTextSize {
		seen = io.MultiWriter(sum, &text)
	}
	name, err := blobName(io.TeeReader(r, seen), c.size, len(id)/2)
	if err != nil || name == id {
		return err == nil
	}
	return slices.ContainsFunc([]string{
		fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sum.Sum(nil), c.size),
		strings.ReplaceAll(text.String(), "\r\n", "\n"),
	}, func(stored string) bool {
		name, _ := blobName(strings.NewReader(stored), int64(len(stored)), len(id)/2)
		return stored != "" && name == id
	})
}

// contentIn returns the content of an entry of which Lstat gave info.
func contentIn(dir *folder, info fs.FileInfo) content {
	return content{info.Size(), func() (io.ReadCloser, error) { return dir.content(info) }}
}

// isVersion reports whether the change leaves its place as a commit has it.
func (c *Change) isVersion(e treeEdit) bool {
	return c.now.shape.gitMode() == e.mode && (e.mode == "" || c.newContent().isBlob(e.id))
}

// holdsVersion reports whether a name below f is as a commit has it.
func (f *folder) holdsVersion(name string, e treeEdit) (same bool) {
	err := f.at(name, func(dir *folder, info fs.FileInfo) error {
		same = e.mode == "" && info.IsDir() || shapeOf(info).gitMode() == e.mode && contentIn(dir, info).isBlob(e.id)
		return nil
	})
	return same || e.mode == "" && isGone(err)
}
