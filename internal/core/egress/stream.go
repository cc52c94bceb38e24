package egress

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A stream is one direction of a relayed connection.
type stream struct {
	dst, src net.Conn
	done     chan struct{}
	err      error // valid once done; nil after a clean end
}

// flow starts to copy from src to dst. It passes on how src ended: a clean end
// as a half-close, and a broken one as a reset, so that a download that was cut
// short never looks whole. The taps see what passes.
func flow(dst, src net.Conn, taps ...tap) *stream {
	s := &stream{dst: dst, src: src, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		switch s.err = copyBytes(dst, src, taps); {
		case s.err == nil:
			closeWrite(dst)
		case !timedOut(s.err) && !errors.Is(s.err, errUnwritable):
			reset(dst)
		}
	}()
	return s
}

// interrupt stops the stream and leaves both connections usable.
func (s *stream) interrupt() {
	_ = s.src.SetReadDeadline(time.Unix(1, 0)) // a closed connection has stopped it already
	<-s.done
	_ = s.src.SetReadDeadline(time.Time{})
}

// join waits for both directions. Once the side that sends up has ended and
// nobody is left to hear the answer, it waits no more.
func join(up, down *stream, ended <-chan struct{}) {
	select {
	case <-up.done:
		select {
		case <-down.done:
		case <-ended:
		}
	case <-down.done:
		if down.err == nil {
			<-up.done
		}
	}
}

var errUnwritable = errors.New("the other side takes no more")

// splices counts the streams that hold a pipe, in the whole process.
var splices atomic.Int32

// copyBytes moves small messages through a buffer. Once a read fills it, the
// transfer is bulk, and the kernel is left to splice the next batch.
func copyBytes(dst, src net.Conn, taps []tap) error {
	buffer := buffers.Get()
	defer buffers.Put(buffer)
	for {
		n, err := src.Read(buffer)
		if n > 0 {
			if _, err := dst.Write(buffer[:n]); err != nil {
				return errUnwritable
			}
		}
		var spliced int64
		if err == nil && n == len(buffer) {
			if splices.Add(1) <= maxSplices {
				spliced, err = io.CopyN(dst, src, spliceBatch)
			}
			splices.Add(-1)
		}
		for _, see := range taps {
			see(buffer[:n], spliced)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// bufferPool is an httputil.BufferPool.
type bufferPool struct{ pool sync.Pool }

var buffers bufferPool

func (b *bufferPool) Get() []byte {
	if buffer, ok := b.pool.Get().(*[copyBuffer]byte); ok {
		return buffer[:]
	}
	return make([]byte, copyBuffer)
}

func (b *bufferPool) Put(buffer []byte) { b.pool.Put((*[copyBuffer]byte)(buffer)) }

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // fails only if the peer has gone
		return
	}
	conn.Close()
}

// reset closes a connection so that its peer gets an error, not an end of file.
func reset(conn net.Conn) {
	if tcp, ok := conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
	conn.Close()
}
