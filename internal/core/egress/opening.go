package egress

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"
)

// protocol is what a client's first bytes look like.
type protocol int

const (
	undecided protocol = iota
	protoTLS
	protoHTTP
	protoOther
)

// classify errs towards HTTP, because servers are lenient: they skip blank
// lines, and take any method and any run of blanks.
func classify(first []byte) protocol {
	const tlsHandshake = 22
	if len(first) > 0 && first[0] == tlsHandshake {
		return protoTLS
	}
	line, _, complete := bytes.Cut(bytes.TrimLeft(first, blanks), []byte("\n"))
	for _, c := range line {
		if c == ' ' || '\t' <= c && c <= '\r' {
			break
		}
		if c < ' ' || c > '~' {
			return protoOther // no method has such a byte
		}
	}
	switch {
	case !complete:
		return undecided
	case mentionsHTTP(line):
		return protoHTTP
	default:
		return protoOther
	}
}

// gist shortens an undecided opening, whose memory it may reuse, to
// a few bytes that classify
// takes the same way whatever follows.
func gist(first []byte) []byte {
	line := bytes.TrimLeft(first, blanks)
	const tail = len("HTTP")
	if len(line) <= tail {
		return append([]byte(" "), line...)
	}
	short := []byte("x")
	if bytes.ContainsAny(line, blanks) {
		short = append(short, ' ')
	}
	if mentionsHTTP(line) {
		short = append(short, "HTTP/"...)
	}
	return append(first[:0], append(short, line[len(line)-tail:]...)...)
}

const blanks = " \t\r\n\v\f"

func mentionsHTTP(line []byte) bool { return bytes.Contains(bytes.ToUpper(line), []byte("HTTP/")) }

// An opening is a client's connection whose first bytes can be looked at and
// then read again.
type opening struct {
	net.Conn
	held []byte // all that has been looked at
	sent int    // how much of held has been passed on
	tap  tap    // if set, sees all that is passed on
}

// fill waits for more bytes.
func (o *opening) fill() error {
	if len(o.held) >= maxOpening {
		return refusal(fmt.Sprintf("its first message is over %d bytes", maxOpening))
	}
	o.held = slices.Grow(o.held, 4096)
	n, err := o.Conn.Read(o.held[len(o.held):cap(o.held)])
	o.held = o.held[:len(o.held)+n]
	return err
}

// sniff reads until the protocol is known or the time is up.
func (o *opening) sniff(wait time.Duration) (protocol, error) {
	_ = o.SetReadDeadline(time.Now().Add(wait)) // a closed connection fails the read too
	defer func() { _ = o.SetReadDeadline(time.Time{}) }()
	for {
		if kind := classify(o.held); kind != undecided {
			return kind, nil
		}
		if err := o.fill(); err != nil {
			return undecided, err
		}
	}
}

// unsent returns the held bytes that have not been passed on, and counts them
// as passed on.
func (o *opening) unsent() []byte {
	rest := o.held[o.sent:]
	o.sent = len(o.held)
	o.passed(rest)
	return rest
}

func (o *opening) passed(data []byte) {
	if o.tap != nil {
		o.tap(data, 0)
	}
}

func (o *opening) Read(p []byte) (n int, err error) {
	defer func() { o.passed(p[:n]) }()
	if o.sent == len(o.held) {
		return o.Conn.Read(p)
	}
	n = copy(p, o.held[o.sent:])
	o.sent += n
	return n, nil
}

// CloseWrite lets net/http end an upgraded connection one way at a time.
func (o *opening) CloseWrite() error {
	closeWrite(o.Conn)
	return nil
}

func (o *opening) discard() { _, _ = io.Copy(io.Discard, o.Conn) }

// replay returns a reader from the first byte on, which holds what it reads.
func (o *opening) replay() io.Reader { return &replay{opening: o} }

type replay struct {
	opening *opening
	offset  int
}

func (r *replay) Read(p []byte) (int, error) {
	if r.offset == len(r.opening.held) {
		if err := r.opening.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.opening.held[r.offset:])
	r.offset += n
	return n, nil
}

// serverName reads a TLS ClientHello. It borrows the parser of crypto/tls,
// which joins fragments and rejects a second name, by starting a handshake
// and abandoning it.
func serverName(hello io.Reader) (name string, err error) {
	errRead := errors.New("the greeting has been read")
	config := &tls.Config{GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
		name = info.ServerName
		return nil, errRead
	}}
	if err := tls.Server(readOnly{reader: hello}, config).Handshake(); !errors.Is(err, errRead) {
		return "", err
	}
	return name, nil
}

// readOnly is as much of a connection as reading a ClientHello needs.
type readOnly struct {
	net.Conn
	reader io.Reader
}

func (r readOnly) Read(p []byte) (int, error) { return r.reader.Read(p) }
func (readOnly) Write(p []byte) (int, error)  { return len(p), nil }
