package sandbox

import (
	"context"
	"net"
	"net/netip"
)

// Process identifies a process inside a sandbox. It is zero when unknown.
type Process struct{ PID, PPID int }

// A Network stands where a sandbox's traffic comes out. Its methods are called
// concurrently, and their context ends with the sandbox.
type Network interface {
	// Query answers one DNS message. A nil answer drops it.
	Query(ctx context.Context, from Process, query []byte) []byte
	// Connect serves a TCP connection that was made to dst, and closes it.
	Connect(ctx context.Context, from Process, dst netip.AddrPort, conn net.Conn)
	// Listen reports a server inside, which dial reaches. Its context ends when
	// the server stops listening.
	Listen(ctx context.Context, by Process, port int, dial func(context.Context) (net.Conn, error))
}
