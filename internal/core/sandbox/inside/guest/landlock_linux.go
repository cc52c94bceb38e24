package guest

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// minLandlock is the first ABI under which a file can move between folders.
const minLandlock = 2

// landlockRights lists what each ABI added.
var landlockRights = [...]struct {
	abi           uintptr
	files, scopes uint64
}{
	{abi: 1, files: unix.LANDLOCK_ACCESS_FS_REFER - 1},
	{abi: 2, files: unix.LANDLOCK_ACCESS_FS_REFER},
	{abi: 3, files: unix.LANDLOCK_ACCESS_FS_TRUNCATE},
	{abi: 5, files: unix.LANDLOCK_ACCESS_FS_IOCTL_DEV},
	{abi: 6, scopes: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL},
	// No rule grants this, so a host's socket in a mounted folder is out of reach.
	{abi: 9, files: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX},
}

const (
	mayRead  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	mayWrite = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	mayDrive = mayWrite | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	mayOwn   = ^uint64(unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
)

// A ruleset repeats what the mounts say, as a second wall.
type ruleset struct {
	fd      int
	handled uint64
}

// newRuleset handles every right that the kernel knows.
func newRuleset() (ruleset, error) {
	abi, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return ruleset{}, errno
	}
	if abi < minLandlock {
		return ruleset{}, unix.EOPNOTSUPP
	}
	var attributes unix.LandlockRulesetAttr
	for _, added := range landlockRights {
		if abi >= added.abi {
			attributes.Handled_access_fs |= added.files
			attributes.Scoped |= added.scopes
		}
	}
	fd, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)),
		unsafe.Sizeof(attributes), 0)
	return ruleset{int(fd), attributes.Handled_access_fs}, asError(errno)
}

// allow grants what an entry needs beyond reading.
func (r ruleset) allow(tree int, kind wire.EntryKind) error {
	switch kind {
	case wire.Writable, wire.Scratch:
		return r.grant(tree, mayOwn)
	case wire.Device, wire.Terminals:
		return r.grant(tree, mayDrive)
	case wire.Proc: // a thread's name, for one
		return r.grant(tree, mayWrite)
	}
	return nil
}

func (r ruleset) grant(fd int, rights uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.RawSyscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return asError(errno)
}

// enforce binds the calling thread and its future children.
func (r ruleset) enforce() error {
	_, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0)
	return asError(errno)
}

func asError(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
