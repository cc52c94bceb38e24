// Package vmwire is the protocol between Airlock and a virtual machine's
// init. It is package wire's, with streams of package mux where that has
// descriptors, and a few more messages.
package vmwire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// InitRole is the value of AIRLOCK_ROLE that turns Airlock into a machine's init.
const InitRole = "airlock-vm-init"

// The streams that are open from the start.
const (
	Control = iota // messages, both ways
	Capture        // messages of kind KindCapture, from the machine
	Streams        // how many there are
)

// The messages that init takes or sends itself. All others it passes on.
const (
	KindHello   wire.Kind = iota + 64 // from the machine, once it listens
	KindBoot                          // [Boot]; the host's first
	KindClock                         // [Clock]
	KindPiped                         // [Piped]
	KindCapture                       // [Captured]
)

// FailurePrefix starts the line on the console with which init gives up.
const FailurePrefix = "airlock-vm-init: cannot "

// Paths inside the initramfs.
const (
	Init           = "/init"
	BootModules    = "/modules/boot"
	NetworkModules = "/modules/network"
)

// ShareRoot is where init mounts each [Share], under its tag.
const ShareRoot = "/host"

// Boot tells init what to set up before the sandbox is built.
type Boot struct {
	Clock    Clock
	Shares   []Share
	Limits   wire.Limits // for a cgroup
	UID, GID int         // the command's
	Network  bool
}

// A Share is a folder that the hypervisor exports.
type Share struct {
	Tag      string
	Writable bool
}

// Fields implements [wire.Message].
func (m *Boot) Fields(c *wire.Codec) {
	m.Clock.Fields(c)
	wire.List(c, &m.Shares, func(c *wire.Codec, s *Share) {
		wire.Bytes(c, &s.Tag)
		wire.Bool(c, &s.Writable)
	})
	wire.Int(c, &m.Limits.Memory)
	wire.Int(c, &m.Limits.Tasks)
	wire.Int(c, &m.Limits.MilliCPUs)
	wire.Int(c, &m.UID)
	wire.Int(c, &m.GID)
	wire.Bool(c, &m.Network)
}

// Clock is the host's time.
type Clock struct{ Nanos int64 }

// Fields implements [wire.Message].
func (m *Clock) Fields(c *wire.Codec) { wire.Int(c, &m.Nanos) }

// Piped is a message for the guest, with a stream for each of its descriptors.
type Piped struct {
	Streams []PipeStream
	Kind    wire.Kind
	Body    []byte
}

// A PipeStream is a stream that the host has opened, to be joined to a pipe.
type PipeStream struct {
	ID     uint32
	Inward bool
}

// Fields implements [wire.Message].
func (m *Piped) Fields(c *wire.Codec) {
	wire.List(c, &m.Streams, func(c *wire.Codec, s *PipeStream) {
		wire.Int(c, &s.ID)
		wire.Bool(c, &s.Inward)
	})
	wire.Int(c, &m.Kind)
	wire.Bytes(c, &m.Body)
}

// Captured is a message of package capture.
type Captured struct {
	Stream  uint32 // carries the message's socket; zero if it has none
	Encoded []byte
}

// Fields implements [wire.Message].
func (m *Captured) Fields(c *wire.Codec) {
	wire.Int(c, &m.Stream)
	wire.Bytes(c, &m.Encoded)
}

// Raw is a message that is passed on unread.
type Raw []byte

// Fields implements [wire.Message], for sending only.
func (m Raw) Fields(c *wire.Codec) { wire.Verbatim(c, m) }

// HeaderSize is what a frame takes beside its body: a kind, and a length of 32 bits.
const HeaderSize = 5

// MaxMessage is package wire's own limit.
const MaxMessage = 8 << 20

// ErrTooLarge is for a message beyond [MaxMessage], of which nothing was sent.
var ErrTooLarge = errors.New("the message is larger than 8 MiB")

// Send writes m, which may be nil, with one call of Write.
func Send(w io.Writer, kind wire.Kind, m wire.Message) error {
	frame := []byte{byte(kind), HeaderSize - 1: 0}
	if m != nil {
		frame = wire.Append(frame, m)
	}
	if len(frame)-HeaderSize > MaxMessage {
		return ErrTooLarge
	}
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-HeaderSize))
	_, err := w.Write(frame)
	return err
}

// Receive reads a frame whose body has at most limit bytes.
func Receive(r io.Reader, limit int) (wire.Frame, error) {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return wire.Frame{}, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if int64(size) > int64(limit) {
		return wire.Frame{}, fmt.Errorf("%w of %d bytes", wire.ErrMalformed, size)
	}
	frame := wire.Frame{Kind: wire.Kind(header[0]), Body: make([]byte, size)}
	_, err := io.ReadFull(r, frame.Body)
	return frame, err
}
