package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func init() { children["full disk"] = fillTheDisk }

// fillTheDisk runs in a mount namespace of its own, on a tiny file system.
func fillTheDisk(dir string) {
	check(syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64k"))
	ballast := filepath.Join(dir, "ballast")
	check(os.WriteFile(ballast, make([]byte, 32<<10), 0o600))
	l := must(Open(dir))
	var given int64
	var err error
	for ; given < 1000; given += 3 {
		if _, err = l.AppendBatch([]Entry{sampleEntry(0), sampleEntry(1), sampleEntry(2)}); err != nil {
			break
		}
	}
	if !errors.Is(err, syscall.ENOSPC) {
		panic(err)
	}
	log := must(os.ReadFile(l.file(logFile)))
	fmt.Println("whole:", int64(len(linesOf(log))) == given && log[len(log)-1] == '\n')
	fmt.Println("readable:", must(l.Verify(context.Background(), Trust{})).Receipts == given)
	check(os.Remove(ballast))
	checkpoint := must(fill(l, 1).Checkpoint())
	fmt.Println("goes on:", must(l.Verify(context.Background(), Trust{Checkpoint: &checkpoint})).Receipts == given+1)
}

func TestAFullDiskLeavesTheChainWhole(t *testing.T) {
	cmd := child(t, "full disk", t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		testenv.Missing(t, "user namespaces: %v", err)
	}
	if err != nil || strings.Count(string(out), "true") != 3 {
		t.Errorf("%v\n%s", err, out)
	}
}
