package run_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/base/archive/archivetest"
	"github.com/airlock/airlock/internal/testenv"
)

// compare times a script outside and inside by turns, and reports the ratio.
// reset runs, untimed, after each time outside.
func compare(b *testing.B, u *testenv.User, script, reset string, flags ...string) {
	u.Must("airlock", "run", "true") // makes the key, and builds the program
	var outside, in, command time.Duration
	var report struct {
		Duration time.Duration `json:"duration_ns"`
		Timeline struct{ Events int }
	}
	for b.Loop() {
		start := time.Now()
		u.Must("sh", "-ec", script)
		outside += time.Since(start)
		u.Must("sh", "-ec", reset)

		start = time.Now()
		out := u.Must("airlock", append(append([]string{"run", "--json"}, flags...), "sh", "-ec", script)...)
		in += time.Since(start)
		if err := json.Unmarshal([]byte(out), &report); err != nil {
			b.Fatal(err)
		}
		command += report.Duration
	}
	b.ReportMetric(command.Seconds()/float64(b.N), "command-s")
	b.ReportMetric(float64(report.Timeline.Events), "events")
	b.ReportMetric(in.Seconds()/float64(b.N), "inside-s")
	b.ReportMetric(outside.Seconds()/float64(b.N), "outside-s")
	b.ReportMetric(float64(in)/float64(outside), "x-outside")
}

// BenchmarkGoBuild builds a program and its part of the standard library from
// an empty cache.
func BenchmarkGoBuild(b *testing.B) {
	u := testenv.NewUser(b)
	withTools(b, u, "go")
	u.Write("go.mod", "module example.invalid/app\n\ngo 1.22\n")
	u.Write("main.go", "package main\n\nimport (\n\t\"encoding/json\"\n\t\"os\"\n)\n\nfunc main() { json.NewEncoder(os.Stdout).Encode(os.Args) }\n")
	compare(b, u, "GOCACHE=$HOME/cold go build -o app .", "rm -r ~/cold app")
}

// BenchmarkNpmInstall installs 100 packages of 40 files each, from an empty
// cache and a registry on the host's loopback.
func BenchmarkNpmInstall(b *testing.B) {
	const packages, files = 100, 40
	mux := http.NewServeMux()
	registry := httptest.NewServer(mux)
	defer registry.Close()
	var wanted []string
	for i := range packages {
		name := fmt.Sprint("package", i)
		wanted = append(wanted, fmt.Sprintf(`%q:"1.0.0"`, name))
		archive := packageArchive(b, name, files)
		mux.HandleFunc("/"+name+".tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":%[1]q,"version":"1.0.0","dist":{"tarball":"%[2]s/%[1]s.tgz"}}}}`, name, registry.URL)
		})
	}
	u := testenv.NewUser(b)
	withTools(b, u, "node", "npm")
	u.Write("package.json", `{"dependencies":{`+strings.Join(wanted, ",")+`}}`)
	u.Write(".gitignore", "node_modules\n")
	compare(b, u, "npm install --cache ~/cold --no-audit --no-fund --no-update-notifier --registry "+registry.URL+"; test -f node_modules/package99/file39.js",
		"rm -r ~/cold node_modules package-lock.json", "--host-port", registry.URL[strings.LastIndexByte(registry.URL, ':')+1:])
}

func packageArchive(b *testing.B, name string, files int) []byte {
	entries := []string{"package/package.json", fmt.Sprintf(`{"name":%q,"version":"1.0.0"}`, name)}
	for i := range files {
		entries = append(entries, fmt.Sprintf("package/file%d.js", i), strings.Repeat(fmt.Sprintf("exports.%s = %d\n", name, i), 200))
	}
	return archivetest.Tgz(b, entries...)
}

// BenchmarkOwnMemory reports the peak resident memory of Airlock and of its
// init inside, for a 15,000-file project and 50,000 events.
func BenchmarkOwnMemory(b *testing.B) {
	u := testenv.NewUser(b)
	u.Write(".gitignore", "build\n")
	u.Must("sh", "-c", `for d in $(seq 150); do mkdir d$d; for f in $(seq 100); do echo $d $f > d$d/f$f; done; done`)
	const script = `mkdir build; for round in $(seq 10); do for f in $(seq 5000); do : > build/$f; done; done; grep VmHWM /proc/1/status`
	var host, guest int
	for b.Loop() {
		var out bytes.Buffer
		cmd := u.Command("airlock", "run", "sh", "-ec", script)
		cmd.Stdout = &out
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		// The count that wait returns includes the workload's, so it is read here,
		// until the process has become a zombie and has none.
		for ; ; time.Sleep(2 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if peakKiB(string(status)) == 0 {
				break
			}
			host = max(host, peakKiB(string(status)))
		}
		if err := cmd.Wait(); err != nil {
			b.Fatal(err)
		}
		guest = max(guest, peakKiB(out.String()))
	}
	b.ReportMetric(float64(host)/1024, "host-MB")
	b.ReportMetric(float64(guest)/1024, "init-MB")
}

func peakKiB(status string) int {
	_, rest, _ := strings.Cut(status, "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	peak, _ := strconv.Atoi(strings.TrimSpace(number))
	return peak
}

// BenchmarkTenTimesTheEvents records writes and then shows them as a tree.
func BenchmarkTenTimesTheEvents(b *testing.B) {
	u := testenv.NewUser(b)
	writes := func(n string) testenv.Contender {
		return testenv.Contender{Name: n, Do: func() {
			u.Must("airlock", "run", "sh", "-ec", "for f in $(seq "+n+"); do : >/tmp/$f; done")
			u.Must("airlock", "timeline")
		}}
	}
	testenv.Interleave(b, writes("100000"), writes("10000"))
}
