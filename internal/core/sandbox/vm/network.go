package vm

import (
	"net"

	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// link is a machine's [uplink.Link]. Each connection is a stream of its own.
type link struct{ control *control }

func (l link) Send(m capture.Message) error {
	return l.control.Send(vmwire.KindCapture, &vmwire.Captured{Encoded: m.Encode()})
}

func (l link) Receive() (capture.Message, net.Conn, error) {
	frame, err := l.control.receive(vmwire.Capture)
	if err != nil {
		return capture.Message{}, nil, err
	}
	var captured vmwire.Captured
	err = frame.Decode(&captured)
	m, ok := capture.Decode(captured.Encoded)
	if err != nil || !ok || frame.Kind != vmwire.KindCapture {
		return m, nil, l.control.stop(misbehaved(wire.ErrMalformed))
	}
	if stream := l.control.session.Claim(captured.Stream); stream != nil {
		return m, stream, nil
	}
	return m, nil, nil
}
