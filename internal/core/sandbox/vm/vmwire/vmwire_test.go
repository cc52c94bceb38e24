package vmwire

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

func TestMessagesSurviveTheWay(t *testing.T) {
	for _, sent := range []wire.Message{
		&Boot{Clock{1}, []Share{{"ro", false}, {"rw", true}}, wire.Limits{Memory: 2, Tasks: 3, MilliCPUs: 4}, 5, 6, true},
		&Piped{Streams: []PipeStream{{ID: 1, Inward: true}}, Kind: 3, Body: []byte("body")}, &Captured{7, []byte("x")},
	} {
		var way bytes.Buffer
		got := reflect.New(reflect.TypeOf(sent).Elem()).Interface().(wire.Message)
		sendErr := Send(&way, KindBoot, sent)
		frame, err := Receive(&way, MaxMessage)
		if err := errors.Join(sendErr, err, frame.Decode(got)); err != nil || frame.Kind != KindBoot || !reflect.DeepEqual(got, sent) {
			t.Errorf("sent %+v, got %+v, %v", sent, got, err)
		}
	}
	if err := Send(nil, KindBoot, Raw(make([]byte, MaxMessage+1))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a message past the limit: %v", err)
	}
}

func FuzzReceive(f *testing.F) {
	f.Add([]byte{byte(KindCapture), 0, 0, 0, 3, 14, 2, 'x'})
	f.Fuzz(func(t *testing.T, input []byte) {
		frame, err := Receive(bytes.NewReader(input), 64)
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := Send(&again, frame.Kind, Raw(frame.Body)); err != nil || len(frame.Body) > 64 || !bytes.HasPrefix(input, again.Bytes()) {
			t.Fatalf("%q was read as %+v", input, frame)
		}
		_ = frame.Decode(new(Captured))
	})
}
