// Package soak_test uses every door at once, while Airlock is killed and its
// disk fills, and then looks for what was lost or left behind.
package soak_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

const (
	sandboxes = 2000
	lanes     = 4
	diskSize  = "96m"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

// A soak is one user, whose home is a small disk.
type soak struct {
	*testenv.User
	t *testing.T

	// room is held for reading by whatever needs the disk not to be full.
	room sync.RWMutex

	started, killed, starved   atomic.Int64
	detachedRuns, ownersKilled atomic.Int64
	shown                      sync.Map // the hashes of receipts that Airlock has printed
}

func newSoak(t *testing.T) *soak {
	testenv.Network(t)
	s := &soak{User: testenv.NewUser(t), t: t}
	if !s.IsThrowaway() {
		testenv.Missing(t, "root, to make a throwaway user and a small disk")
	}
	if err := syscall.Mount("soak", s.Home, "tmpfs", 0, "mode=700,size="+diskSize); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := syscall.Unmount(s.Home, 0); err != nil {
			t.Errorf("something still holds the disk: %v", err)
		}
	})
	s.Write("README", "")
	s.Own(s.Home)
	s.Env = append(s.Env, "TMPDIR="+filepath.Dir(s.Write("../tmp/.keep", "")))
	s.Must("airlock", "key")
	return s
}

// fillDisk takes nearly or wholly all of the disk for a moment, again and again.
func (s *soak) fillDisk(stop <-chan struct{}) {
	ballast := s.Home + "/ballast"
	for pause := time.Tick(time.Second); ; {
		select {
		case <-stop:
			return
		case <-pause:
		}
		s.room.Lock()
		file, err := os.Create(ballast)
		if err != nil {
			s.t.Error(err)
		}
		var size int64
		for step := int64(16 << 20); step >= 4096; {
			if syscall.Fallocate(int(file.Fd()), 0, size, step) == nil {
				size += step
			} else {
				step /= 2
			}
		}
		_ = file.Truncate(max(0, size-rand.Int64N(12)*4096))
		time.Sleep(150 * time.Millisecond)
		// A child between its fork and its exec would keep a removed file's space.
		if err := errors.Join(file.Truncate(0), file.Close(), os.Remove(ballast)); err != nil {
			s.t.Error(err)
		}
		s.room.Unlock()
	}
}

// A lane has a project of its own, and does one thing at a time.
type lane struct {
	*soak
	dir    string
	random *rand.Rand
	took   map[string]time.Duration // by command, to aim the kills
}

// try runs Airlock, and kills one run in five at a random point. It reports
// whether the command came to its usual end.
func (l *lane) try(code int, args ...string) (stdout string, ok bool) {
	var out, errs strings.Builder
	cmd := l.Command("airlock", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, &out, &errs
	start := time.Now()
	if err := cmd.Start(); err != nil {
		l.t.Error(err)
		return "", false
	}
	if l.random.IntN(5) == 0 {
		after := time.Duration(l.random.Float64() * float64(l.took[args[0]]))
		defer time.AfterFunc(after, func() { _ = cmd.Process.Kill() }).Stop()
	}
	_ = cmd.Wait()
	switch got := cmd.ProcessState.ExitCode(); {
	case got == -1:
		l.killed.Add(1)
	case strings.Contains(strings.ToLower(out.String()+errs.String()), "no space left"), strings.Contains(errs.String(), "disk is full"):
		l.starved.Add(1)
	case got != code:
		l.t.Errorf("%q: exit %d\n%.500s%.2000s", args, got, &out, &errs)
	default:
		l.took[args[0]] = time.Since(start)
		var doc struct{ Receipt struct{ Hash string } }
		if json.Unmarshal([]byte(out.String()), &doc) == nil && doc.Receipt.Hash != "" {
			l.shown.Store(doc.Receipt.Hash, true)
		}
		return out.String(), true
	}
	return "", false
}

func TestSoak(t *testing.T) {
	s := newSoak(t)
	mounts := s.Read("/proc/self/mountinfo")
	seed := rand.Uint64()
	t.Logf("seed %d", seed)

	stop := make(chan struct{})
	var filler, all sync.WaitGroup
	for i := range lanes {
		l := &lane{s, fmt.Sprint(s.Home, "/lane", i), rand.New(rand.NewPCG(seed, uint64(i))), map[string]time.Duration{}}
		l.furnish()
		all.Go(func() {
			for s.started.Load() < sandboxes && !t.Failed() {
				l.step()
			}
		})
	}
	filler.Go(func() { s.fillDisk(stop) })
	all.Wait()
	close(stop)
	filler.Wait()
	t.Logf("%d sandboxes, %d kills, %d commands met a full disk", s.started.Load(), s.killed.Load(), s.starved.Load())
	t.Logf("%d detached runs, %d of their owners killed", s.detachedRuns.Load(), s.ownersKilled.Load())
	if s.killed.Load() == 0 || s.ownersKilled.Load() == 0 || s.starved.Load() == 0 {
		t.Error("the soak was too gentle")
	}

	s.AwaitGone("")
	if now := s.Read("/proc/self/mountinfo"); now != mounts {
		t.Errorf("the mounts have become\n%s", now)
	}

	// What is young may be just being made, so gc spares it.
	s.Must("find", s.State, s.Home+"/tmp", "-maxdepth", "3", "-exec", "touch", "-h", "-d", "-1 hour", "{}", "+")
	s.Must("airlock", "gc", "--all")
	if left := s.Must("find", s.State, s.Home+"/tmp", "-mindepth", "1", "(", "-name", "ledger", "-o", "-path", "*/audit/reports/*.jsonl", ")", "-prune", "-o",
		"(", "-type", "f", "!", "-name", ".keep", "-o", "-path", s.State+"/*/*/*", "-o", "-path", "*/runs/*", "-o", "-path", "*/scratch/*", ")", "-print"); left != "" {
		t.Errorf("left behind:\n%.3000s", left)
	}

	s.Must("airlock", "verify-chain")
	receipts := s.Must("airlock", "receipts", "--json")
	for hash := range s.shown.Range {
		if !strings.Contains(receipts, `"hash":"`+hash.(string)) {
			t.Errorf("the receipt %s was shown and is not in the ledger", hash)
		}
	}
}
