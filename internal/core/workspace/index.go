package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// refreshIndexes tells git's indexes in the copies of the files that have just
// been written from top. A file that git would have trusted to be unchanged is
// trusted in the copy too; git would have to read the whole project to learn that.
func (w *Workspace) refreshIndexes(top *node) {
	files := w.newReader()
	defer files.close()
	for _, repo := range w.repositories(files) {
		t, name, ok := w.locate(filepath.Join(repo.gitDir, "index"))
		if !ok || files.top(t) == nil {
			continue
		}
		// After any failure the index is stale, which git mends by itself.
		_ = files.top(t).at(name, func(dir *folder, info fs.FileInfo) error {
			return refreshIndex(dir, info, repo.hashSize(files), top.find(repo.name))
		})
	}
}

func refreshIndex(dir *folder, info fs.FileInfo, hashSize int, work *node) error {
	f, err := dir.open(info)
	if err != nil {
		return err
	}
	defer f.Close()
	index, err := readAtMost(f, maxReportSize)
	if err != nil {
		return err
	}
	uid, gid := layout.InsideIDs()
	changed := false
	readable := gitfile.UpdateIndex(index, hashSize, func(name string, stat *gitfile.Stat) {
		n := work.find(name)
		describes := func(s stamp) bool {
			return s.inode != 0 && stat.Inode == uint32(s.inode) && (s.changed == 0 || stat.Changed.Is(gitfile.TimeOf(s.changed)))
		}
		if n != nil && !n.Shape.isFolder() && n.copied != (stamp{}) && (describes(n.seen) || describes(n.source)) &&
			stat.Modified.Is(gitfile.TimeOf(n.modified)) && stat.Size == uint32(n.Blob.Size) {
			stat.Changed, stat.Inode, stat.UID, stat.GID = gitfile.TimeOf(n.copied.changed), uint32(n.copied.inode), uint32(uid), uint32(gid)
			changed = true
		}
	})
	if !readable || !changed {
		return nil
	}
	out, err := dir.OpenFile(info.Name(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = out.Write(index)
	// Git distrusts the files that are no older than the index, so its time must stay.
	return errors.Join(err, out.Close(), dir.Chtimes(info.Name(), time.Time{}, info.ModTime()))
}
