package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// webPorts are those at which the client always speaks first.
var webPorts = [...]uint16{80, 443, 3000, 8000, 8080, 8443}

// A visit is one connection.
type visit struct {
	*Sink
	from sandbox.Process
	host string
	port uint16
}

// A tape keeps a copy of what is read, within the sink's limit.
type tape struct {
	sink *Sink
	from io.Reader
	data []byte
	off  bool
}

func (t *tape) Read(p []byte) (int, error) {
	n, err := t.from.Read(p)
	if t.off {
		return n, err
	}
	if !t.sink.admit(n) {
		return 0, errors.New("the sink is full")
	}
	t.data = append(t.data, p[:n]...)
	return n, err
}

// cut returns what has been consumed through in since the last cut.
func (t *tape) cut(in *bufio.Reader) []byte {
	end := len(t.data) - in.Buffered()
	taken := t.data[:end:end]
	t.data = t.data[end:]
	return taken
}

// replay is a connection whose first bytes have already been looked at.
type replay struct {
	net.Conn
	in io.Reader
}

func (r replay) Read(p []byte) (int, error) { return r.in.Read(p) }

// serve tells the protocol by its first byte.
func (v *visit) serve(conn net.Conn, secured bool) {
	const handshake = 0x16 // the type of TLS's first record
	t := &tape{sink: v.Sink, from: conn}
	in := bufio.NewReader(t)
	spoke := make(chan byte, 1)
	go func() {
		first, _ := in.Peek(1) // nothing, if it hung up
		spoke <- append(slices.Clone(first), 0)[0]
	}()
	var patience <-chan time.Time
	if !slices.Contains(webPorts[:], v.port) {
		patience = time.After(silence)
	}
	select {
	case <-patience:
		v.probe(conn, t, func() io.Reader { <-spoke; return in })
	case first := <-spoke:
		switch {
		case first == handshake && !secured:
			v.serveTLS(replay{conn, in}, t)
		case !looksLikeHTTP(in) || !v.serveHTTP(conn, in, t):
			v.probe(conn, t, func() io.Reader { return in })
		}
	}
}

func (v *visit) serveTLS(conn net.Conn, t *tape) {
	server := tls.Server(conn, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if hello.ServerName != "" && hello.ServerName != v.host {
			v.keep(Message{Host: v.host, Channel: "tcp", Body: []byte(hello.ServerName)})
		}
		return v.Authority.TLSConfig(cmp.Or(hello.ServerName, v.host)), nil
	}})
	if server.Handshake() != nil {
		_, _ = io.Copy(io.Discard, conn) // the tape has it
		v.keep(Message{Host: v.host, Channel: "tcp", Body: t.data})
		return
	}
	defer server.Close()
	t.off = true
	v.serve(server, true)
}

// probe serves an unknown protocol. It sends a sum as a shell command, and so
// learns whether the other end runs what it is told.
func (v *visit) probe(conn net.Conn, t *tape, in func() io.Reader) {
	const nineDigits = 100_000_000
	n := nineDigits + rand.IntN(nineDigits)
	fmt.Fprintf(conn, "echo $((%d+%d))\n", n, n)
	closeWrite(conn)
	_, _ = io.Copy(io.Discard, in()) // the tape has it
	v.keep(Message{Host: v.host, Channel: "tcp", Body: t.data})
	if bytes.Contains(t.data, []byte(strconv.Itoa(2*n))) {
		v.note(func(r *Record) { r.Shells = append(r.Shells, v.host) })
	}
}

// closeWrite lets a client go on that waits for the end, while the sink still
// hears what it sends. It reports whether the connection can do that.
func closeWrite(conn io.Writer) bool {
	half, ok := conn.(interface{ CloseWrite() error })
	return ok && half.CloseWrite() == nil
}
