package review_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

// largeProject has files of 0.2 to 20 kB, 10 kB on average, twelve to a folder
// and three folders deep: about the shape of Go's own tree.
func largeProject(b *testing.B, files int) *testenv.User {
	u := testenv.NewUser(b)
	text := strings.Repeat("\tif err := step(ctx); err != nil { return err }\n", 450)
	for i := range files {
		dir := filepath.Join(u.Project, fmt.Sprintf("a%d/b%d/c%d", i/1200, i/120, i/12))
		if i%12 == 0 {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				b.Fatal(err)
			}
		}
		if err := os.WriteFile(fmt.Sprintf("%s/f%d.go", dir, i), []byte(fmt.Sprintln(i)+text[:200+i*7919%20000]), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	u.Own(u.Project)
	testenv.Program(b, "airlock")
	return u
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// besideCopy times work and cp -a by turns. Nothing is removed until the end,
// since ext4 is slow to hand out inodes that it has just freed.
func besideCopy(b *testing.B, u *testenv.User, work func(round int) time.Duration) {
	var ours, peer time.Duration
	for round := 0; b.Loop(); round++ {
		peer += timed(func() { u.Must("cp", "-a", u.Project, fmt.Sprint(u.Home, "/copy", round)) })
		ours += work(round)
	}
	b.ReportMetric(ours.Seconds()/float64(b.N), "airlock-s")
	b.ReportMetric(peer.Seconds()/float64(b.N), "cp-s")
	b.ReportMetric(float64(ours)/float64(peer), "x-cp")
}

// untilReady times a first run, with no cache, up to its command's first word.
func untilReady(b *testing.B, u *testenv.User, round int) time.Duration {
	cmd := u.Command("airlock", "run", "--", "echo", "ready")
	cmd.Env = append(cmd.Env, fmt.Sprint("AIRLOCK_HOME=", u.Home, "/state", round))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.StdoutPipe()
	took := timed(func() {
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
			b.Fatalf("the run said %q: %v", line, err)
		}
	})
	if err := cmd.Wait(); err != nil || !strings.Contains(stderr.String(), "copying the project") {
		b.Fatalf("no progress in %q, or %v", &stderr, err)
	}
	return took
}

func BenchmarkFirstRunReady(b *testing.B) {
	u := largeProject(b, 15_000)
	besideCopy(b, u, func(round int) time.Duration { return untilReady(b, u, round) })
}

const oneEdit = "sed -i 1imore a0/b0/c0/f0.go"

// goLive starts a run that makes some edits and then waits until the benchmark ends.
func goLive(b *testing.B, u *testenv.User, name, script string) {
	cmd := u.Command("airlock", "run", "--name", name, "--", "sh", "-c", script+"; echo ready; cat")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = errors.Join(stdin.Close(), cmd.Wait()) })
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		b.Fatalf("the run said %q: %v", line, err)
	}
}

func runToDiff(b *testing.B, u *testenv.User) time.Duration {
	return timed(func() {
		u.Must("airlock", "run", "--", "sh", "-c", oneEdit)
		if patch := u.Must("airlock", "diff"); !strings.Contains(patch, "+more") {
			b.Fatalf("the diff is %q", patch)
		}
	})
}

func diskUse(u *testenv.User, dir string) (kiB float64) {
	_, _ = fmt.Sscan(u.Run("du", "-sk", dir).Stdout, &kiB) // zero shows in the result
	return kiB
}

// BenchmarkFourthRun times a run and its diff beside three live ones, in 30,000
// files and 1 GB, after an edit of the user's each time.
func BenchmarkFourthRun(b *testing.B) {
	u := largeProject(b, 30_000)
	u.Must("sh", "-c", "for n in 1 2 3 4 5 6 7; do head -c 100000000 /dev/urandom >data$n; done; sync")
	for _, name := range []string{"one", "two", "three"} {
		goLive(b, u, name, oneEdit)
	}
	var ours, peer time.Duration
	for b.Loop() {
		u.Must("sh", "-c", "echo mine >>a1/b10/c100/f1200.go")
		peer += timed(func() { u.Must("find", ".", "-newer", "data7") })
		ours += runToDiff(b, u)
	}
	b.ReportMetric(ours.Seconds()/float64(b.N), "airlock-s")
	b.ReportMetric(float64(ours)/float64(peer), "x-find")
	b.ReportMetric(diskUse(u, u.State)/diskUse(u, u.Project), "disk-x-project")
}

// BenchmarkTwentyRuns keeps twenty one-line runs beside an ignored file of 200 MiB.
func BenchmarkTwentyRuns(b *testing.B) {
	u := withRepository(testenv.NewUser(b), "echo data >.gitignore; head -c 200M /dev/urandom >data")
	for b.Loop() {
		for range 20 {
			u.Must("airlock", "run", "--", "sh", "-c", "echo more >>a")
		}
	}
	b.ReportMetric(diskUse(u, u.State)/1024, "MiB")
}

// BenchmarkSnapshot saves ten changed files of a live run in 30,000.
func BenchmarkSnapshot(b *testing.B) {
	u := largeProject(b, 30_000)
	goLive(b, u, "r", "while sed -i 1imore a0/b0/c0/f?.go; do sleep 0.2; done >/dev/null & sleep 0.1")
	var took time.Duration
	for round := 0; b.Loop(); round++ {
		time.Sleep(250 * time.Millisecond) // in which all ten change again
		took += timed(func() { u.Must("airlock", "snapshot", "save", "r", fmt.Sprint("s", round)) })
	}
	b.ReportMetric(took.Seconds()/float64(b.N), "airlock-s")
}

// BenchmarkTenTimesTheProject compares 30,000 files with 300,000, for the first run and for later ones.
func BenchmarkTenTimesTheProject(b *testing.B) {
	users := []*testenv.User{largeProject(b, 30_000), largeProject(b, 300_000)}
	b.ReportMetric(1/runToDiff(b, users[0]).Seconds()*runToDiff(b, users[1]).Seconds(), "first-x-tenth")
	var took [2]time.Duration
	for range b.N {
		took[0], took[1] = took[0]+runToDiff(b, users[0]), took[1]+runToDiff(b, users[1])
	}
	b.ReportMetric(took[1].Seconds()/float64(b.N), "later-s")
	b.ReportMetric(float64(took[1])/float64(took[0]), "later-x-tenth")
}

// BenchmarkTenTimesTheFiles changes every file of 1,500 and of 15,000, and
// reports how much longer each command takes, and its peak memory.
func BenchmarkTenTimesTheFiles(b *testing.B) {
	commands := [][]string{
		{"run", "--", "find", ".", "-type", "f", "-exec", "truncate", "-s", "-1", "{}", "+"}, {"diff"}, {"apply"}, {"undo"},
	}
	users := []*testenv.User{largeProject(b, 1_500), largeProject(b, 15_000)}
	took, peakKiB := make([][2]time.Duration, len(commands)), make([]int64, len(commands))
	cpu := make([][2]time.Duration, len(commands)) // steadier than the clock on a busy machine
	for round := 0; b.Loop(); round++ {
		for i, args := range commands {
			for size, u := range users {
				cmd := u.Command("airlock", args...)
				cmd.Env = append(cmd.Env, fmt.Sprint("AIRLOCK_HOME=", u.Home, "/state", round))
				took[i][size] += timed(func() {
					if err := cmd.Run(); err != nil {
						b.Fatal(args, err)
					}
				})
				cpu[i][size] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				peakKiB[i] = max(peakKiB[i], cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}
		}
	}
	for i, args := range commands {
		b.ReportMetric(took[i][1].Seconds()/float64(b.N), args[0]+"-s")
		b.ReportMetric(float64(took[i][1])/float64(took[i][0]), args[0]+"-x-tenth")
		b.ReportMetric(float64(cpu[i][1])/float64(cpu[i][0]), args[0]+"-cpu-x-tenth")
		b.ReportMetric(float64(peakKiB[i])/1024, args[0]+"-MB")
	}
}
