package ledger

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// children are what this test binary does when a test starts it again.
var children = map[string]func(dir string){
	"append": func(dir string) {
		for i := range 25 {
			fmt.Printf("%s\n", must(must(Open(dir)).Append(sampleEntry(i))).Line())
		}
	},
	"once": func(dir string) {
		before := cpuTime()
		must(must(Open(dir)).Append(sampleEntry(0)))
		fmt.Print((cpuTime() - before).Nanoseconds())
	},
}

func TestMain(m *testing.M) {
	if name := os.Getenv("LEDGER_TEST_CHILD"); name != "" {
		children[name](os.Args[1])
		return
	}
	m.Run()
}

func child(t testing.TB, name, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), dir)
	cmd.Env, cmd.Stderr = []string{"LEDGER_TEST_CHILD=" + name, "GORACE=atexit_sleep_ms=0"}, os.Stderr
	return cmd
}

// The processes also race to make the key, and every other one is killed.
func TestManyProcessesAppendAtOnce(t *testing.T) {
	dir := t.TempDir()
	given := make([][]string, 8)
	var all sync.WaitGroup
	for i := range given {
		all.Go(func() {
			cmd := child(t, "append", dir)
			lines := bufio.NewScanner(must(cmd.StdoutPipe()))
			check(cmd.Start())
			for lines.Scan() {
				if given[i] = append(given[i], lines.Text()); i%2 == 1 && len(given[i]) == i {
					_ = cmd.Process.Kill() // it may have finished
				}
			}
			if err := cmd.Wait(); err != nil && i%2 == 0 {
				t.Error(err)
			}
		})
	}
	all.Wait()
	l := must(Open(dir))
	export := exported(l)
	receipts := slices.Concat(given...)
	if len(receipts) < 4*25 {
		t.Fatalf("only %d receipts were given out", len(receipts))
	}
	for _, line := range receipts {
		if !bytes.Contains(export, []byte(line+"\n")) {
			t.Errorf("a receipt that was given out is not in the log: %s", line)
		}
	}
	wantIntact(t, l, int64(len(linesOf(export))))
}

func TestConcurrentCallersGetTheirOwnReceipts(t *testing.T) {
	l := newLedger(t, 0)
	var all sync.WaitGroup
	for caller := range 40 {
		all.Go(func() {
			for range 3 {
				pair := must(l.AppendBatch([]Entry{sampleEntry(caller), sampleEntry(caller)}))
				stored := must(l.Get(pair[1].Index))
				if pair[1].Index != pair[0].Index+1 || stored.Context()["n"] != int64(caller) || !bytes.Equal(stored.Line(), pair[1].Line()) {
					t.Errorf("caller %d got %s", caller, pair[1].Line())
				}
			}
		})
	}
	all.Go(func() { must(l.Rotate()) })
	all.Wait()
	wantIntact(t, l, 40*3*2+1)
}

func TestWaitingCallersShareOneCommit(t *testing.T) {
	var q commitQueue
	var sizes []int
	waiting := func() int {
		q.mu.Lock()
		defer q.mu.Unlock()
		return len(q.batches)
	}
	var all sync.WaitGroup
	var commit func([]*Receipt) error
	commit = func(drafts []*Receipt) error {
		if sizes = append(sizes, len(drafts)); len(sizes) > 1 {
			return os.ErrClosed
		}
		for range 9 {
			all.Go(func() {
				if q.submit(&batch{receipts: make([]Receipt, 1)}, commit) == nil {
					t.Error("a caller was not told that its commit failed")
				}
			})
		}
		for waiting() < 10 {
			time.Sleep(time.Millisecond)
		}
		return nil
	}
	check(q.submit(&batch{receipts: make([]Receipt, 1)}, commit))
	all.Wait()
	if !slices.Equal(sizes, []int{1, 9}) {
		t.Errorf("commits of %v, want [1 9]", sizes)
	}
}

func TestAStoppedHolderIsNotWaitedForWithoutEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	holder := must(openLocked(path, time.Minute))
	if _, err := openLocked(path, time.Millisecond); err == nil || !strings.Contains(err.Error(), "locked for") {
		t.Fatalf("got %v", err)
	}
	holder.Close()
	must(openLocked(path, time.Minute)).Close() // the abandoned wait has let go
}

func TestTheKeyIsPrivateAndNeverReplaced(t *testing.T) {
	l := newLedger(t, 2)
	if mode := must(os.Stat(l.file(secretFile))).Mode(); mode != 0o600 {
		t.Errorf("the key has mode %v", mode)
	}
	check(os.Rename(newLedger(t, 0).file(secretFile), l.file(secretFile)))
	if _, err := l.Append(sampleEntry(0)); err == nil || !strings.Contains(err.Error(), "is not the key") {
		t.Errorf("with another ledger's key: %v", err)
	}
	check(os.Remove(l.file(secretFile)))
	if _, err := Open(filepath.Dir(l.dir)); err == nil || !strings.Contains(err.Error(), "is gone") {
		t.Errorf("with no key: %v", err)
	}
}
