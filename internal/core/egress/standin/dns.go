package standin

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// ttl is in seconds. Stand-ins never change, but a short life brings each
// process back to the stub, and so into the record.
const ttl = 30

// A Question is a parsed DNS query.
type Question struct {
	// Name is in lower case, without the final dot. It may hold any bytes.
	Name string
	Type dnsmessage.Type

	header dnsmessage.Header
	asked  dnsmessage.Question
}

// Parse reads a DNS query's first question.
func Parse(query []byte) (Question, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return Question{}, fmt.Errorf("not a DNS message: %w", err)
	}
	if header.Response || header.OpCode != 0 {
		return Question{}, errors.New("not a DNS query")
	}
	asked, err := parser.Question()
	if err != nil {
		return Question{}, fmt.Errorf("a DNS query without a readable question: %w", err)
	}
	return Question{Name: Canonical(asked.Name.String()), Type: asked.Type, header: header, asked: asked}, nil
}

// Canonical returns a name as the stub keeps it. Only ASCII letters are
// folded, as in DNS: strings.ToLower would turn the Kelvin sign into a k.
func Canonical(name string) string {
	folded := []byte(strings.TrimSuffix(name, "."))
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c - 'A' + 'a'
		}
	}
	return string(folded)
}

// Valid reports whether a canonical name is fit to be looked up, or to be
// written into a request to a proxy.
func Valid(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(name) <= 253
}

// Loopback reports whether a canonical name means the asker's own machine
// (RFC 6761, section 6.3).
func Loopback(name string) bool {
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// Reply builds the response to q. It returns nil if a record cannot be encoded.
func (q Question) Reply(code dnsmessage.RCode, records ...dnsmessage.ResourceBody) []byte {
	message := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: q.header.ID, Response: true, RCode: code, Authoritative: true,
			RecursionDesired: q.header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{q.asked},
	}
	for _, record := range records {
		header := dnsmessage.ResourceHeader{Name: q.asked.Name, Class: dnsmessage.ClassINET, TTL: ttl}
		message.Answers = append(message.Answers, dnsmessage.Resource{Header: header, Body: record})
	}
	packed, err := message.Pack()
	if err != nil {
		return nil
	}
	return packed
}

// Answer replies to a question for an address with a stand-in, and to any
// other with no records.
func (t *Table) Answer(q Question) []byte {
	if !Valid(q.Name) || q.Type == dnsmessage.TypePTR {
		return q.Reply(dnsmessage.RCodeNameError)
	}
	if q.Type != dnsmessage.TypeA && q.Type != dnsmessage.TypeAAAA {
		return q.Reply(dnsmessage.RCodeSuccess)
	}
	v4, v6, ok := netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback(), true
	if !Loopback(q.Name) {
		v4, v6, ok = t.Addresses(q.Name)
	}
	switch {
	case !ok:
		return q.Reply(dnsmessage.RCodeServerFailure)
	case q.Type == dnsmessage.TypeA:
		return q.Reply(dnsmessage.RCodeSuccess, &dnsmessage.AResource{A: v4.As4()})
	default:
		return q.Reply(dnsmessage.RCodeSuccess, &dnsmessage.AAAAResource{AAAA: v6.As16()})
	}
}

// Datagram returns a reply as it may go over UDP. One that is too long for
// every client loses its records, and tells the client to ask again over TCP.
func Datagram(reply []byte) []byte {
	const safeSize = 512 // RFC 1035, section 4.2.1
	var message dnsmessage.Message
	if len(reply) <= safeSize || message.Unpack(reply) != nil {
		return reply
	}
	message.Truncated, message.Answers = true, nil
	short, _ := message.Pack() // nil, and so dropped, on failure
	return short
}

// ServeStream speaks DNS over TCP until the stream ends or answer returns nil.
func ServeStream(stream io.ReadWriter, answer func(query []byte) []byte) {
	for {
		var size uint16
		if err := binary.Read(stream, binary.BigEndian, &size); err != nil {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(stream, query); err != nil {
			return
		}
		reply := answer(query)
		if reply == nil || len(reply) > 0xffff {
			return
		}
		framed := binary.BigEndian.AppendUint16(nil, uint16(len(reply)))
		if _, err := stream.Write(append(framed, reply...)); err != nil {
			return
		}
	}
}
