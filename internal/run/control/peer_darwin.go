package control

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The only sandbox here is a virtual machine, which can connect to no socket of the host's.

func ownProof() ([]*os.File, error) { return nil, nil }

func (c *Conn) takeProof() error { return nil }

func peerUID(socket int) (int, error) {
	peer, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

func shortPath(folder string) (path string, done func(), err error) {
	private, err := os.MkdirTemp("/tmp", "airlock") // TMPDIR takes half of an address
	if err != nil {
		return "", nil, err
	}
	path, done = filepath.Join(private, "run"), func() { os.RemoveAll(private) }
	if err := os.Symlink(folder, path); err != nil {
		done()
		return "", nil, err
	}
	return path, done, nil
}
