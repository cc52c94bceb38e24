package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// checkpoint is called wherever a crash would leave a different state behind.
// Tests make it end the process.
var checkpoint = func() {}

// execute makes planned steps. All that takes space comes first, under
// temporary names, so a full disk stops it before any file is replaced. Then
// each place changes in one rename.
func (x *transaction) execute(steps []*step) error {
	if len(steps) == 0 {
		return nil
	}
	if err := x.resolver.pack.Sync(); err != nil {
		return err
	}
	x.committed = true
	if err := x.intend(steps, nil); err != nil {
		return err
	}
	var made []*step
	err := x.stageAll()
	if err != nil {
		err = fmt.Errorf("nothing was changed: %w", err)
	} else if made, err = x.commitAll(); err != nil {
		err = fmt.Errorf("stopped half-way, with nothing lost (apply goes on, undo goes back): %w", err)
	}
	x.report(made)
	if len(made) < len(steps) {
		x.removeTemporaries()
	}
	return firstError(err, x.conclude(made, nil))
}

// intend records what is about to be done.
func (x *transaction) intend(steps []*step, moves []*refUpdate) error {
	checkpoint()
	defer checkpoint()
	x.log.Pending = &pending{ID: strconv.FormatUint(rand.Uint64(), 36), Undo: x.undoing, Steps: steps, Moves: moves}
	return x.workspace.writeJournal(x.log)
}

// conclude records what was done of it.
func (x *transaction) conclude(steps []*step, moves []*refUpdate) error {
	checkpoint()
	x.syncFolders(steps)
	x.log.close(steps, moves)
	return x.workspace.writeJournal(x.log)
}

func (p *pending) temporary(index int) string { return fmt.Sprintf(".airlock-%s-%d.tmp", p.ID, index) }

// writes reports whether a step has a new file or link to put in place.
func (s *step) writes() bool { return !s.Folder && s.After.Shape != absent && !s.After.equal(s.Before) }

func (x *transaction) stageAll() error {
	group, ctx := errgroup.WithContext(x.ctx)
	group.SetLimit(stagers)
	for i, s := range x.log.Pending.Steps {
		if !s.writes() || ctx.Err() != nil {
			continue
		}
		// Only the writing overlaps: making the file may lift a folder's mode.
		f, err := x.create(s, x.log.Pending.temporary(i))
		group.Go(func() error {
			if err == nil && f != nil {
				err = errors.Join(x.resolver.blobs.CopyTo(f, s.After.Blob), f.Chmod(s.After.Shape.mode()), f.Sync(),
					f.Close())
			}
			if err != nil {
				return fmt.Errorf("cannot write %q: %w", x.pathOf(s.place()), err)
			}
			checkpoint()
			return nil
		})
	}
	return firstError(group.Wait(), x.ctx.Err())
}

// create makes a step's temporary link, or opens its temporary file.
func (x *transaction) create(s *step, temporary string) (f *os.File, err error) {
	top := x.tops[s.Tree]
	dir, err := top.descend(s.anchor)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if err := x.resolver.blobs.Verify(s.After.Blob); err != nil {
		return nil, err
	}
	err = dir.writing(func() error {
		if s.After.Shape.isFile() {
			f, err = dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			return err
		}
		target, err := x.resolver.blobs.Read(s.After.Blob)
		if err != nil {
			return err
		}
		return dir.Symlink(string(target), temporary)
	})
	if err != nil {
		return nil, err
	}
	if s.Before.Shape == absent {
		adopt(dir, temporary)
	} else {
		_ = top.at(string(s.Name), func(_ *folder, old fs.FileInfo) error { return chownLike(dir, temporary, old) }) // only root can always
	}
	return f, nil
}

// adopt gives something that root has made to the owner of its folder.
func adopt(dir *folder, base string) {
	if os.Geteuid() != 0 {
		return
	}
	if info, err := dir.Lstat("."); err == nil {
		_ = chownLike(dir, base, info) // some file systems have no owners
	}
}

func chownLike(dir *folder, base string, model fs.FileInfo) error {
	stat := model.Sys().(*syscall.Stat_t)
	return dir.Lchown(base, int(stat.Uid), int(stat.Gid))
}

// commitAll returns the steps that it made. It does not heed the context:
// what is left is quick, and better done whole.
func (x *transaction) commitAll() ([]*step, error) {
	var made []*step
	var blocked []*step // folders that could not be made
	for i, s := range x.log.Pending.Steps {
		var err error
		if slices.ContainsFunc(blocked, func(b *step) bool {
			return b.Tree == s.Tree && within(string(b.Name),
				string(s.Name))
		}) {
			err = clash("its folder could not be made")
		} else if !s.After.equal(s.Before) {
			err = x.commit(s, x.log.Pending.temporary(i))
		}
		switch _, clashed := errors.AsType[clash](err); {
		case err == nil:
			made = append(made, s)
		case clashed, errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTEMPTY), isGone(err):
			x.conflict(s.place(), err)
			if s.Folder && s.Before.Shape == absent {
				blocked = append(blocked, s)
			}
		default:
			return made, fmt.Errorf("cannot change %q: %w", x.pathOf(s.place()), err)
		}
		checkpoint()
	}
	return made, nil
}

func (x *transaction) commit(s *step, temporary string) error {
	dirName, base := split(string(s.Name))
	dir, err := x.tops[s.Tree].descend(dirName)
	if err != nil {
		return err
	}
	defer dir.Close()
	if s.Folder {
		defer x.tops[s.Tree].forget()
	}
	if !dir.holds(base, s.Before) {
		return clash("it changed just now, or this file system takes its name for that of another change")
	}
	switch {
	case s.After.Shape == absent:
		return dir.writing(func() error { return dir.Remove(base) })
	case s.Folder && s.Before.Shape != absent:
		return dir.Chmod(base, s.After.Shape.mode())
	case s.Folder:
		if err := dir.writing(func() error { return dir.Mkdir(base, s.After.Shape.mode().Perm()) }); err != nil {
			return err
		}
		return finishNewFolder(dir, base, s.After.Shape)
	}
	anchor, err := x.tops[s.Tree].descend(s.anchor)
	if err != nil {
		return err
	}
	defer anchor.Close()
	// On a file system that keeps no modes, undo must not take the difference for the user's.
	if staged, err := anchor.Lstat(temporary); err == nil {
		s.After.Shape = fullShapeOf(staged)
	}
	return anchor.writing(func() error {
		return dir.writing(func() error { return anchor.moveTo(temporary, dir, base) })
	})
}

// finishNewFolder undoes the umask, and keeps an inherited set-group-id bit.
func finishNewFolder(dir *folder, base string, want shape) error {
	adopt(dir, base)
	info, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	return dir.Chmod(base, want.mode()|info.Mode()&fs.ModeSetgid)
}

// holds reports whether an entry has the type and content of a version.
func (f *folder) holds(base string, version entry) bool {
	info, err := f.Lstat(base)
	switch {
	case err != nil:
		return isGone(err) && version.Shape == absent
	case version.Shape == absent || !shapeOf(info).sameType(version.Shape):
		return false
	case info.IsDir():
		return true
	}
	digest, err := f.digest(info)
	return err == nil && digest == version.Blob.Digest
}

// syncFolders makes the renames durable before the journal says that they were
// made. Not every file system can sync a folder.
func (x *transaction) syncFolders(steps []*step) {
	synced := map[place]bool{}
	for _, s := range steps {
		synced[s.place()] = s.After.Shape == absent // a removed folder's name may be another's by now
	}
	for _, s := range steps {
		at := place{s.Tree, parent(string(s.Name)), true}
		if synced[at] {
			continue
		}
		synced[at] = true
		if dir, err := x.tops[s.Tree].descend(at.name); err == nil {
			if f, err := dir.Open("."); err == nil {
				_ = f.Sync()
				f.Close()
			}
			dir.Close()
		}
	}
}
