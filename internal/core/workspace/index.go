package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// refreshIndexes tells git's indexes of the files of a copy that have just been
// written from top. A file that git would have trusted to be unchanged is trusted
// in the copy too; git would have to read the whole project to learn that.
func (w *Workspace) refreshIndexes(work *tree, top *node) {
	files := w.newReader()
	defer files.close()
	for _, repo := range w.repositoriesIn(files, work) {
		if t, name, ok := w.locate(filepath.Join(repo.gitDir, "index")); ok && files.top(t) != nil {
			// After any failure the index is stale, which git mends by itself.
			_ = t.refreshIndex(files, name, repo.hashSize(files), top.find(repo.name), func(name string) bool {
				return work.leftOut(join(repo.name, name))
			})
		}
	}
}

func (t *tree) refreshIndex(files *reader, name string, hashSize int, work *node, leftOut func(string) bool) error {
	stored := cmp.Or(t.seen.Load(), t.base).find(name)
	if stored == nil || !stored.Shape.isFile() || stored.Blob.Size > maxReportSize ||
		t.seen.Load() == nil && t.start != t.base {
		return nil
	}
	index, err := files.blobs.Read(stored.Blob)
	if err != nil {
		return err
	}
	uid, gid := layout.InsideIDs()
	changed := false
	var dir string
	folder := work
	readable := gitfile.UpdateIndex(index, hashSize, func(name string, stat *gitfile.Stat) {
		if above := parent(name); above != dir {
			dir, folder = above, work.find(above)
		}
		n := folder.child(name[len(dir)+min(len(dir), 1):])
		if n == nil && leftOut(name) { // else git commit -a would record it as deleted
			stat.Assume, changed = true, true
		}
		describes := func(s stamp) bool {
			return s.inode != 0 && stat.Inode == uint32(s.inode) && (s.changed == 0 ||
				stat.Changed.Is(gitfile.TimeOf(s.changed)))
		}
		if n != nil && !n.Shape.isFolder() && n.copied != (stamp{}) && (describes(n.seen) || describes(n.source)) &&
			stat.Modified.Is(gitfile.TimeOf(n.modified)) && stat.Size == uint32(n.Blob.Size) {
			stat.Changed, stat.Inode = gitfile.TimeOf(n.copied.changed), uint32(n.copied.inode)
			stat.UID, stat.GID, changed = uint32(uid), uint32(gid), true
		}
	})
	if !readable || !changed {
		return nil
	}
	out, top := newCopyWriter(nil), files.top(t)
	for i := range name { // an overlay's upper folder lacks those on the way
		if name[i] == '/' && t.Overlay && top.Mkdir(name[:i], 0o700) == nil {
			if err := errors.Join(top.Chmod(name[:i], t.base.find(name[:i]).Shape.mode()),
				out.give(top, name[:i])); err != nil {
				return err
			}
		}
	}
	holder, err := top.descend(parent(name))
	if err != nil {
		return err
	}
	defer holder.Close()
	// Git distrusts the files that are no older than the index, so its time must stay.
	fresh := &node{base: "index.airlock", entry: stored.entry, modified: stored.modified}
	err = out.create(holder, fresh, func(f *os.File) error {
		_, err := f.Write(index)
		return err
	})
	if err == nil {
		_ = holder.Remove(stored.base) // renaming over it would make ext4 write the new one out at once
		err = holder.Rename(fresh.base, stored.base)
	}
	return errors.Join(err, ignoring(holder.Remove(fresh.base), fs.ErrNotExist))
}
