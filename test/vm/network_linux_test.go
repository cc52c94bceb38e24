package vm_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

// echoOnce serves one connection on port 8123, and answers only after its end.
const echoOnce = `
import _socket
s = _socket.socket(); s.bind(("127.0.0.1", 8123)); s.listen(); print("listening", flush=True)
c = open(s._accept()[0], "r+b", buffering=0); data = c.readall()
open(c.fileno(), "wb", closefd=False).write(data); input()`

func TestEgressAndForwardedPorts(t *testing.T) {
	u, _ := newUser(t)
	network := testenv.Network(t)
	for _, host := range []string{"allowed.test", "other.test"} {
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		})}
		listener := network.Listen(t, host, 80)
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
	}
	large := make([]byte, 1<<20) // many windows
	_, _ = rand.Read(large)
	u.Write("large", string(large))

	cmd := u.Command("airlock", "run", "--allow", "allowed.test", "--", "sh", "-c", `
		curl -sf --data-binary @large http://allowed.test/ | cmp - large && echo echoed
		curl -sf http://other.test/ || echo refused
		python3 -Sc "$0"`, echoOnce)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for _, want := range []string{"echoed", "refused", "listening"} {
		if lines.Scan(); lines.Text() != want {
			_, _ = cmd.Process.Kill(), cmd.Wait()
			t.Fatalf("got %q, want %q\n%s", lines.Text(), want, &stderr)
		}
	}

	var conn net.Conn
	if !testenv.Eventually(func() bool { conn, _ = net.Dial("tcp", "127.0.0.1:8123"); return conn != nil }) {
		t.Fatal("the port was never forwarded")
	}
	defer conn.Close()
	_, _ = conn.Write(large)
	_ = conn.(*net.TCPConn).CloseWrite()
	back := make([]byte, len(large))
	if _, err := io.ReadFull(conn, back); err != nil || !bytes.Equal(back, large) {
		t.Errorf("the forwarded port changed the bytes: %v", err)
	}
	_, _ = io.WriteString(stdin, "\n")
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v\n%s", err, &stderr)
	}

	programs, seen := map[int]string{}, map[string]bool{}
	for line := range strings.Lines(u.Must("airlock", "timeline", "--json")) {
		var e timeline.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		if e.Kind == timeline.Exec {
			programs[e.PID] = e.Argv[0]
		} else if e.Host != "" && e.Refused {
			seen[programs[e.PID]+" refused "+e.Host] = true
		} else {
			seen[strings.TrimSpace(programs[e.PID]+" "+string(e.Kind)+" "+e.Host)] = true
		}
	}
	for _, want := range []string{"curl connect allowed.test", "curl refused other.test", "python3 listen"} {
		if !seen[want] {
			t.Errorf("no %q among %v", want, seen)
		}
	}
	if network.Asked("other.test") {
		t.Error("a refused name was looked up")
	}
}
