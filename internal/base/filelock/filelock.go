// Package filelock locks a file or a folder between processes, with flock(2).
//
// Locks are advisory. Each belongs to one opening, so two in the same process
// exclude each other as two processes do. The kernel lets go when the holder
// dies, however it dies: no lock is ever stale. A program that the holder
// starts inherits none.
package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// pollPause is too short for a person to notice, and too long to load a core.
const pollPause = 10 * time.Millisecond

// ErrHeld means that a lock is in the way.
var ErrHeld = errors.New("another process holds the lock")

// A Mode says whom a lock keeps out.
type Mode int

// Any number of Shared locks may stand together. An Exclusive one stands alone.
const (
	Shared    Mode = syscall.LOCK_SH
	Exclusive Mode = syscall.LOCK_EX
)

// A Target is something to lock.
type Target struct {
	path      string
	flags     int
	removable bool
}

// File is a file that is open for reading and writing while it is locked. If it
// is missing, it is made, private to the user.
func File(path string) Target { return Target{path: path, flags: os.O_RDWR | os.O_CREATE} }

// Folder is a folder that exists.
func Folder(path string) Target { return Target{path: path, flags: os.O_RDONLY | syscall.O_DIRECTORY} }

// Removable is whatever lies at path, where a holder may remove or rename it. If
// path no longer names it once the lock is had, the error is [fs.ErrNotExist].
func Removable(path string) Target {
	return Target{path: path, flags: os.O_RDONLY | syscall.O_NONBLOCK, removable: true}
}

// Try takes the lock at once, or returns [ErrHeld].
func (t Target) Try(mode Mode) (*Lock, error) {
	l, err := t.open()
	if err != nil {
		return nil, err
	}
	return t.keepIfLocked(l, l.flock(int(mode)|syscall.LOCK_NB))
}

// Poll tries until it has the lock, or returns ctx's error. It tries at least
// once, and leaves nothing behind, so it suits a lock that is held for long.
func (t Target) Poll(ctx context.Context, mode Mode) (*Lock, error) {
	for {
		if l, err := t.Try(mode); !errors.Is(err, ErrHeld) {
			return l, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollPause):
		}
	}
}

// Wait has the kernel wake it when the lock is free, or returns ctx's error. It
// suits a lock that is held briefly and often, which a poll could keep missing.
// The kernel's wait cannot be called off: one that ctx has ended keeps a thread
// until it gets the lock, and then releases it at once.
func (t Target) Wait(ctx context.Context, mode Mode) (*Lock, error) {
	l, err := t.open()
	if err != nil {
		return nil, err
	}
	if err := l.flock(int(mode) | syscall.LOCK_NB); !errors.Is(err, ErrHeld) {
		return t.keepIfLocked(l, err)
	}
	result := make(chan error)
	go func() {
		select {
		case result <- l.flock(int(mode)):
		case <-ctx.Done():
			l.Close()
		}
	}()
	select {
	case err := <-result:
		return t.keepIfLocked(l, err)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// open is os.OpenFile without the poller, which would add calls to every sandbox's start.
func (t Target) open() (*Lock, error) {
	for {
		fd, err := syscall.Open(t.path, t.flags|syscall.O_CLOEXEC, 0o600)
		if err == nil {
			return &Lock{os.NewFile(uintptr(fd), t.path)}, nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: t.path, Err: err}
		}
	}
}

// keepIfLocked returns l if the try that gave err has won it, and otherwise closes it.
func (t Target) keepIfLocked(l *Lock, err error) (*Lock, error) {
	if err == nil && t.removable && !l.inPlace() {
		err = &fs.PathError{Op: "lock", Path: t.path, Err: syscall.ENOENT}
	}
	if err != nil {
		l.File.Close()
		return nil, err
	}
	return l, nil
}

// A Lock is its target, open. It must be kept until it is closed, or the garbage
// collector lets go of it.
type Lock struct{ *os.File }

// Unlock lets go, and leaves the target open.
func (l *Lock) Unlock() { _ = l.flock(syscall.LOCK_UN) } // Close or the end of the process is left

// Close lets go and closes the target. A nil Lock has nothing to let go of.
func (l *Lock) Close() error {
	if l == nil {
		return nil
	}
	// Closing alone would leave the lock with a child that another goroutine has
	// just forked, until that child starts its program.
	l.Unlock()
	return l.File.Close()
}

func (l *Lock) flock(how int) error {
	for {
		switch err := syscall.Flock(int(l.Fd()), how); {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrHeld
		case !errors.Is(err, syscall.EINTR):
			return &fs.PathError{Op: "lock", Path: l.Name(), Err: err}
		}
	}
}

func (l *Lock) inPlace() bool {
	held, heldErr := l.Stat()
	named, namedErr := os.Stat(l.Name())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}
