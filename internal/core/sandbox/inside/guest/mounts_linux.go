package guest

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// staging is where the scratch file system is mounted while it is cut into
// pieces. Any folder that every host has would do.
const staging = "/dev"

const inert = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV

// takeSources returns a detached mount for each entry that needs the host's
// tree, and -1 for each other.
//
// They are attached only after the host's tree is gone. So a link in a
// target's path, left by an earlier run, can lead nowhere but inside.
func (g *guest) takeSources() []source {
	// This is the first use of a capability, and so where AppArmor's refusal shows.
	g.must(wire.StepMount, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	trees := make([]source, len(g.setup.Entries))
	for i, entry := range g.setup.Entries {
		trees[i] = source{tree: g.takeFromHost(entry)}
		if len(entry.Lower) > 0 {
			trees[i].overlay = g.openOverlay(entry)
		}
	}
	return trees
}

// A source is what an entry takes from the host.
type source struct {
	tree    int
	overlay overlay // if the entry has lower folders
}

// detached returns the source as a detached mount, or -1 if there is none.
func (g *guest) detached(entry wire.Entry, s source) int {
	if len(s.overlay.lower) == 0 {
		return s.tree
	}
	tree, err := s.overlay.mount()
	if err != nil && !entry.NeedsLower { // NFS or another overlay cannot carry one, and the folder starts empty
		return s.tree
	}
	g.must("lay an overlay at "+entry.Target, err)
	unix.Close(s.tree)
	return tree
}

// buildFileSystem replaces the host's file system with the entries.
func (g *guest) buildFileSystem(sources []source) {
	entries, trees := g.setup.Entries, make([]int, len(sources))
	for i, source := range sources {
		trees[i] = g.detached(entries[i], source)
	}
	options := "mode=755"
	if size := g.setup.Scratch; size > 0 {
		// An empty file costs no blocks, but about a kilobyte of kernel memory.
		options += ",size=" + strconv.FormatInt(size, 10) + ",nr_inodes=" + strconv.FormatInt(1024+size/1024, 10)
	}
	g.must("mount scratch space", unix.Mount("tmpfs", staging, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options))
	for i, entry := range entries {
		if trees[i] < 0 {
			trees[i] = g.cutFromScratch(entry.Kind, staging+"/"+strconv.Itoa(i))
		}
	}
	g.enterEmptyRoot()

	for i, entry := range entries {
		g.refuseLinks(entry)
		g.must("place "+entry.Target, place(entry, trees[i]))
	}
	g.must("make the root read-only", restrict(g.scratch, 0, unix.MOUNT_ATTR_RDONLY))
	for i, entry := range entries {
		g.finish(entry, trees[i])
	}
}

func (g *guest) takeFromHost(entry wire.Entry) int {
	var attributes uint64
	switch entry.Kind {
	case wire.ReadOnly:
		attributes = inert | unix.MOUNT_ATTR_RDONLY
	case wire.Writable:
		attributes = inert
	case wire.Device:
		attributes = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_RDONLY
	case wire.Proc:
		// The kernel gives a new procfs only while it sees an old one in full.
		tree, err := newFileSystem("proc", inert|unix.MOUNT_ATTR_NOEXEC)
		g.must(wire.StepProc, err)
		return tree
	case wire.Terminals:
		tree, err := newFileSystem("devpts", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC, "ptmxmode", "0666",
			"max", "256")
		g.must("mount /dev/pts", err)
		return tree
	default:
		return -1
	}
	tree, err := detach(entry.Source)
	if err == nil {
		err = restrict(tree, unix.AT_RECURSIVE, attributes)
	}
	g.must("mount "+entry.Source, err)
	return tree
}

// cutFromScratch makes an empty folder or file at path and returns it as a
// detached mount, or returns -1 for an entry that is no mount.
func (g *guest) cutFromScratch(kind wire.EntryKind, path string) int {
	var err error
	switch kind {
	case wire.Scratch, wire.HiddenDir:
		err = unix.Mkdir(path, 0o755)
	case wire.HiddenFile:
		err = unix.Mknod(path, unix.S_IFREG|0o444, 0)
	default:
		return -1
	}
	g.must("make scratch space", err)
	tree, err := detach(path)
	g.must("mount scratch space", err)
	return tree
}

func (g *guest) enterEmptyRoot() {
	const step, path = "enter the new root", staging + "/root"
	g.scratch = g.cutFromScratch(wire.Scratch, path)
	g.must(step, attach(g.scratch, path))
	g.must(step, unix.Fchdir(g.scratch))
	// This stacks the old root on the new one, as pivot_root(2) describes.
	g.must(step, unix.PivotRoot(".", "."))
	g.must(step, unix.Unmount(".", unix.MNT_DETACH))
}

// place puts one entry at its target.
func place(entry wire.Entry, tree int) error {
	switch entry.Kind {
	case wire.Link:
		return withParents(entry.Target, func() error { return unix.Symlink(entry.Source, entry.Target) })
	case wire.Text:
		return writeFile(entry.Target, 0o644, 0, []byte(entry.Source))
	case wire.HiddenDir, wire.HiddenFile:
		// A link that leads nowhere inside hides its file well enough.
		return ignore(attach(tree, entry.Target), unix.ENOENT)
	}
	var source unix.Stat_t
	if err := unix.Fstat(tree, &source); err != nil {
		return err
	}
	err := withParents(entry.Target, func() error {
		if isDir(&source) {
			return unix.Mkdir(entry.Target, 0o755)
		}
		return unix.Mknod(entry.Target, unix.S_IFREG|0o444, 0)
	})
	if err := ignore(err, unix.EEXIST); err != nil {
		return err
	}
	return attach(tree, entry.Target)
}

// finish does what had to wait until everything below the entry was placed.
func (g *guest) finish(entry wire.Entry, tree int) {
	if tree < 0 {
		return
	}
	if entry.Kind == wire.HiddenDir || entry.Kind == wire.HiddenFile {
		g.must("hide "+entry.Target, restrict(tree, 0, unix.MOUNT_ATTR_RDONLY))
	}
	g.must(wire.StepLandlock, g.launcher.rules.allow(tree, entry.Kind))
	if entry.Kind == wire.Writable {
		g.writable = append(g.writable, tree)
	} else {
		unix.Close(tree)
	}
}

func detach(path string) (int, error) {
	return unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
}

func attach(tree int, path string) error {
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS)
}

func restrict(tree int, flags uint, attributes uint64) error {
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|flags, &unix.MountAttr{Attr_set: attributes})
}

// newFileSystem returns a detached mount. Options alternate names and values,
// and a flag has an empty value.
func newFileSystem(kind string, attributes int, options ...string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(config)
	for i := 0; i < len(options); i += 2 {
		if options[i+1] == "" {
			err = unix.FsconfigSetFlag(config, options[i])
		} else {
			err = unix.FsconfigSetString(config, options[i], options[i+1])
		}
		if err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return -1, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attributes)
}
