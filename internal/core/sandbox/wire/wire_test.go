package wire

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

func TestFramesCarryMessagesAndDescriptors(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	sender, receiver := NewConn(pair[0]), NewConn(pair[1])
	defer receiver.Close()
	// Larger than a socket's buffer, so that it travels in pieces.
	sent := &Start{Argv: []string{"a", "", strings.Repeat("x", 1<<20)}, Dir: "/\xff", Termios: []byte{1}, Main: true}
	go func() {
		if err := errors.Join(sender.Send(KindStart, sent, unix.Stderr), sender.Close()); err != nil {
			t.Error(err)
		}
	}()
	frame, err := receiver.Receive()
	if err != nil || frame.Kind != KindStart || len(frame.Files) != 1 {
		t.Fatalf("kind %d, descriptors %v, error %v", frame.Kind, frame.Files, err)
	}
	defer unix.Close(frame.Files[0])
	got := new(Start)
	if err := frame.Decode(got); err != nil || !cmp.Equal(got, sent) {
		t.Errorf("the message changed on its way (error %v)", err)
	}
	if _, err := receiver.Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("after the close: %v, want EOF", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Append(nil, &Event{Nanos: 1, Kind: "exec", PID: 2, Path: "/bin/sh", Argv: []string{"sh", "-c"}, Cut: true}))
	f.Add([]byte{0, 0xfe, 0xff, 0xff, 0xff, 0x7f})
	f.Add([]byte{0, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Event
		if _, err := Decode(data, &first); err != nil {
			return
		}
		if rest, err := Decode(Append(nil, &first), &second); err != nil || len(rest) > 0 || !cmp.Equal(first, second) {
			t.Errorf("%+v came back as %+v (%v)", first, second, err)
		}
	})
}
