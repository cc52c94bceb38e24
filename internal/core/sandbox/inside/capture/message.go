// Package capture runs inside a sandbox whose only device is the loopback, and
// catches the traffic of programs that know nothing of it.
//
// Local routes make every address the sandbox's own. One nftables rule then
// sends each TCP connection to a single listener, which learns from the kernel
// where it was meant to go, and one UDP socket takes the queries for every name
// server. What is caught goes to the host as a [Message] over a [Link]; package
// uplink is the other end. Nothing here is a wall: without capture, a sandbox
// has no network at all.
//
// The package is part of the sandbox's first process, so it imports nothing
// that would slow that one's start.
package capture

import "encoding/binary"

// Resolver is the name server for resolv.conf inside. Any address would do.
const Resolver = "198.18.0.2"

// Kind says what a [Message] means.
type Kind uint8

// From the sandbox to the host.
const (
	Connected Kind = iota + 1 // a process connected To; a socket comes with it
	Asked                     // a process sent the DNS query Data, From its socket To a server
	Listening                 // a process listens on To.Port
	Stopped                   // nothing listens on To.Port any more
	Dialed                    // the answer to Dial number ID; a socket comes with it if there is one
)

// From the host to the sandbox.
const (
	Answer Kind = iota + 16 // Data answers the query that had this From and To
	Dial                    // connect to the server on To.Port, and answer with this ID
	Open                    // catch connections to localhost at To.Port too
)

// An Endpoint is an address and a port. An IPv4 address is mapped into IPv6.
type Endpoint struct {
	Addr [16]byte
	Port uint16
}

// A Process is named by its ids inside the sandbox. It is zero when unknown.
type Process struct {
	PID, PPID int32
	// Batches counts the batches of events that the sandbox had sent when the
	// process made its call. The host keeps the message behind them.
	Batches uint32
}

// A Message is one datagram between a sandbox and the host. Both ends are the
// same program, so the encoding has no version.
type Message struct {
	Kind     Kind
	ID       uint32
	By       Process
	From, To Endpoint
	Data     []byte
}

const (
	numbersSize  = 1 + 4*4
	endpointSize = 16 + 2
	headerSize   = numbersSize + 2*endpointSize

	// MaxData is the size that EDNS suggests for a DNS message over UDP.
	MaxData = 4096
	// MaxMessage is the size of the largest encoded message.
	MaxMessage = headerSize + MaxData
)

// Encode returns the message's bytes.
func (m Message) Encode() []byte {
	out := append(make([]byte, 0, headerSize+len(m.Data)), byte(m.Kind))
	for _, number := range []uint32{m.ID, uint32(m.By.PID), uint32(m.By.PPID), m.By.Batches} {
		out = binary.BigEndian.AppendUint32(out, number)
	}
	for _, e := range []Endpoint{m.From, m.To} {
		out = binary.BigEndian.AppendUint16(append(out, e.Addr[:]...), e.Port)
	}
	return append(out, m.Data...)
}

// Decode is the inverse of [Message.Encode]. The result shares nothing with data.
func Decode(data []byte) (m Message, ok bool) {
	if len(data) < headerSize || len(data) > MaxMessage {
		return m, false
	}
	endpoint := func(b []byte) Endpoint { return Endpoint{[16]byte(b), binary.BigEndian.Uint16(b[16:])} }
	number := func(i int) uint32 { return binary.BigEndian.Uint32(data[1+4*i:]) }
	return Message{
		Kind: Kind(data[0]),
		ID:   number(0),
		By:   Process{int32(number(1)), int32(number(2)), number(3)},
		From: endpoint(data[numbersSize:]),
		To:   endpoint(data[numbersSize+endpointSize:]),
		Data: append([]byte(nil), data[headerSize:]...),
	}, true
}

// NoSocket goes with a message that has none.
const NoSocket = -1

// A Link carries messages to and from the host. It decides how a socket gets
// there: as a descriptor, or as bytes in a stream.
type Link interface {
	// Send takes over the socket, even if the host has gone.
	Send(m Message, socket int)
	// Receive returns a message if one is waiting. It never blocks.
	Receive() (m Message, ok bool)
	// FD is readable while a message is waiting.
	FD() int
}
