package control

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Every sandbox has a user namespace of its own, and no way to open the one above
// it. A descriptor of the namespace is thus a proof which, unlike the peer's
// process id, cannot have come to mean something else by the time it is checked.
const userNamespace = "/proc/self/ns/user"

func ownProof() ([]*os.File, error) {
	namespace, err := os.Open(userNamespace)
	return []*os.File{namespace}, err
}

// takeProof checks the first of the files, and leaves the rest.
func (c *Conn) takeProof() error {
	if len(c.Files) == 0 {
		return errors.New("it names no user namespace")
	}
	proof := c.Files[0]
	defer proof.Close()
	c.Files = c.Files[1:]
	theirs, err := proof.Stat()
	if err != nil {
		return err
	}
	ours, err := os.Stat(userNamespace)
	if err == nil && !os.SameFile(ours, theirs) {
		err = errors.New("this is another user namespace")
	}
	return err
}

func peerUID(socket int) (int, error) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

func shortPath(folder string) (path string, done func(), err error) {
	dir, err := os.Open(folder)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d", dir.Fd()), func() { dir.Close() }, nil
}
