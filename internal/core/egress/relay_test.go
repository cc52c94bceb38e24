package egress

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// greeting returns the ClientHello that Go sends for a server name.
func greeting(name string) []byte {
	var sent bytes.Buffer
	_ = tls.Client(recorder{sent: &sent}, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake()
	return sent.Bytes()
}

type recorder struct {
	net.Conn
	sent *bytes.Buffer
}

func (r recorder) Write(p []byte) (int, error) { return r.sent.Write(p) }
func (recorder) Read([]byte) (int, error)      { return 0, io.EOF }

// fragmented puts each few bytes of a greeting in a record of their own.
func fragmented(hello []byte) (records []byte) {
	for rest := hello[5:]; len(rest) > 0; {
		n := min(7, len(rest))
		records, rest = append(append(records, 22, 3, 1, 0, byte(n)), rest[:n]...), rest[n:]
	}
	return records
}

// sink returns what a server at the address has received, once it is closed.
func (w *world) sink(at string) <-chan string {
	received := make(chan string, 16)
	w.serve(at, func(conn net.Conn) {
		all, _ := io.ReadAll(conn)
		received <- string(all)
	})
	return received
}

func TestServerNameMustMatch(t *testing.T) {
	w := newWorld(t, allowing("good.test", "other.test", publicAddr))
	received := w.sink(publicAddr + ":443")
	for _, c := range []struct {
		name, to string
		hello    []byte
		passes   bool
	}{
		{"the same name", "good.test", greeting("GOOD.test"), true},
		{"in fragments", "good.test", fragmented(greeting("good.test")), true},
		{"no name for an address", publicAddr, greeting(""), true},
		{"SSH on 443", "good.test", []byte("SSH-2.0-x\r\n"), true},
		{"another name", "good.test", greeting("evil.test"), false},
		{"another name in fragments", "good.test", fragmented(greeting("evil.test")), false},
		{"another allowed name", "good.test", greeting("other.test"), false},
		{"a name at an address", publicAddr, greeting("evil.test"), false},
		{"no name", "good.test", greeting(""), false},
		{"half a greeting", "good.test", greeting("good.test")[:60], false},
		{"an alert first", "good.test", append([]byte{21, 3, 1, 0, 2, 1, 90}, greeting("evil.test")...), false},
	} {
		w.say(c.to+":443", string(c.hello))
		if got := <-received; c.passes && got != string(c.hello) || !c.passes && got != "" {
			t.Errorf("%s: the server received %d of %d bytes", c.name, len(got), len(c.hello))
		}
	}
	w.told(Refused, `TLS server name is "evil.test"`)
}

func TestEveryRequestsHostMustMatch(t *testing.T) {
	w := newWorld(t, allowing("good.test"))
	w.serveHTTP(publicAddr+":80", func(rw http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Host, "evil") || r.Header.Get("Upgrade") == "h2c" {
			t.Errorf("the server was asked for %s with %v", r.Host, r.Header)
		}
		describe(rw, r)
	})
	const good = "GET /a?x=1;y HTTP/1.1\r\nHost: good.test\r\n\r\n"
	for _, c := range []struct{ first, second string }{
		{good, "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n"},
		{good, "GET http://evil.test/ HTTP/1.1\r\nHost: good.test\r\n\r\n"},
		{good, "GET / HTTP/1.1\r\nHost: good.test\r\nHost: evil.test\r\n\r\n"},
		{good, "GET / HTTP/1.0\r\n\r\n"},
		{good, "CONNECT good.test:80 HTTP/1.1\r\nHost: good.test\r\n\r\n"},
		{good, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"},
		{"POST / HTTP/1.1\r\nHost: good.test\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n"},
		{"GET / HTTP/1.1\r\nHost: good.test\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n", "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n"},
		{"GET / HTTP/1.1\r\nHost: good.test\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n", "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n"},
	} {
		conn := w.connect("good.test:80")
		reader := bufio.NewReader(conn)
		contains(t, exchange(t, conn, reader, c.first), "200 ")
		contains(t, exchange(t, conn, reader, good), "200 GET good.test/a?x=1;y")
		if got := exchange(t, conn, reader, c.second); !strings.HasPrefix(got, "4") {
			t.Errorf("%q was answered %q", c.second, got)
		}
	}
	if len(w.dialled()) >= 18 {
		t.Errorf("connections to the server are not kept alive: %d for 9 from the client", len(w.dialled()))
	}
	contains(t, w.say("good.test:80", good), "200 OK") // half-closed at once
}

func TestDisguisedHTTPIsStillChecked(t *testing.T) {
	w := newWorld(t, allowing("good.test"))
	received := w.sink(publicAddr + ":8080")
	const rest = " HTTP/1.1\r\nHost: evil.test\r\n\r\n"
	for _, pieces := range [][]string{
		{"\r\n\r\nGET /" + rest},
		{"get\t/" + rest},
		{"BREW /" + rest},
		{"GET /\xff\x00" + rest},
		{"GET /" + strings.Repeat("a", 2*maxOpening) + rest},
		{strings.Repeat("A", 2*maxOpening) + " /" + rest},
		{"G", "ET /" + rest},
		{"GET / HT", "TP/1.1\r\nHost: evil.test\r\n\r\n"},
		{"\r\n", "GET /" + rest},
	} {
		conn := w.connect("good.test:8080")
		for i, piece := range pieces {
			time.Sleep(time.Duration(i) * (firstWord + 50*time.Millisecond))
			_, _ = io.WriteString(conn, piece)
		}
		_ = conn.CloseWrite()
		if got := <-received; strings.Contains(got, "evil") {
			t.Errorf("%.40q reached the server", pieces)
		}
	}
}

func TestOtherProtocolsWork(t *testing.T) {
	for name, config := range map[string]Config{"open": {}, "locked": allowing("good.test")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, config)
			w.serve(publicAddr+":25", func(conn net.Conn) {
				_, _ = io.WriteString(conn, "220 hello\r\n")
				echo(conn)
			})
			// The server speaks first, and the client then waits in mid-line.
			conn := w.connect("good.test:25")
			for _, want := range []string{"220 hello\r\n", "ping", "pong", " and on\r\n", "more"} {
				if !strings.HasPrefix(want, "220") {
					_, _ = io.WriteString(conn, want)
				}
				got := make([]byte, len(want))
				if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
					t.Fatalf("got %q, %v; want %q", got, err, want)
				}
			}

			bulk := make([]byte, 3*spliceBatch)
			rand.Read(bulk)
			var sending sync.WaitGroup
			sending.Go(func() {
				_, _ = conn.Write(bulk)
				_ = conn.CloseWrite()
			})
			if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, bulk) {
				t.Errorf("got %d of %d bytes back: %v", len(got), len(bulk), err)
			}
			sending.Wait()
		})
	}
}

func TestTextWithoutALineEndGetsThrough(t *testing.T) {
	w := newWorld(t, allowing("good.test"))
	received := w.sink(publicAddr + ":9")
	text := strings.Repeat("some words ", maxOpening)
	if w.say("good.test:9", text); <-received != text {
		t.Error("the text was changed")
	}
}

func TestWebSocketInALockedRun(t *testing.T) {
	w := newWorld(t, allowing("good.test"))
	w.serveHTTP(publicAddr+":80", func(rw http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(rw).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		echo(conn)
	})
	conn := w.connect("good.test:80")
	reader := bufio.NewReader(conn)
	contains(t, exchange(t, conn, reader, "GET / HTTP/1.1\r\nHost: good.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"), "101")
	_, _ = io.WriteString(conn, "frame")
	_ = conn.CloseWrite()
	if got, _ := io.ReadAll(reader); string(got) != "frame" {
		t.Errorf("got %q", got)
	}
}

func TestFailuresAreResets(t *testing.T) {
	w := newWorld(t, Config{})
	w.point("nowhere.test")
	w.serve(publicAddr+":7", reset)
	for _, address := range []string{"nowhere.test:7", "closed.test:8", "broken.test:7"} {
		if _, err := io.ReadAll(w.connect(address)); err == nil || timedOut(err) {
			t.Errorf("%s ended with %v", address, err)
		}
	}
	w.told(Failed, "nowhere.test:7: there is no such host")
}

func TestRefusalWaitsForASlowWebClientAndNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, allowing("good.test"))
		connect := func(port uint16) net.Conn {
			inside, captured := net.Pipe()
			go w.Connect(t.Context(), someone, netip.AddrPortFrom(netip.MustParseAddr(publicAddr), port), captured)
			return inside
		}
		for port, c := range map[uint16]struct{ says, hears string }{80: {getRoot, "run with --allow"}, 443: {"\x16", "\x15\x03\x03"}} {
			conn := connect(port)
			time.Sleep(3 * time.Second)
			_, _ = io.WriteString(conn, c.says)
			time.Sleep(3 * time.Second) // a pipe holds nothing, so the gateway's write waits too
			answer, _ := io.ReadAll(conn)
			contains(t, string(answer), c.hears)
		}
		for port, want := range map[uint16]time.Duration{25: 200 * time.Millisecond, 80: 5 * time.Second} {
			began := time.Now()
			if answer, _ := io.ReadAll(connect(port)); len(answer) > 0 || time.Since(began) != want {
				t.Errorf("silence at port %d got %q after %s", port, answer, time.Since(began))
			}
		}
	})
}

func TestLastWordsOutliveTheSandbox(t *testing.T) {
	w := newWorld(t, Config{})
	received := w.sink(publicAddr + ":9")
	inside, captured := pair(t)
	_, _ = io.WriteString(inside, "goodbye")
	inside.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	w.Connect(ended, someone, netip.MustParseAddrPort(publicAddr+":9"), captured)
	if got := <-received; got != "goodbye" {
		t.Errorf("the server received %q", got)
	}
}

func TestConnectionLimit(t *testing.T) {
	w := newWorld(t, Config{})
	w.serve(publicAddr+":7", echo)
	w.connections.Store(maxConnections)
	if got := w.say("good.test:7", "hello"); got != "" {
		t.Errorf("got %q over the limit", got)
	}
	w.told(Refused, "4096 connections")
}

func clientOf(authority *Authority) *tls.Config {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(authority.PEM())
	return &tls.Config{RootCAs: pool}
}

func TestInspectHoldsEachRequest(t *testing.T) {
	inner, outer := newAuthority(t), newAuthority(t)
	asked, verdicts := make(chan string), make(chan error)
	config := Config{Authority: inner}
	config.Inspect = func(_ sandbox.Process, r *http.Request) error {
		asked <- r.Method + " " + r.URL.String()
		return <-verdicts
	}
	w := newWorld(t, config, "SSL_CERT_FILE="+pemFile(t, outer.PEM()))
	w.serveTLS(publicAddr+":443", "shop.test", outer, describe)
	client := w.client()
	client.Transport.(*http.Transport).TLSClientConfig = clientOf(inner)

	for _, c := range []struct {
		verdict error
		want    string
	}{{errors.New("the user said no"), "403 airlock: refused shop.test:443: the user said no"}, {nil, "200 POST shop.test/buy"}} {
		answer := make(chan string)
		go func() { answer <- fetch(t, client, http.MethodPost, "https://shop.test/buy", nil) }()
		if got := <-asked; got != "POST https://shop.test/buy" || w.dialled() != nil || w.lookedUp() != nil {
			t.Errorf("shown %q, after looking up %v and dialling %v", got, w.lookedUp(), w.dialled())
		}
		verdicts <- c.verdict
		contains(t, <-answer, c.want)
	}
	if w.ask("secret.test", dnsmessage.TypeTXT); len(w.lookedUp()) != 1 {
		t.Errorf("looked up %v", w.lookedUp())
	}
	w.say("shop.test:22", "SSH-2.0-x\r\n")
	w.told(Refused, "only HTTP and HTTPS")
}

func FuzzOpening(f *testing.F) {
	for _, seed := range [][]byte{greeting("a.test"), fragmented(greeting("a.test")), []byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n"), []byte("SSH-2.0-x\r\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, first []byte) {
		kind := classify(first)
		if _, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(first))); err == nil && kind != protoHTTP {
			t.Errorf("a server would take %q for HTTP", first)
		}
		if name, err := serverName(bytes.NewReader(first)); err != nil && name != "" {
			t.Errorf("a name %q with an error", name)
		}
		half, rest := bytes.Clone(first[:len(first)/2]), first[len(first)/2:]
		if early := classify(half); early != undecided && early != kind {
			t.Errorf("%q is %v, but its first half is %v", first, kind, early)
		} else if early == undecided && len(half) > 0 && classify(append(gist(half), rest...)) != kind {
			t.Errorf("%q is %v, but not once its first half is shortened", first, kind)
		}
	})
}
