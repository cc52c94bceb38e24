package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

func hold(t *testing.T, target Target, mode Mode) *Lock {
	t.Helper()
	l, err := target.Try(mode)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func sleeper(t *testing.T, given ...*os.File) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sleep", "60")
	cmd.ExtraFiles = given
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

var waits = map[string]func(Target, context.Context, Mode) (*Lock, error){"Poll": Target.Poll, "Wait": Target.Wait}

func TestOnlySharedLocksStandTogether(t *testing.T) {
	for _, target := range []Target{File(filepath.Join(t.TempDir(), "lock")), Folder(t.TempDir()), Removable(t.TempDir())} {
		for _, c := range []struct {
			first, second Mode
			want          error
		}{{Shared, Shared, nil}, {Shared, Exclusive, ErrHeld}, {Exclusive, Shared, ErrHeld}, {Exclusive, Exclusive, ErrHeld}} {
			first := hold(t, target, c.first)
			second, err := target.Try(c.second)
			if !errors.Is(err, c.want) || (second == nil) != (err != nil) {
				t.Errorf("%+v, %+v: got %v, %v", target, c, second, err)
			}
			if err := errors.Join(first.Close(), second.Close()); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestWhatEachTargetOpens(t *testing.T) {
	dir := t.TempDir()
	file, fifo, missing := filepath.Join(dir, "file"), filepath.Join(dir, "fifo"), filepath.Join(dir, "missing")
	hold(t, File(file), Shared)
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("made %v, %v", info, err)
	}
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	hold(t, Removable(file), Shared)
	if l, err := Removable(fifo).Try(Shared); err == nil { // some systems lock no FIFO, but none may block
		l.Close()
	}
	for target, want := range map[Target]error{
		Folder(file): syscall.ENOTDIR, Folder(fifo): syscall.ENOTDIR, File(dir): syscall.EISDIR,
		Folder(missing): fs.ErrNotExist, Removable(missing): fs.ErrNotExist,
	} {
		var named *fs.PathError
		if _, err := target.Try(Shared); !errors.Is(err, want) || !errors.As(err, &named) || named.Path != target.path {
			t.Errorf("%+v: got %v, want %v", target, err, want)
		}
	}
}

func TestUnlockLeavesTheFileOpen(t *testing.T) {
	target := File(filepath.Join(t.TempDir(), "log"))
	l := hold(t, target, Exclusive)
	l.Unlock()
	hold(t, target, Exclusive)
	if _, err := l.WriteString("more"); err != nil {
		t.Error(err)
	}
}

func TestAWaitEndsWithTheLockOrTheContext(t *testing.T) {
	for name, wait := range waits {
		t.Run(name, func(t *testing.T) {
			target := Folder(t.TempDir())
			over, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			first := hold(t, target, Exclusive)
			if _, err := wait(target, over, Shared); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("got %v while the lock was held", err)
			}

			var unlocking sync.WaitGroup
			defer unlocking.Wait() // before first is closed
			unlocking.Go(func() {
				time.Sleep(20 * time.Millisecond)
				first.Unlock()
			})
			patient, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			second, err := wait(target, patient, Exclusive) // the abandoned wait must not keep it
			if err != nil {
				t.Fatal(err)
			}
			defer second.Close()
			if _, err := target.Try(Shared); !errors.Is(err, ErrHeld) {
				t.Errorf("got %v beside the lock that was waited for", err)
			}

			free, err := wait(Folder(t.TempDir()), over, Exclusive)
			if err != nil {
				t.Errorf("a free lock needs no time, but got %v", err)
			}
			free.Close()
		})
	}
}

func TestWhatWasMovedAwayIsNotLocked(t *testing.T) {
	for _, replaced := range []bool{false, true} {
		path := t.TempDir()
		target := Removable(path)
		l, err := target.open()
		if err := errors.Join(err, os.Rename(path, filepath.Join(t.TempDir(), "trash"))); err != nil {
			t.Fatal(err)
		}
		if replaced {
			if err := os.Mkdir(path, 0o700); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := target.keepIfLocked(l, l.flock(int(Exclusive))); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("replaced %v: got %v", replaced, err)
		}
	}
}

func TestAChildKeepsNoLockPastClose(t *testing.T) {
	target := Folder(t.TempDir())
	l := hold(t, target, Exclusive)
	sleeper(t, l.File) // as between a fork and its exec
	l.Close()
	hold(t, target, Exclusive)
}

func TestALockEndsWithItsHolder(t *testing.T) {
	target := Folder(t.TempDir())
	l := hold(t, target, Exclusive)
	sleeper(t) // it inherits nothing
	holder := sleeper(t, l.File)
	l.File.Close()
	if _, err := target.Try(Shared); !errors.Is(err, ErrHeld) {
		t.Fatalf("got %v while the holder lived", err)
	}
	_, _ = holder.Process.Kill(), holder.Wait()
	hold(t, target, Exclusive)
}
