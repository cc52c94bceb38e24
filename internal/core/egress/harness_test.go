package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "airlock-egress")
	if err != nil {
		panic(err)
	}
	if os.Getenv("AIRLOCK_TEST_NETWORK") != "" {
		os.Remove(dir) // the first process's folder serves
	} else if err := os.Setenv("AIRLOCK_HOME", dir); err != nil {
		panic(err)
	}
	code := testenv.MainInNetwork(m)
	os.RemoveAll(dir)
	os.Exit(code)
}

const publicAddr = "203.0.113.7"

var someone = sandbox.Process{PID: 12, PPID: 2}

// A world is a gateway with a resolver and a dialer that record. The dialer
// connects to nothing but the test's own servers.
type world struct {
	*Gateway
	t *testing.T

	mu      sync.Mutex
	names   map[string][]string // others resolve to publicAddr
	servers map[string]string   // the address asked for → a listener of the test's
	env     map[string]string
	lookups []string
	dials   []string
	events  []timeline.Event
	notices []Notice
}

func newWorld(t *testing.T, config Config, env ...string) *world {
	t.Helper()
	w := &world{t: t, names: map[string][]string{}, servers: map[string]string{}, env: map[string]string{}}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		w.env[name] = value
	}
	config.Resolver, config.Dial = w, w.recordDial
	config.Getenv = func(name string) string { return w.env[name] }
	config.LocalNetworks = func() ([]netip.Prefix, error) {
		return []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("2001:db8:aa::/64")}, nil
	}
	config.Events = func(e timeline.Event) { w.locked(func() { w.events = append(w.events, e) }) }
	config.Notices = func(n Notice) { w.locked(func() { w.notices = append(w.notices, n) }) }
	var err error
	if w.Gateway, err = New(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func allowing(hosts ...string) Config { return Config{Policy: Policy{Allow: hosts}} }

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) point(name string, addrs ...string) { w.locked(func() { w.names[name] = addrs }) }

func (w *world) LookupNetIP(_ context.Context, _, host string) (found []netip.Addr, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookups = append(w.lookups, host)
	addrs, ok := w.names[host]
	if !ok {
		addrs = []string{publicAddr}
	}
	for _, addr := range addrs {
		found = append(found, netip.MustParseAddr(addr))
	}
	if found == nil {
		err = &net.DNSError{IsNotFound: true}
	}
	return found, err
}

func (w *world) LookupTXT(_ context.Context, name string) ([]string, error) {
	w.locked(func() { w.lookups = append(w.lookups, name) })
	return []string{strings.Repeat("t", 700)}, nil
}

func (w *world) LookupMX(context.Context, string) ([]*net.MX, error) {
	return []*net.MX{{Host: "mail.example.test.", Pref: 5}}, nil
}

func (w *world) LookupSRV(context.Context, string, string, string) (string, []*net.SRV, error) {
	return "", []*net.SRV{{Target: "db.example.test.", Port: 27017}}, nil
}

func (w *world) recordDial(_ context.Context, to netip.AddrPort) (net.Conn, error) {
	var server string
	w.locked(func() { w.dials, server = append(w.dials, to.String()), w.servers[to.String()] })
	if server == "" {
		return nil, errors.New("recorded and not dialled")
	}
	return net.Dial("tcp", server)
}

func (w *world) dialled() (dials []string) {
	w.locked(func() { dials = slices.Clone(w.dials) })
	return dials
}

func (w *world) lookedUp() (names []string) {
	w.locked(func() { names = slices.Clone(w.lookups) })
	return names
}

func listen(t *testing.T, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// serve puts a server at an address of the world.
func (w *world) serve(at string, handle func(net.Conn)) {
	listener := listen(w.t, "127.0.0.1:0")
	w.locked(func() { w.servers[at] = listener.Addr().String() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func (w *world) serveHTTP(at string, handle http.HandlerFunc) {
	server := httptest.NewServer(handle)
	w.t.Cleanup(server.Close)
	w.locked(func() { w.servers[at] = server.Listener.Addr().String() })
}

// serveTLS serves as host, with a certificate from the authority.
func (w *world) serveTLS(at, host string, authority *Authority, handle http.HandlerFunc) {
	server := httptest.NewUnstartedServer(handle)
	leaf, err := authority.certificate(host)
	if err != nil {
		w.t.Fatal(err)
	}
	server.TLS = authority.TLSConfig(host)
	server.TLS.Certificates = append(server.TLS.Certificates, *leaf)
	server.StartTLS()
	w.t.Cleanup(server.Close)
	w.locked(func() { w.servers[at] = server.Listener.Addr().String() })
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func describe(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s%s %s", r.Method, r.Host, r.RequestURI, body)
}

func (w *world) ask(name string, kind dnsmessage.Type) dnsmessage.Message {
	w.t.Helper()
	question := dnsmessage.Question{Name: dnsmessage.MustNewName(name + "."), Type: kind, Class: dnsmessage.ClassINET}
	query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
	if err != nil {
		w.t.Fatal(err)
	}
	var reply dnsmessage.Message
	if err := reply.Unpack(w.Query(w.t.Context(), someone, query)); err != nil {
		w.t.Fatal(err)
	}
	return reply
}

// pair returns the two ends of a real TCP connection.
func pair(t *testing.T) (near, far *net.TCPConn) {
	t.Helper()
	listener := listen(t, "127.0.0.1:0")
	defer listener.Close()
	dialled, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { dialled.Close() })
	_ = dialled.SetDeadline(time.Now().Add(time.Minute))
	return dialled.(*net.TCPConn), accepted.(*net.TCPConn)
}

// connect does what a program inside would: it looks up the name and connects.
func (w *world) connect(address string) *net.TCPConn {
	w.t.Helper()
	conn := w.connectToSpeak(address)
	conn.handOver()
	return conn.TCPConn
}

// A speaker is a connection that the gateway gets only once the first words are
// in it, so a stalled test is never taken for a client that waits for its server.
type speaker struct {
	*net.TCPConn
	handOver func()
}

func (s speaker) Write(p []byte) (int, error) {
	const fitsUnread = 4096
	first, err := s.TCPConn.Write(p[:min(len(p), fitsUnread)])
	if s.handOver(); err != nil || first == len(p) {
		return first, err
	}
	rest, err := s.TCPConn.Write(p[first:])
	return first + rest, err
}

func (w *world) connectToSpeak(address string) speaker {
	w.t.Helper()
	host, port, _ := splitPort(address)
	addr, err := netip.ParseAddr(host)
	if err != nil {
		addr = netip.AddrFrom4(w.ask(host, dnsmessage.TypeA).Answers[0].Body.(*dnsmessage.AResource).A)
	}
	inside, captured := pair(w.t)
	return speaker{inside, sync.OnceFunc(func() { go w.Connect(w.t.Context(), someone, netip.AddrPortFrom(addr, port), captured) })}
}

// say sends text, half-closes, and returns all that comes back.
func (w *world) say(address, text string) string {
	w.t.Helper()
	conn := w.connectToSpeak(address)
	_, _ = io.WriteString(conn, text)
	_ = conn.CloseWrite()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func (w *world) client() *http.Client {
	dial := func(_ context.Context, _, address string) (net.Conn, error) { return w.connectToSpeak(address), nil }
	return &http.Client{Transport: &http.Transport{DialContext: dial}}
}

// fetch returns the status code and the body, as in "200 hello".
func fetch(t *testing.T, client *http.Client, method, url string, header http.Header) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if header != nil {
		request.Header = header
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func (w *world) get(url string) string {
	w.t.Helper()
	return fetch(w.t, w.client(), http.MethodGet, url, nil)
}

// exchange sends raw HTTP and reads one answer, in the form of fetch.
func exchange(t *testing.T, conn net.Conn, reader *bufio.Reader, request string) string {
	t.Helper()
	_, _ = io.WriteString(conn, request)
	response, err := http.ReadResponse(reader, nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// told waits for a notice that contains text.
func (w *world) told(kind NoticeKind, text string) (found Notice) {
	w.t.Helper()
	eventually(w.t, fmt.Sprintf("a %s notice with %q", kind, text), func() (ok bool) {
		w.locked(func() {
			i := slices.IndexFunc(w.notices, func(n Notice) bool { return n.Kind == kind && strings.Contains(n.Text, text) })
			if ok = i >= 0; ok {
				found = w.notices[i]
			}
		})
		return ok
	})
	return found
}

// last returns the newest event of a kind about a host.
func (w *world) last(kind timeline.Kind, host string) timeline.Event {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range slices.Backward(w.events) {
		if event.Kind == kind && event.Host == host {
			return event
		}
	}
	w.t.Fatalf("no %s event for %s in %+v", kind, host, w.events)
	panic("unreachable")
}
