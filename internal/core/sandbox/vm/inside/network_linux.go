package inside

import (
	"errors"
	"net"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/vm/mux"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

// forwardCaptured sends the host what the guest catches, until the guest ends.
func (r *relay) forwardCaptured() {
	for {
		m, conn, err := r.link.Receive()
		if err != nil {
			return
		}
		captured := &vmwire.Captured{Encoded: m.Encode()}
		if socket, ok := conn.(*net.TCPConn); ok {
			captured.Stream = r.carry(socket)
		}
		must("reach the host's network", vmwire.Send(r.streams[vmwire.Capture], vmwire.KindCapture, captured))
	}
}

// carry relays a socket over a new stream, and returns its id. With too many
// open it resets the socket, and returns zero.
func (r *relay) carry(socket *net.TCPConn) uint32 {
	stream, err := r.session.Open()
	if err != nil {
		_ = errors.Join(socket.SetLinger(0), socket.Close()) // its program is told
		return 0
	}
	sent := make(chan struct{})
	r.connections.Go(func() {
		defer close(sent)
		outward(stream, socket)
	})
	go func() {
		if stdio.Copy(socket, stream) == nil {
			_ = socket.CloseWrite() // fails only if its program has gone
		} else {
			_ = errors.Join(socket.SetLinger(0), socket.CloseRead()) // so that outward ends too
		}
		<-sent
		_ = errors.Join(socket.Close(), stream.Close())
	}()
	return stream.ID()
}

// outward copies what the program sends.
func outward(stream *mux.Stream, socket *net.TCPConn) {
	if stdio.Copy(stream, socket) == nil {
		_ = stream.CloseWrite() // fails only if the host has gone
		return
	}
	// One end has gone. The program may still read what the host sent before.
	deadline := time.Now().Add(lingerTime)
	_ = errors.Join(stream.SetLinger(0), stream.SetReadDeadline(deadline), socket.SetWriteDeadline(deadline))
}
