// Package mux carries many streams over one, from a peer that may be hostile.
//
// A frame is a kind byte, a 32-bit stream id, a 32-bit number and, for data,
// that many bytes; all big-endian. The ids below a fixed count are open from
// the start. Either end opens more, and the other claims each by its id. Those
// that the host opens have the top bit set.
//
// Receiving never sends, waits for a reader or starts a goroutine, so all that
// a peer can cost is the memory of its streams' windows. (yamux starts a
// goroutine for each ping, and has no way to say that a reader has gone.)
package mux

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

const headerSize = 1 + 4 + 4

type kind uint8

const (
	kindOpen   kind = iota + 1
	kindData        // the number is its length
	kindCredit      // the number is how many bytes were read
	kindFinish      // the sender writes no more
	kindClose       // nor reads; a number other than zero makes it a reset
	kindBeat        // the sender is alive
)

// ErrProtocol is wrapped by errors about frames that this package never sends.
var ErrProtocol = errors.New("a broken frame")

var errTooMany = fmt.Errorf("more than %d streams are open", MaxStreams)

// Role says which end of a session this is.
type Role uint32

// The two ends.
const (
	Machine Role = iota
	Host
)

// openerOf returns the end that opens the stream with an id.
func openerOf(id uint32) Role { return Role(id >> 31) }

// A Session is one end of the shared stream.
type Session struct {
	role  Role
	heard atomic.Uint64

	sending sync.Mutex
	out     io.Writer
	frame   []byte

	mu      sync.Mutex
	streams map[uint32]*Stream // until both ends have closed them
	nextID  [2]uint32          // by opener
	open    [2]int             // by opener
	ended   bool
}

// New returns a session that sends to out, and its fixed streams. Nothing
// arrives until [Session.Receive] is called.
func New(out io.Writer, role Role, fixed int) (*Session, []*Stream) {
	s := &Session{role: role, out: out, streams: map[uint32]*Stream{}, nextID: [2]uint32{Host: 1 << 31}}
	streams := make([]*Stream, fixed)
	for i := range streams {
		streams[i], _ = s.add(uint32(i)) // there is room
		streams[i].claimed = true
	}
	return s, streams
}

// add needs s.mu, once the session is shared. Ids only grow, so none is used twice.
func (s *Session) add(id uint32) (*Stream, error) {
	switch opener := openerOf(id); {
	case s.ended:
		return nil, io.ErrClosedPipe
	case id < s.nextID[opener] || openerOf(id+1) != opener:
		return nil, fmt.Errorf("stream %d is opened again", id)
	case s.open[opener] >= MaxStreams:
		return nil, errTooMany
	}
	stream := newStream(s, id)
	s.streams[id], s.nextID[openerOf(id)] = stream, id+1
	s.open[openerOf(id)]++
	return stream, nil
}

// Open starts a stream, which the peer must claim.
func (s *Session) Open() (*Stream, error) {
	s.sending.Lock() // so that the ids arrive in order
	defer s.sending.Unlock()
	s.mu.Lock()
	stream, err := s.add(s.nextID[s.role])
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return stream, s.write(kindOpen, stream.id, 0, nil)
}

// Claim returns a stream that the peer has opened, once, and otherwise nil.
func (s *Session) Claim(id uint32) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	stream := s.streams[id]
	if stream == nil || stream.claimed || openerOf(id) == s.role {
		return nil
	}
	stream.claimed = true
	return stream
}

// Beat tells the peer that this end is alive.
func (s *Session) Beat() error { return s.send(kindBeat, 0, 0, nil) }

// Heard counts the frames received so far.
func (s *Session) Heard() uint64 { return s.heard.Load() }

// Ended reports whether [Session.Receive] is over.
func (s *Session) Ended() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended
}

func (s *Session) send(k kind, id, number uint32, payload []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.write(k, id, number, payload)
}

func (s *Session) write(k kind, id, number uint32, payload []byte) error {
	s.frame = binary.BigEndian.AppendUint32(append(s.frame[:0], byte(k)), id)
	s.frame = append(binary.BigEndian.AppendUint32(s.frame, number), payload...)
	_, err := s.out.Write(s.frame)
	return err
}

func (s *Session) forget(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams[id] != nil {
		delete(s.streams, id)
		s.open[openerOf(id)]--
	}
}

// Receive delivers frames until in ends or breaks the protocol, and returns
// why. What has arrived can still be read; then every stream fails.
func (s *Session) Receive(in io.Reader) error {
	defer s.end()
	reader := bufio.NewReaderSize(in, 2*(headerSize+maxPayload))
	payload := make([]byte, maxPayload)
	for header := make([]byte, headerSize); ; s.heard.Add(1) {
		if _, err := io.ReadFull(reader, header); err != nil {
			return err
		}
		k, id, number := kind(header[0]), binary.BigEndian.Uint32(header[1:]), binary.BigEndian.Uint32(header[5:])
		var data []byte
		if k == kindData {
			if number == 0 || number > maxPayload {
				return fmt.Errorf("%w: %d bytes of data", ErrProtocol, number)
			}
			data = payload[:number]
		}
		if _, err := io.ReadFull(reader, data); err != nil {
			return err
		}
		if err := s.deliver(k, id, number, data); err != nil {
			return fmt.Errorf("%w: %w", ErrProtocol, err)
		}
	}
}

func (s *Session) deliver(k kind, id, number uint32, data []byte) (err error) {
	s.mu.Lock()
	stream, known := s.streams[id], id < s.nextID[openerOf(id)]
	if k == kindOpen && openerOf(id) != s.role {
		defer s.mu.Unlock()
		_, err = s.add(id)
		return err
	}
	s.mu.Unlock()
	switch {
	case k == kindBeat:
	case k < kindData || k > kindClose:
		err = fmt.Errorf("kind %d", k)
	case stream != nil:
		err = stream.deliver(k, number, data)
	case !known: // a frame for a stream that has ended may have crossed its close
		err = fmt.Errorf("stream %d was never opened", id)
	}
	return err
}

func (s *Session) end() {
	s.mu.Lock()
	s.ended = true
	streams := make([]*Stream, 0, len(s.streams))
	for _, stream := range s.streams {
		streams = append(streams, stream)
	}
	s.mu.Unlock()
	for _, stream := range streams {
		stream.update(func() { stream.cut = true })
	}
}
