package console_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

// edit is an agent's work: it reads the project, changes a line in 30 of each text file in ten, and copies those.
const edit = `git grep -Il . | awk 'NR % 10 == 0' >/tmp/chosen; xargs -d '\n' sed -i '1~30s/$/ changed/' </tmp/chosen
mkdir copied; xargs -d '\n' cp --parents -t copied </tmp/chosen`

// sweep is what a user waits for, in an order in which each step can follow the last.
// A step is a route of the console, or a shell command.
var sweep = []struct{ name, step string }{
	{"run-first", `airlock run --name r sh -ec "$EDIT"`},
	{"run-again", "airlock run true"},
	{"run-gvisor", `airlock run --isolation gvisor sh -ec "$EDIT"`},
	{"resume", "airlock resume r -- true"},
	{"ls", "airlock ls"},
	{"diff", "airlock diff r"},
	{"diff-stat", "airlock diff r --stat"},
	{"diff-json", "airlock diff r --json"},
	{"diff-terminal", "TERM=xterm script -qec 'airlock diff r' /dev/null"},
	{"timeline", "airlock timeline r"},
	{"timeline-json", "airlock timeline r --json"},
	{"route-runs", "GET /v1/runs"},
	{"route-run", "GET /v1/runs/r"},
	{"route-diff", "GET /v1/runs/r/diff"},
	{"route-patch", "GET /v1/runs/r/patch"},
	{"route-tree", "GET /v1/runs/r/tree"},
	{"route-events", "GET /v1/runs/r/events?q=test"},
	{"route-receipts", "GET /v1/receipts"},
	{"route-verify", "POST /v1/ledger/verify"},
	{"route-status", "GET /v1/status"},
	{"route-apply", "POST /v1/runs/r/apply"},
	{"route-undo", "POST /v1/runs/r/undo"},
	{"apply", "airlock apply r --flagged"},
	{"exec-input", "airlock exec --lang bash --input copied -c 'ls copied'"},
	{"undo", "airlock undo r"},
	{"verify-chain", "airlock verify-chain"},
	{"doctor", "airlock doctor"},
	{"gc", "airlock gc"},
	{"rm", "airlock rm r"},
}

// A cost is that of one step. A route's memory is the server's peak so far.
type cost struct {
	wall, cpu time.Duration
	peakKiB   int64
}

// BenchmarkSweep takes two real projects through [sweep]: the folders that
// AIRLOCK_BENCH_PROJECTS lists, or else Go's crypto packages and all of Go's source.
func BenchmarkSweep(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	check(b, err)
	source := strings.TrimSpace(string(root)) + "/src"
	projects := filepath.SplitList(cmp.Or(os.Getenv("AIRLOCK_BENCH_PROJECTS"), source+"/crypto:"+source))
	if len(projects) != 2 {
		b.Fatal("AIRLOCK_BENCH_PROJECTS must be two folders, with a colon between them")
	}
	small, large := sweepProject(b, projects[0]), sweepProject(b, projects[1])
	for i, row := range sweep {
		b.Run(row.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			for size, c := range map[string]cost{"small": small[i], "large": large[i]} {
				b.ReportMetric(c.wall.Seconds(), size+"-s")
				b.ReportMetric(c.cpu.Seconds(), size+"-cpu-s")
				b.ReportMetric(float64(c.peakKiB>>10), size+"-MB")
			}
		})
	}
}

func sweepProject(b *testing.B, source string) (costs []cost) {
	u := newUser(b)
	check(b, os.CopyFS(u.Project, os.DirFS(source)))
	u.Own(u.Project)
	u.Env = append(u.Env, "EDIT="+edit, "PATH="+filepath.Dir(testenv.Program(b, "airlock"))+":/usr/bin:/bin")
	u.Must("sh", "-ec", "git init -q; git add .; git -c user.name=a -c user.email=a@b.invalid -c gc.auto=0 commit -qm all")
	s := serve(b, u)
	for _, row := range sweep {
		var c cost
		start := time.Now()
		if strings.Contains(row.step, " /v1/") {
			before := s.cost()
			s.must(row.step, map[string]any{"POST": object{}}[row.step[:4]])
			c = s.cost()
			c.cpu -= before.cpu
		} else {
			// A child of this process would count this process's peak as its own.
			cmd := u.Command("time", "-f", "%M", "-o", "../peak", "sh", "-c", row.step+" >/dev/null")
			if out := testenv.Capture(b, cmd); out.Code != 0 {
				b.Fatalf("%s: exit %d\n%.2000s", row.step, out.Code, out.Stderr)
			}
			c.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			_, err := fmt.Sscan(u.Read("../peak"), &c.peakKiB)
			check(b, err)
		}
		c.wall = time.Since(start)
		costs = append(costs, c)
	}
	return costs
}

// cost returns the processor time and the memory that the server has taken.
func (s *server) cost() (c cost) {
	proc := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	const tick, userField = 10 * time.Millisecond, 13 // as in proc_pid_stat(5); the system's time follows
	for _, field := range strings.Fields(s.Read(proc + "/stat"))[userField:][:2] {
		ticks, err := strconv.Atoi(field)
		check(s.t, err)
		c.cpu += time.Duration(ticks) * tick
	}
	_, peak, _ := strings.Cut(s.Read(proc+"/status"), "VmHWM:")
	_, err := fmt.Sscan(peak, &c.peakKiB)
	check(s.t, err)
	return c
}
