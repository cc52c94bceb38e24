package egress

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

// show reports an echo server inside, and returns its address on the host and
// a function that stops it.
func (w *world) show(port int) (address string, stop func()) {
	w.t.Helper()
	ctx, cancel := context.WithCancel(w.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.Listen(ctx, someone, port, func(context.Context) (net.Conn, error) {
			near, far := pair(w.t)
			go func() {
				defer far.Close()
				echo(far)
			}()
			return near, nil
		})
	}()
	stop = func() {
		cancel()
		<-done
	}
	w.t.Cleanup(stop)
	return strings.TrimPrefix(w.told(Listening, fmt.Sprintf("port %d ", port)).URL, "http://"), stop
}

func echoes(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "hello")
	closeWrite(conn)
	got, _ := io.ReadAll(conn)
	return string(got) == "hello"
}

func TestServerAppearsOnTheLoopbackOnly(t *testing.T) {
	testenv.Network(t)
	address, stop := newWorld(t, Config{}).show(5173)
	if address != "127.0.0.1:5173" || !echoes(address) || !echoes("[::1]:5173") {
		t.Errorf("the server is not at %s", address)
	}
	if echoes(testenv.PrivateIPv4 + ":5173") {
		t.Error("the server is open to the local network")
	}
	if stop(); echoes(address) {
		t.Error("the port is still open")
	}
}

func TestPortOpensOnceAndOnlyAfterItsClaim(t *testing.T) {
	testenv.Network(t)
	f, err := listenFront(9200, func(port uint16) (io.Closer, error) {
		for _, host := range []string{"127.0.0.1", "[::1]"} {
			if conn, err := net.Dial("tcp", fmt.Sprint(host, ":", port)); err == nil {
				conn.Close()
				t.Errorf("%s took a connection before the port was claimed", host)
			}
		}
		return forwarded.take(port)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	if f.port != 9200 || len(f.listeners) != 2 || !claimed(forwarded, f.port) {
		t.Errorf("%+v", f)
	}
}

func TestServerTakesNoPortThatIsSpokenFor(t *testing.T) {
	testenv.Network(t)
	listen(t, "127.0.0.1:3000")
	listen(t, "[::1]:3001")
	config := withProvider("http://127.0.0.1:3002")
	config.HostPorts = []string{"3003"}
	w := newWorld(t, config)
	if address, _ := w.show(3000); address != "127.0.0.1:3004" || !echoes(address) {
		t.Errorf("shown at %s", address)
	}
	if address, _ := w.show(22); address == "127.0.0.1:22" || !echoes(address) {
		t.Errorf("shown at %s", address)
	}
}

func TestFleetingServerIsRecordedAndNotAnnounced(t *testing.T) {
	testenv.Network(t)
	w := newWorld(t, Config{})
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	w.Listen(stopped, someone, 61001, nil)
	if event := w.last(timeline.Listen, ""); event.Port != 61001 || w.notices != nil {
		t.Errorf("%+v, %v", event, w.notices)
	}
	if address, _ := w.show(61002); address != "127.0.0.1:61002" {
		t.Errorf("one that lasts is shown at %s", address)
	}
}

func TestKeyNeverGoesToAnotherSandboxsServer(t *testing.T) {
	testenv.Network(t)
	address, _ := newWorld(t, Config{}).show(9100)
	w := newWorld(t, withProvider("http://"+address))
	received := w.sink(address)
	contains(t, w.get(providerURL), "502", "belongs to a sandbox")
	if got := <-received; got != "" {
		t.Errorf("it received %q", got)
	}
}
