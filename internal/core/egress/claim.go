package egress

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/airlock/airlock/internal/base/state"
)

// A claim tells every Airlock process what is behind one of the host's ports.
// It is a shared lock on one byte's place in an empty file, so it ends with its
// holder and leaves nothing behind.
type claim int64

const claimsFile = "ports.lock"

const (
	// console marks a port that no sandbox may reach, whatever its flags.
	console claim = iota
	// forwarded marks a port that leads into a sandbox, where no key may go.
	forwarded
)

// Reserve puts one of the host's ports out of reach of every sandbox that
// shares this state folder, even one that names it as a host port, until the
// result is closed. A console calls it before it accepts a connection.
func Reserve(port uint16) (io.Closer, error) { return console.take(port) }

func (c claim) lock(kind int16, port uint16) *syscall.Flock_t {
	return &syscall.Flock_t{Type: kind, Start: int64(c)<<16 | int64(port), Len: 1}
}

func (c claim) take(port uint16) (io.Closer, error) {
	dir, err := state.Dir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, claimsFile)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.FcntlFlock(file.Fd(), setFileLock, c.lock(syscall.F_RDLCK, port)); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot lock %q: %w", path, err), file.Close())
	}
	return file, nil
}

// claimed reports whether a claim is held. In doubt, it is. Asking takes no
// lock, so two askers cannot mistake each other for a holder.
func claimed(c claim, port uint16) bool {
	dir, err := state.Path()
	if err != nil {
		return false // without a state folder there is no holder either
	}
	file, err := os.Open(filepath.Join(dir, claimsFile))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	lock := c.lock(syscall.F_WRLCK, port)
	return syscall.FcntlFlock(file.Fd(), getFileLock, lock) != nil || lock.Type != syscall.F_UNLCK
}
