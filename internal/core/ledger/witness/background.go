package witness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/core/ledger"
)

// SyncUntilIdle is the life of the process that [SyncInBackground] starts. It returns when the
// witnesses have caught up, when it has tried for long enough, or at once if
// another background sync is at work.
func SyncUntilIdle(ctx context.Context, l *ledger.Ledger) error {
	f := newFollower(l)
	for {
		lock, err := lockOf(l, backgroundLock).Try(filelock.Exclusive)
		if errors.Is(err, filelock.ErrHeld) {
			return nil
		} else if err != nil {
			return err
		}
		for busy := true; busy; {
			err = f.step(ctx)
			busy = err == nil && pause(ctx, pace) && !f.idle()
		}
		lock.Close()
		// Whoever appended while the lock was held started no background sync, so the
		// last look for news has to come after letting go.
		size, sizeErr := l.Size()
		if err := errors.Join(err, sizeErr, ctx.Err()); err != nil || size == f.size {
			return err
		}
	}
}

// SyncInBackground sees to it that receipts which this process appends reach the
// witnesses, without the process ever waiting for one. When there are new
// receipts it starts this program again, detached, with syncArgs, which must
// lead to [SyncUntilIdle]. It looks now and then, and a last time in finish, whose
// error says why no background sync could be started.
func SyncInBackground(open func() (*ledger.Ledger, error), syncArgs ...string) (finish func() error) {
	var (
		mu      sync.Mutex
		handled int64
		timer   *time.Timer
	)
	look := func(last bool) error {
		mu.Lock()
		defer mu.Unlock()
		if timer.Stop(); !last {
			timer.Reset(2 * pace)
		}
		appended := ledger.Appended()
		if appended == handled {
			return nil
		}
		if err := spawnSync(open, syncArgs); err != nil {
			return fmt.Errorf("the witnesses will not hear of the new receipts: %w", err)
		}
		handled = appended
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(2*pace, func() { _ = look(false) }) // if it fails, so will the last look
	return func() error { return look(true) }
}

// spawnSync starts a background sync, unless there are no witnesses or one is at work.
func spawnSync(open func() (*ledger.Ledger, error), args []string) error {
	if _, err := Load(); errors.Is(err, ErrNone) {
		return nil
	} else if err != nil {
		return err
	}
	l, err := open()
	if err != nil {
		return err
	}
	lock, err := lockOf(l, backgroundLock).Try(filelock.Exclusive)
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	lock.Close()

	program, err := os.Executable()
	if err != nil {
		return err
	}
	closeInheritedOnExec()
	cmd := exec.Command(program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), unneeded), "AIRLOCK_HOME="+filepath.Dir(l.Dir()))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // only so that a long-lived parent keeps no zombie
	return nil
}

// unneeded keeps keys and tokens out of a process that outlives the command.
func unneeded(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch strings.ToUpper(name) {
	case "HOME", "XDG_CONFIG_HOME": // where the settings are
		return false
	case "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR": // how to reach a witness
		return false
	}
	return true
}

// closeInheritedOnExec keeps from the background sync what the caller's shell left open.
// Whoever reads the other end of such a pipe would wait for the background sync to end.
func closeInheritedOnExec() {
	entries, _ := os.ReadDir("/dev/fd") // without it, they cannot be listed
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// pause reports whether it waited for all of d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
