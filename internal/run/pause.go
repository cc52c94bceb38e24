package run

import (
	"context"
	"sync"
)

var pauseAction = register(action[struct{}, struct{}]{
	name: "pause",
	do: func(ctx context.Context, c *call, _ struct{}) (none struct{}, err error) {
		resume, err := c.sandbox.Pause(ctx)
		if err != nil {
			return none, err
		}
		defer resume()
		if err := c.conn.Send(update{Ready: true}); err != nil {
			return none, err
		}
		<-ctx.Done()
		return none, nil
	},
})

// Pause holds a live run's processes still until release is called or this
// process ends. It is no wall, and the sandbox may still end meanwhile: check
// what is read by its digest. Pauses take turns.
func (r *Run) Pause(ctx context.Context) (release func(), err error) {
	p, err := pauseAction.begin(ctx, r, struct{}{})
	if err != nil {
		return nil, err
	}
	if _, err := p.next(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return sync.OnceFunc(p.Close), nil
}
