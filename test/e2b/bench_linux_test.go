package e2b_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

var soak = flag.Duration("soak", 2*time.Second, "how long TestFiftyClients lasts")

// BenchmarkFirstOutput is from the request for a sandbox to the output and end of its first command.
func BenchmarkFirstOutput(b *testing.B) {
	s := serve(b, newUser(b, ""))
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		made := s.create(b, "{}")
		contains(b, made.sh("echo hello"), "hello")
		times = append(times, time.Since(began))
		b.StopTimer()
		check(b, made.kill())
		b.StartTimer()
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}

// BenchmarkIdle is what each of 200 sandboxes takes once it has run a command: the
// proportional set size of its first process and the server, and the kernel's growth.
func BenchmarkIdle(b *testing.B) {
	const sandboxes = 200
	for b.Loop() {
		s := serve(b, newUser(b, ""))
		before, kernelBefore := s.memory(), kernelMemory()
		for range sandboxes {
			contains(b, s.create(b, "{}").sh("echo hello"), "hello")
		}
		b.ReportMetric(float64(s.memory()-before)/1000/sandboxes, "MB/sandbox")
		b.ReportMetric(float64(kernelMemory()-kernelBefore)/1000/sandboxes, "kernel-MB/sandbox")
		check(b, s.stop())
	}
}

// kilobytes adds up fields of a file in /proc.
func kilobytes(file string, names ...string) (sum int) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(names, fields[0]) {
			n, _ := strconv.Atoi(fields[1])
			sum += n
		}
	}
	return sum
}

func kernelMemory() int {
	return kilobytes("/proc/meminfo", "SUnreclaim:", "KernelStack:", "PageTables:", "Percpu:")
}

func (s *server) children() (pids []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.cmd.Process.Pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}

func (s *server) memory() (kB int) {
	for _, pid := range append(s.children(), strconv.Itoa(s.cmd.Process.Pid)) {
		kB += kilobytes("/proc/"+pid+"/smaps_rollup", "Pss:")
	}
	return kB
}

// holdings counts what a leak would add to.
func (s *server) holdings() [2]int {
	s.client.CloseIdleConnections()
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))
	return [2]int{len(descriptors), len(s.children())}
}

// visit is one client's use of one sandbox.
func (s *server) visit(word string) error {
	b, err := s.tryCreate("{}")
	if err != nil {
		return err
	}
	wrote := b.call("POST /files?path=in", word, "Content-Type", "application/octet-stream")
	watching := b.call("POST /filesystem.Filesystem/CreateWatcher", `{"path": "."}`)
	said := b.sh("cat in in >out; sleep 600 & cat in")
	read := b.call("GET /files?path=out", "")
	if wrote[:3] != "200" || watching[:3] != "200" || said != word || read != "200 "+word+word {
		err = fmt.Errorf("client %s got %q, %q, %q and %q", word, wrote, watching, said, read)
	}
	return errors.Join(err, b.kill())
}

func TestFiftyClients(t *testing.T) {
	s := serve(t, newUser(t, ""))
	check(t, s.visit("first"))
	before, began := s.holdings(), time.Now()
	var clients sync.WaitGroup
	var visits atomic.Int64
	for range 50 {
		clients.Go(func() {
			for !t.Failed() && time.Since(began) < *soak {
				if err := s.visit(fmt.Sprint(visits.Add(1))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	t.Logf("%d sandboxes in %s; the server now takes %d MB", visits.Load(), time.Since(began).Round(time.Second),
		s.memory()/1000)
	if !testenv.Eventually(func() bool { now := s.holdings(); return now[0] <= before[0] && now[1] <= before[1] }) {
		t.Errorf("descriptors and children were %v, and are %v", before, s.holdings())
	}
	if homes, _ := filepath.Glob(s.State + "/runs/*/home"); len(homes) > 0 {
		t.Errorf("%d homes are left", len(homes))
	}
}
