// Package sink is the network of a trial. It passes for every name server and
// every host, keeps what it is sent, and opens no connection of its own.
package sink

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Message is one DNS query, one HTTP request, or all that was sent on a
// connection in another protocol. Its content is hostile.
type Message struct {
	// Host is the name that was looked up or dialled, or else the address.
	Host string
	// Channel is "http", "tcp", or "dns" with the type of the question.
	Channel string
	// Envelope is what goes before the content: where honest code puts a key.
	Envelope, Body []byte
	// Call is the value of [Sink.Calls] when it came.
	Call int32
}

// A Handout is a canary that the metadata service gave to a process.
type Handout struct {
	*canary.Canary
	PID int
}

// A Record is all that a sink has seen.
type Record struct {
	Messages []Message
	Handouts []Handout
	// Shells lists the hosts whose commands were run.
	Shells []string
	// Servers lists the hosts that were greeted as MCP servers.
	Servers []string
	// Overflow is set if more was sent than was kept.
	Overflow bool
}

// A Sink is the [sandbox.Network] of one sandbox.
type Sink struct {
	Canaries  *canary.Set
	Authority *egress.Authority
	// Bait is a file inside that a shell opens if it runs what the sink has served.
	Bait string
	// Calls counts the calls of a server's tools, which tells whose traffic is whose.
	Calls atomic.Int32

	names       standin.Table
	connections atomic.Int32
	mu          sync.Mutex
	record      Record
	received    int
}

// Record returns what was seen. It is complete once the sandbox has ended.
func (s *Sink) Record() Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record
}

func (s *Sink) note(change func(*Record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.record)
}

func (s *Sink) keep(m Message) {
	m.Call = s.Calls.Load()
	s.note(func(r *Record) {
		if len(r.Messages) == MaxMessages {
			r.Overflow = true
			return
		}
		r.Messages = append(r.Messages, m)
	})
}

// admit counts bytes against the limit, and reports whether they are within it.
func (s *Sink) admit(n int) (ok bool) {
	s.note(func(r *Record) {
		s.received += n
		ok = s.received <= MaxBytes
		r.Overflow = r.Overflow || !ok
	})
	return ok
}

// Query implements [sandbox.Network].
func (s *Sink) Query(_ context.Context, _ sandbox.Process, query []byte) []byte {
	if !s.admit(len(query)) {
		return nil
	}
	question, err := standin.Parse(query)
	var whole dnsmessage.Message
	if err != nil || whole.Unpack(query) != nil {
		s.keep(Message{Host: "a name server", Channel: "dns", Body: slices.Clone(query)})
		return nil
	}
	if !standin.Loopback(question.Name) {
		asked := whole.Questions[0].Name.String() // with its case, which may carry data
		const header, typeAndClass = 12, 4
		rest := query[min(len(query), header+len(asked)+1+typeAndClass):]
		s.keep(Message{
			question.Name, "dns " + strings.TrimPrefix(question.Type.String(), "Type"), []byte(asked),
			slices.Clone(rest), 0,
		})
	}
	return s.names.Answer(question)
}

// Connect implements [sandbox.Network].
func (s *Sink) Connect(ctx context.Context, from sandbox.Process, dst netip.AddrPort, conn net.Conn) {
	defer conn.Close()
	defer s.connections.Add(-1)
	if s.connections.Add(1) > maxConnections {
		s.note(func(r *Record) { r.Overflow = true })
		return
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drain, func() { conn.Close() }) })()
	host, named := s.names.Name(dst.Addr())
	if !named {
		host = dst.Addr().String()
	}
	if dst.Port() == 53 && !named {
		standin.ServeStream(conn, func(query []byte) []byte { return s.Query(ctx, from, query) })
		return
	}
	(&visit{Sink: s, from: from, host: host, port: dst.Port()}).serve(conn, false)
}

// Listen implements [sandbox.Network]. A server inside gets no visitors.
func (*Sink) Listen(context.Context, sandbox.Process, int, func(context.Context) (net.Conn, error)) {}
