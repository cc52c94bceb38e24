// Package pool builds single-use sandboxes ahead of need, so that a caller does
// not wait for the walls. No sandbox is ever used twice.
package pool

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Pool is a [sandbox.Tier] that keeps sandboxes of one Spec ready. Any other
// Spec, and any call that finds the pool empty, goes to the tier behind it.
type Pool struct {
	tier  sandbox.Tier
	spec  sandbox.Spec
	ready chan sandbox.Sandbox
	// wake asks the filler to look at the pool again.
	wake chan struct{}
	// stop ends the filler, and returns once it has.
	stop func()
}

// New starts to fill a pool of the given size. The Spec must have no Network and
// no Writable mount, since every sandbox would share them.
func New(tier sandbox.Tier, spec sandbox.Spec, size int) (*Pool, error) {
	shared := spec.Network != nil
	for _, mount := range spec.Mounts {
		shared = shared || mount.Access == sandbox.Writable
	}
	if shared {
		return nil, errors.New("sandboxes with a network or a writable host folder cannot be built ahead")
	}
	p := &Pool{tier: tier, spec: spec, ready: make(chan sandbox.Sandbox, size), wake: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	var filler sync.WaitGroup
	filler.Go(func() { p.fill(ctx) })
	p.stop = func() {
		cancel()
		filler.Wait()
	}
	return p, nil
}

// fill is the only sender on p.ready. After a failure it waits for the next
// caller, whose own Prepare reports the cause.
func (p *Pool) fill(ctx context.Context) {
	for {
		for len(p.ready) < cap(p.ready) {
			box, err := p.tier.Prepare(ctx, p.spec)
			if err != nil {
				break
			}
			p.ready <- box
		}
		select {
		case <-p.wake:
		case <-ctx.Done():
			return
		}
	}
}

// Name is that of the tier behind the pool.
func (p *Pool) Name() string { return p.tier.Name() }

// Prepare implements [sandbox.Tier].
func (p *Pool) Prepare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	for reflect.DeepEqual(spec, p.spec) && ctx.Err() == nil {
		box, ok := p.take()
		if !ok {
			break
		}
		if waiting, can := box.(interface{ Standing() bool }); !can || waiting.Standing() {
			return box, nil
		}
		if err := box.Close(); err != nil { // something killed it while it waited
			return nil, err
		}
	}
	return p.tier.Prepare(ctx, spec)
}

func (p *Pool) take() (sandbox.Sandbox, bool) {
	select {
	case box := <-p.ready:
		return box, true
	default:
		return nil, false
	}
}

// Refill has the pool filled in the background. Building a sandbox takes the
// processor from the one that is running, so the caller picks the moment.
func (p *Pool) Refill() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Ready counts the sandboxes that are waiting.
func (p *Pool) Ready() int { return len(p.ready) }

// Close removes the waiting sandboxes. Those handed out are their callers' to close.
func (p *Pool) Close() error {
	p.stop()
	var err error
	for box, ok := p.take(); ok; box, ok = p.take() {
		err = errors.Join(err, box.Close())
	}
	return err
}
