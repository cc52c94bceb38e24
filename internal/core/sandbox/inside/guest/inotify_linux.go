package guest

import (
	"errors"
	"path"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// changeKinds gives the letter for each of inotify's events that is passed on.
var changeKinds = [...]struct {
	mask   uint32
	letter byte
}{
	{unix.IN_CREATE | unix.IN_MOVED_TO, wire.ChangeCreate},
	{unix.IN_MODIFY, wire.ChangeWrite},
	{unix.IN_DELETE, wire.ChangeRemove},
	{unix.IN_MOVED_FROM, wire.ChangeRename},
	{unix.IN_ATTRIB, wire.ChangeChmod},
}

// A folderWatch follows a folder with inotify(7).
type folderWatch struct {
	files
	root      string
	recursive bool
	inotify   int
	folders   map[int32]string // relative paths, by watch descriptor
	pending   []byte
}

// watch writes changes to the pipe until its other end is closed.
func (f files) watch(root string, recursive bool, pipe int) (err error) {
	w := &folderWatch{files: f, root: root, recursive: recursive, folders: map[int32]string{}}
	if w.inotify, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return err
	}
	defer unix.Close(w.inotify)
	if err := w.add("", false); err != nil {
		return err
	}
	w.report(wire.ChangeBegin, "")
	for events := make([]byte, 16<<10); ; {
		if err := errors.Join(writeAll(pipe, w.pending), err); err != nil {
			return err
		}
		w.pending = w.pending[:0]
		ready := []unix.PollFd{{Fd: int32(pipe)}, {Fd: int32(w.inotify), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); ignore(err, unix.EINTR) != nil || ready[0].Revents != 0 {
			return err
		}
		n, _ := unix.Read(w.inotify, events) // there are none after a signal
		err = w.handle(events[:max(n, 0)])
	}
}

func (w *folderWatch) report(letter byte, name string) {
	w.pending = append(append(append(w.pending, letter), name...), 0)
}

// add watches a folder. What a new one holds was made before its watch, so it is reported here.
func (w *folderWatch) add(folder string, isNew bool) (err error) {
	var below []string
	w.do(func() { below, err = w.addOne(folder, isNew) })
	if folder != "" && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES)) {
		return nil // it has gone again, or is closed to the workload
	}
	for _, child := range below {
		if err == nil {
			err = w.add(child, isNew)
		}
	}
	return err
}

func (w *folderWatch) addOne(folder string, isNew bool) (below []string, err error) {
	name, flags := w.root, unix.O_RDONLY|unix.O_DIRECTORY
	if folder != "" {
		name, flags = w.root+"/"+folder, flags|unix.O_NOFOLLOW
	}
	dir, _, err := w.reach(name, flags, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(dir)
	var mask uint32
	for _, kind := range changeKinds {
		mask |= kind.mask
	}
	descriptor, err := unix.InotifyAddWatch(w.inotify, fdPath(dir), mask)
	if err != nil {
		return nil, err
	}
	if w.folders[int32(descriptor)] = folder; !w.recursive {
		return nil, nil
	}
	for _, child := range listDir(dir) {
		if isNew {
			w.report(wire.ChangeCreate, path.Join(folder, child))
		}
		var stat unix.Stat_t
		if unix.Fstatat(dir, child, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && isDir(&stat) {
			below = append(below, path.Join(folder, child))
		}
	}
	return below, nil
}

// drop stops watching a folder that was moved away, and those below it.
func (w *folderWatch) drop(moved string) {
	for descriptor, folder := range w.folders {
		if folder == moved || strings.HasPrefix(folder, moved+"/") {
			_, _ = unix.InotifyRmWatch(w.inotify, uint32(descriptor)) // it may have been removed since
			delete(w.folders, descriptor)
		}
	}
}

func (w *folderWatch) handle(events []byte) error {
	for len(events) >= unix.SizeofInotifyEvent {
		event := (*unix.InotifyEvent)(unsafe.Pointer(&events[0]))
		end := unix.SizeofInotifyEvent + int(event.Len)
		child := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
		events = events[end:]
		folder, known := w.folders[event.Wd]
		switch {
		case event.Mask&unix.IN_Q_OVERFLOW != 0:
			return unix.EOVERFLOW
		case event.Mask&unix.IN_IGNORED != 0 && known && folder == "":
			return unix.ENOENT
		case event.Mask&unix.IN_IGNORED != 0:
			delete(w.folders, event.Wd)
		case known && child != "":
			if err := w.changed(event.Mask, path.Join(folder, child)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *folderWatch) changed(mask uint32, name string) error {
	for _, kind := range changeKinds {
		if mask&kind.mask != 0 {
			w.report(kind.letter, name)
		}
	}
	switch {
	case !w.recursive || mask&unix.IN_ISDIR == 0:
	case mask&unix.IN_MOVED_FROM != 0:
		w.drop(name)
	case mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
		return w.add(name, mask&unix.IN_CREATE != 0)
	}
	return nil
}
