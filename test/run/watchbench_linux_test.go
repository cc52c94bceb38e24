package run_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/base/archive/archivetest"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

// compile builds a program of testdata into the user's project.
func compile(b *testing.B, u *testenv.User, name string) string {
	source, err := os.ReadFile("testdata/" + name + ".c")
	if err != nil {
		b.Fatal(err)
	}
	u.Must("gcc", "-O2", "-o", name, u.Write(name+".c", string(source)))
	return u.Project + "/" + name
}

// BenchmarkWatched times work that is nearly all held calls: inside, outside, and
// outside under the barest watcher. The shell times it, so a run's start is left out.
func BenchmarkWatched(b *testing.B) {
	const create, unpack = `for f in {1..20000}; do : >$f; done`, `tar xf ../files.tgz`
	var files []string
	for i := range 5000 {
		files = append(files, fmt.Sprintf("src/package%d/file%d.js", i/50, i), strings.Repeat(fmt.Sprintln("line", i), 200))
	}
	archive := string(archivetest.Tgz(b, files...))
	for _, work := range []struct{ name, before, timed string }{
		{"call", ":", "../reopen 100000"}, // so that 100 ms are 1 µs for a call
		{"create", ":", create},
		{"delete", create, "rm -r ../$folder"},
		{"unpack", ":", unpack},
		{"git-add", unpack + "; git init -q", "git add ."},
	} {
		b.Run(work.name, func(b *testing.B) {
			u := testenv.NewUser(b)
			u.Write("files.tgz", archive)
			compile(b, u, "reopen")
			// Nothing is cleared away between rounds: ext4 is slow to use again the inodes of files that just went.
			script := `folder=$(mktemp -d work.XXXXXX); cd $folder; ` + work.before +
				`; from=${EPOCHREALTIME/.}; ` + work.timed + `; echo $((${EPOCHREALTIME/.} - from))`
			outside := strings.TrimSpace(u.Must("sh", "-c", "cp -a . ../outside; cd ../outside; pwd"))
			under := func(name, dir string, wrapper ...string) testenv.Contender {
				return testenv.Contender{Name: name, Timed: func() time.Duration {
					cmd := u.Command(wrapper[0], append(wrapper[1:], "bash", "-ec", script)...)
					cmd.Dir = dir
					out := testenv.Capture(b, cmd)
					micros, err := strconv.Atoi(strings.TrimSpace(out.Stdout))
					if err != nil || out.Code != 0 {
						b.Fatalf("%+v", out)
					}
					return time.Duration(micros) * time.Microsecond
				}}
			}
			testenv.Interleave(b,
				under("airlock", u.Project, "airlock", "run", "--"),
				under("outside", outside, "env"),
				under("bare", outside, compile(b, u, "barewatch")))
		})
	}
}

// BenchmarkLongDay records 500,000 events, and reports what was dropped and what showing them takes.
func BenchmarkLongDay(b *testing.B) {
	const script = `for package in {1..500}; do
		folder=/tmp/node_modules/.pnpm/@scope+plugin-$package@1.2.3/node_modules/@scope/plugin-$package/dist
		mkdir -p $folder; for file in {1..500}; do : >$folder/file$file.js; done; rm -r $folder
	done`
	for b.Loop() {
		u := testenv.NewUser(b)
		var report struct{ Timeline timeline.Totals }
		if err := json.Unmarshal([]byte(u.Must("airlock", "run", "--json", "bash", "-ec", script)), &report); err != nil {
			b.Fatal(err)
		}
		show := u.Command("airlock", "timeline")
		if err := show.Run(); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(report.Timeline.Events), "events")
		b.ReportMetric(float64(report.Timeline.Dropped), "dropped")
		b.ReportMetric((show.ProcessState.UserTime() + show.ProcessState.SystemTime()).Seconds(), "show-cpu-s")
		b.ReportMetric(float64(show.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "show-MB")
	}
}
