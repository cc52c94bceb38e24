package mux

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// A Stream is a [net.Conn] that closes as TCP does: one way, both, or with a reset.
type Stream struct {
	session *Session
	id      uint32
	claimed bool       // under the session's lock
	writing sync.Mutex // keeps one Write together

	mu      sync.Mutex
	changed sync.Cond
	unread  bytes.Buffer
	owed    int // read, and not yet credited to the peer
	credit  int // what may still be sent

	readBy, writeBy deadline
	here, there     ending
	cut             bool // the session has ended
}

// ending is how far one end has closed.
type ending struct{ finished, closed, reset bool }

func newStream(session *Session, id uint32) *Stream {
	s := &Stream{session: session, id: id, credit: window}
	s.changed.L = &s.mu
	return s
}

// ID is what the peer claims the stream by.
func (s *Stream) ID() uint32 { return s.id }

func (s *Stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *Stream) deliver(k kind, number uint32, data []byte) (err error) {
	var over bool
	s.update(func() {
		switch {
		case k == kindData && s.unread.Len()+s.owed+len(data) > window:
			err = errors.New("data beyond the window")
		case k == kindData && !s.here.closed && !s.there.finished:
			s.unread.Write(data)
		case k == kindCredit && int64(number) > int64(window-s.credit):
			err = errors.New("credit for more than was sent")
		case k == kindCredit:
			s.credit += int(number)
		case k == kindFinish:
			s.there.finished = true
		case k == kindClose:
			s.there, over = ending{true, true, number != 0}, s.here.closed
		}
	})
	if over {
		s.session.forget(s.id)
	}
	return err
}

// Read implements [net.Conn].
func (s *Stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	for {
		err := s.readError()
		if err != nil {
			s.mu.Unlock()
			return 0, err
		}
		if s.unread.Len() > 0 || len(p) == 0 {
			break
		}
		s.changed.Wait()
	}
	n, _ := s.unread.Read(p)
	var credit int
	if s.owed += n; s.owed >= window/2 {
		credit, s.owed = s.owed, 0
	}
	s.mu.Unlock()
	if credit > 0 {
		_ = s.session.send(kindCredit, s.id, uint32(credit), nil) // the session's end fails a later read
	}
	return n, nil
}

func (s *Stream) readError() error {
	switch {
	case s.here.closed:
		return net.ErrClosed
	case s.readBy.passed():
		return os.ErrDeadlineExceeded
	case s.unread.Len() > 0:
		return nil
	case s.there.reset, s.cut && !s.there.finished:
		return syscall.ECONNRESET
	case s.there.finished:
		return io.EOF
	}
	return nil
}

// Write implements [net.Conn]. Its deadline bounds the wait for the peer's reader.
func (s *Stream) Write(p []byte) (written int, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for written < len(p) {
		n, err := s.reserve(min(len(p)-written, maxPayload))
		if err == nil {
			err = s.session.send(kindData, s.id, uint32(n), p[written:written+n])
		}
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

func (s *Stream) reserve(wanted int) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.changed.Wait() {
		switch {
		case s.here.finished:
			return 0, net.ErrClosed
		case s.there.closed, s.cut:
			return 0, syscall.EPIPE
		case s.writeBy.passed():
			return 0, os.ErrDeadlineExceeded
		case s.credit > 0:
			n := min(wanted, s.credit)
			s.credit -= n
			return n, nil
		}
	}
}

// CloseWrite gives the peer an end of file, and leaves the other way open.
func (s *Stream) CloseWrite() error {
	var before ending
	s.update(func() { before, s.here.finished = s.here, true })
	if before.finished {
		return nil
	}
	return s.session.send(kindFinish, s.id, 0, nil)
}

// SetLinger with zero makes [Stream.Close] a reset, as on a TCP connection.
func (s *Stream) SetLinger(seconds int) error {
	s.update(func() { s.here.reset = seconds == 0 })
	return nil
}

// Close gives the peer an end of file, and fails its writes.
func (s *Stream) Close() error {
	// Under this lock no stream is opened between the freeing of a place and
	// the peer's hearing of it.
	s.session.sending.Lock()
	defer s.session.sending.Unlock()
	var before ending
	var over bool
	s.update(func() {
		before, over = s.here, s.there.closed
		s.here.finished, s.here.closed, s.unread = true, true, bytes.Buffer{}
	})
	if before.closed {
		return nil
	}
	if over {
		s.session.forget(s.id)
	}
	var reset uint32
	if before.reset {
		reset = 1
	}
	return s.session.write(kindClose, s.id, reset, nil)
}

// LocalAddr implements [net.Conn]. A stream has no address.
func (*Stream) LocalAddr() net.Addr { return &net.TCPAddr{} }

// RemoteAddr implements [net.Conn].
func (*Stream) RemoteAddr() net.Addr { return &net.TCPAddr{} }

// SetDeadline implements [net.Conn].
func (s *Stream) SetDeadline(t time.Time) error {
	return errors.Join(s.SetReadDeadline(t), s.SetWriteDeadline(t))
}

// SetReadDeadline implements [net.Conn].
func (s *Stream) SetReadDeadline(t time.Time) error { return s.set(&s.readBy, t) }

// SetWriteDeadline implements [net.Conn].
func (s *Stream) SetWriteDeadline(t time.Time) error { return s.set(&s.writeBy, t) }
