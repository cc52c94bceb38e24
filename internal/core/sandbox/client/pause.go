package client

import (
	"context"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Pause implements [sandbox.Sandbox].
func (c *Client) Pause(ctx context.Context) (resume func(), err error) {
	if err := c.begin(nil); err != nil {
		return nil, err
	}
	if err := c.takeTurn(ctx); err != nil {
		return nil, err
	}
	resume = sync.OnceFunc(func() {
		c.tell(wire.KindResume, nil)
		<-c.turn
	})
	r := c.newRequest(nil)
	var done wire.Done
	if err = c.send(wire.KindPause, &r.Ref); err == nil {
		done, err = c.await(ctx, r)
	}
	if err == nil && done.Failure.Step != "" {
		err = c.Explain(done.Failure.Step, unix.Errno(done.Failure.Errno))
	}
	if err != nil {
		resume()
		return nil, err
	}
	return resume, nil
}
