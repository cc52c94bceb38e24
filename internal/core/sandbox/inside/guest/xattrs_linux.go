package guest

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

const userXattrs = "user."

// readXattrs returns those of a file's extended attributes that can be read.
func readXattrs(
	name string, list func(string, []byte) (int, error), get func(string, string, []byte) (int, error),
) (xattrs []wire.Xattr) {
	if size, _ := list(name, nil); size <= 0 {
		return nil
	}
	const xattrMax = 64 << 10 // the kernel's limit on the list, and on a value
	buffer := make([]byte, xattrMax)
	size, _ := list(name, buffer)
	for full := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		if short, ok := strings.CutPrefix(full, userXattrs); ok {
			if size, err := get(name, full, buffer); err == nil {
				xattrs = append(xattrs, wire.Xattr{Name: short, Value: string(buffer[:size])})
			}
		}
	}
	return xattrs
}

func (f files) setXattrs(op wire.FileOp) error {
	fd, _, err := f.reach(op.Path, unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for _, old := range readXattrs(fdPath(fd), unix.Listxattr, unix.Getxattr) {
		if strings.HasPrefix(old.Name, op.Other) {
			if err := unix.Fremovexattr(fd, userXattrs+old.Name); ignore(err, unix.ENODATA) != nil {
				return err
			}
		}
	}
	for _, xattr := range op.Xattrs {
		if err := unix.Fsetxattr(fd, userXattrs+xattr.Name, []byte(xattr.Value), 0); err != nil {
			return err
		}
	}
	return nil
}
