package mux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"
)

// pair returns both ends of one stream that the first has opened.
func pair() (a, b *Stream, stop func()) {
	left, right := net.Pipe()
	opener, tell := New(left, Machine, 1)
	claimer, hear := New(right, Host, 1)
	go func() { _ = opener.Receive(left) }()
	go func() { _ = claimer.Receive(right) }()
	a, _ = opener.Open()
	_, _ = tell[0].Write([]byte{0})
	_, _ = hear[0].Read(make([]byte, 1))
	return a, claimer.Claim(a.ID()), func() { left.Close() }
}

func TestAStreamIsAConn(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		a, b, stop := pair()
		return a, b, stop, nil
	})
}

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(s *Stream, stop func())
		want error
	}{
		"one way": {func(s *Stream, _ func()) { _ = s.CloseWrite() }, nil},
		"closed":  {func(s *Stream, _ func()) { s.Close() }, nil},
		"reset":   {func(s *Stream, _ func()) { _, _ = s.SetLinger(0), s.Close() }, syscall.ECONNRESET},
		"cut":     {func(_ *Stream, stop func()) { stop() }, syscall.ECONNRESET},
	} {
		a, b, stop := pair()
		_, _ = a.Write([]byte("last words"))
		c.end(a, stop)
		got, err := io.ReadAll(b)
		_, writeErr := b.Write([]byte("answer"))
		if string(got) != "last words" || !errors.Is(err, c.want) || (writeErr == nil) != (name == "one way") {
			t.Errorf("%s: read %q, %v; write: %v", name, got, err, writeErr)
		}
		stop()
	}
}

func frame(k kind, id, number uint32) []byte {
	out := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{byte(k)}, id), number)
	if k == kindData && number <= maxPayload {
		out = append(out, make([]byte, number)...)
	}
	return out
}

func TestAPeerCannotTakeMoreThanItsShare(t *testing.T) {
	var opens []byte
	for id := range uint32(MaxStreams) {
		opens = append(opens, frame(kindOpen, id+1, 0)...)
	}
	for name, input := range map[string][]byte{
		"data past the window": bytes.Repeat(frame(kindData, 0, maxPayload), window/maxPayload+1),
		"a huge frame":         frame(kindData, 0, 1<<31),
		"an empty frame":       frame(kindData, 0, 0),
		"unearned credit":      frame(kindCredit, 0, 1),
		"an unknown stream":    frame(kindFinish, 9, 0),
		"a stream again":       frame(kindOpen, 0, 0),
		"too many streams":     opens,
		"an unknown kind":      frame(kindBeat+1, 0, 0),
	} {
		s, _ := New(nil, Host, 1) // receiving never sends
		if err := s.Receive(bytes.NewReader(input)); !errors.Is(err, ErrProtocol) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAStreamIsClaimedOnce(t *testing.T) {
	s, _ := New(nil, Host, 1)
	_ = s.Receive(bytes.NewReader(frame(kindOpen, 5, 0)))
	if s.Claim(0) != nil || s.Claim(4) != nil || s.Claim(5) == nil || s.Claim(5) != nil {
		t.Error("only an opened stream can be claimed, and once")
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(bytes.Join([][]byte{frame(kindOpen, 2, 0), frame(kindData, 2, 3), frame(kindBeat, 0, 0), frame(kindClose, 2, 1)}, nil))
	f.Fuzz(func(t *testing.T, input []byte) {
		s, _ := New(nil, Host, 2)
		_ = s.Receive(bytes.NewReader(input))
		held := 0
		for _, stream := range s.streams {
			held += stream.unread.Len()
			if stream.unread.Len() > window || stream.credit > window || !stream.cut {
				t.Fatalf("stream %d holds %d bytes and %d of credit", stream.id, stream.unread.Len(), stream.credit)
			}
		}
		if held > len(input) || len(s.streams) > MaxStreams {
			t.Fatalf("%d bytes in %d streams", held, len(s.streams))
		}
	})
}
