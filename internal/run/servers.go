package run

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// ErrNoServer is the error for a port on which nothing listens inside.
var ErrNoServer = errors.New("nothing listens on that port")

// listenDelay is more than a server's first word can be ahead of the news that it listens.
const listenDelay = 250 * time.Millisecond

// servers stands before a gateway, and keeps the way to each server inside.
type servers struct {
	*egress.Gateway
	byPort sync.Map // of *dialFunc
}

type dialFunc = func(context.Context) (net.Conn, error)

func (s *servers) Listen(ctx context.Context, by sandbox.Process, port int, dial dialFunc) {
	s.byPort.Store(port, &dial)
	context.AfterFunc(ctx, func() { s.byPort.CompareAndDelete(port, &dial) })
	s.Gateway.Listen(ctx, by, port, dial)
}

func (s *servers) dial(ctx context.Context, port int) (net.Conn, error) {
	for began := time.Now(); time.Since(began) < listenDelay; time.Sleep(dialInterval) {
		if dial, ok := s.byPort.Load(port); ok {
			return (*dial.(*dialFunc))(ctx)
		}
	}
	return nil, ErrNoServer
}
