package guest

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"
)

// liftName is the folder that a lifted one's entries pass through.
const liftName = ".airlock-lift"

// liftFolder makes a folder fit to be renamed. Without root, an overlay answers
// EXDEV for one that a lower layer has. So its entries are moved into a new
// folder, which then takes its place, while the rename and every other watched
// call is held. After a failure all is as it was, and the rename fails by itself.
func (g *guest) liftFolder(name string) {
	if g.setup.Runtime {
		return
	}
	dir, base := path.Split(name)
	parent, err := openWithoutMagic(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(parent)
	var system unix.Statfs_t
	if unix.Fstatfs(parent, &system) != nil || system.Type != unix.OVERLAYFS_SUPER_MAGIC {
		return
	}
	// Once it has been copied up, a folder with a lower part has one link.
	var stat unix.Stat_t
	if unix.Fchownat(parent, base, -1, -1, unix.AT_SYMLINK_NOFOLLOW) != nil ||
		unix.Fstatat(parent, base, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || stat.Nlink != 1 {
		return
	}
	_ = lift(parent, base)
}

func lift(parent int, base string) error {
	from, err := openBeneath(parent, base)
	if err != nil {
		return err
	}
	defer unix.Close(from)
	var stat unix.Stat_t
	if err := errors.Join(unix.Fstat(from, &stat), unix.Mkdirat(parent, liftName, 0o700)); err != nil {
		return err
	}
	to, err := openBeneath(parent, liftName)
	if err != nil {
		return err
	}
	defer unix.Close(to)
	if err = moveEntries(from, to); err == nil {
		copyAttributes(from, to)
		err = errors.Join(unix.Fchmod(to, stat.Mode&^unix.S_IFMT),
			unix.UtimesNanoAt(to, ".", []unix.Timespec{stat.Atim, stat.Mtim}, 0))
	}
	if err == nil {
		err = unix.Renameat(parent, liftName, parent, base)
	}
	if err != nil {
		return errors.Join(err, moveEntries(to, from), unix.Unlinkat(parent, liftName, unix.AT_REMOVEDIR))
	}
	return nil
}

// openBeneath opens a folder that is neither a link nor another mount.
func openBeneath(parent int, base string) (int, error) {
	return unix.Openat2(parent, base, &unix.OpenHow{
		Flags:   unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	})
}

func moveEntries(from, to int) error {
	for _, name := range listDir(from) {
		err := unix.Renameat2(from, name, to, name, unix.RENAME_NOREPLACE)
		if errors.Is(err, unix.EXDEV) {
			if err = lift(from, name); err == nil {
				err = unix.Renameat2(from, name, to, name, unix.RENAME_NOREPLACE)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyAttributes copies a folder's extended attributes, as far as they can be.
func copyAttributes(from, to int) {
	const most = 64 << 10 // as the kernel allows
	if size, _ := unix.Flistxattr(from, nil); size <= 0 {
		return
	}
	names, value := make([]byte, most), make([]byte, most)
	size, _ := unix.Flistxattr(from, names)
	for rest := names[:max(size, 0)]; len(rest) > 0; {
		name := unix.ByteSliceToString(rest)
		if n, err := unix.Fgetxattr(from, name, value); err == nil {
			_ = unix.Fsetxattr(to, name, value[:n], 0)
		}
		rest = rest[min(len(name)+1, len(rest)):]
	}
}
