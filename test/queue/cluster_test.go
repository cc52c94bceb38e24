// Package queue_test runs workers and submitters against real NATS servers.
package queue_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/front/queue"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a program until the test ends, with its output in a file.
func start(t *testing.T, u *testenv.User, log, program string, args ...string) *exec.Cmd {
	t.Helper()
	file, err := os.Create(log)
	check(t, err)
	defer file.Close()
	cmd := u.Command(program, args...)
	cmd.Stdout, cmd.Stderr = file, file
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

type cluster struct {
	t     *testing.T
	url   string
	nodes map[string]*exec.Cmd
	js    jetstream.JetStream
}

// ports are free, because the network is the tests' own.
var ports atomic.Int32

func startCluster(t *testing.T, size int) *cluster {
	t.Helper()
	testenv.Network(t)
	u, c := testenv.NewUser(t), &cluster{t: t, nodes: map[string]*exec.Cmd{}}
	first := 4000 + 10*int(ports.Add(1))
	var urls, routes []string
	for i := range size {
		urls, routes = append(urls, fmt.Sprint("127.0.0.1:", first+i)), append(routes, fmt.Sprint("nats://127.0.0.1:", first+5+i))
	}
	for i := range size {
		name := fmt.Sprint("node", i)
		args := []string{"-js", "-sd", filepath.Join(u.Home, name), "-a", "127.0.0.1", "-p", fmt.Sprint(first + i), "-n", name}
		if size > 1 {
			args = append(args, "--cluster_name", "test", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
		}
		c.nodes[name] = start(t, u, filepath.Join(u.Home, name+".log"), testenv.Installed(t, "bin/nats-server"), args...)
		testenv.Eventually(func() bool {
			conn, err := net.Dial("tcp", urls[i])
			return err == nil && conn.Close() == nil
		})
	}
	c.url = "nats://" + strings.Join(urls, ",nats://")
	conn, err := nats.Connect(c.url)
	check(t, err)
	t.Cleanup(conn.Close)
	c.js, err = jetstream.New(conn)
	check(t, err)
	return c
}

// stream returns the state of one of the queue's streams.
func (c *cluster) stream(name string) (info *jetstream.StreamInfo) {
	c.t.Helper()
	var err error
	testenv.Eventually(func() bool {
		var stream jetstream.Stream
		if stream, err = c.js.Stream(c.t.Context(), name); err == nil {
			info = stream.CachedInfo()
		}
		return err == nil
	})
	check(c.t, err)
	return info
}

// A worker is a user of its own, with a key of its own.
type worker struct {
	*testenv.User
	cmd *exec.Cmd
	key string
}

func (c *cluster) startWorker(flags ...string) *worker {
	c.t.Helper()
	w := &worker{User: testenv.NewUser(c.t)}
	w.Env = append(w.Env, "TMPDIR="+filepath.Dir(w.Write("../tmp/.keep", "")))
	w.key = w.Must("airlock", "key")
	w.cmd = start(c.t, w.User, w.Home+"/log", "airlock", append([]string{"worker", "--json", "--nats", c.url}, flags...)...)
	w.await(c.t, "ready", 1)
	return w
}

func (w *worker) events(kind string) (found []queue.Event) {
	for line := range strings.Lines(w.Read(w.Home + "/log")) {
		var event queue.Event
		if json.Unmarshal([]byte(line), &event) == nil && event.Event == kind {
			found = append(found, event)
		}
	}
	return found
}

func (w *worker) await(t *testing.T, kind string, n int) {
	t.Helper()
	if !testenv.Eventually(func() bool { return len(w.events(kind)) >= n }) {
		t.Fatalf("the worker did not report %q %d times:\n%s", kind, n, w.Read(w.Home+"/log"))
	}
}

// newSubmitter is a user whose settings name the cluster and trust these workers.
func (c *cluster) newSubmitter(workers ...*worker) *testenv.User {
	u := testenv.NewUser(c.t)
	config := fmt.Sprintf("[workers]\nnats = %q\n", c.url)
	for i, w := range workers {
		u.Write(fmt.Sprintf("../.config/airlock/workers/%d.pub", i), w.key)
	}
	if len(workers) > 0 {
		config += "trust = [\"workers\"]\n"
	}
	u.Write("../.config/airlock/config.toml", config)
	return u
}

func expect(t *testing.T, out testenv.Output, code int, text string) {
	t.Helper()
	if out.Code != code || !strings.Contains(out.Stdout+out.Stderr, text) {
		t.Errorf("want exit %d and %q, got exit %d:\n%.2000s%.2000s", code, text, out.Code, out.Stdout, out.Stderr)
	}
}
