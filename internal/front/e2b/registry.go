package e2b

import (
	"context"
	"log"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/run"
)

// A box is a sandbox, with what the protocol keeps about it.
type box struct {
	*run.Sandbox
	// id starts with the run's. trafficToken is empty if previews need none.
	id, token, trafficToken string
	asked                   createRequest
	started                 time.Time
	previews                *http.Transport

	// life ends first when the sandbox does, and released is closed last.
	life     context.Context
	end      context.CancelFunc
	released chan struct{}

	mu        sync.Mutex
	deadline  time.Time
	expiry    *time.Timer
	processes map[int]*process
	watches   int
	pollers   map[string]*poller
	contexts  []*codeContext
}

// expireIn sets the time that the sandbox has left. If atLeast, it never shortens it.
func (b *box) expireIn(left time.Duration, atLeast bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if deadline := time.Now().Add(left); !atLeast || deadline.After(b.deadline) {
		b.deadline = deadline
		b.expiry.Reset(left)
	}
}

// endsAt returns when the sandbox will end, by its own timeout or by the user's limit.
func (b *box) endsAt() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	if limit := b.started.Add(time.Duration(b.Limits.Timeout)); b.Limits.Timeout > 0 && limit.Before(b.deadline) {
		return limit
	}
	return b.deadline
}

// A registry holds a server's sandboxes.
type registry struct {
	life context.Context
	log  *log.Logger

	mu    sync.Mutex
	room  int
	boxes map[string]*box
	held  sync.WaitGroup // counts the places that are taken
}

// reserve takes a place for a sandbox.
func (g *registry) reserve() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.life.Err(); err != nil {
		return err
	}
	if g.room == 0 {
		return hint.Wrap(exhausted.errorf("as many sandboxes stand as airlock serve allows"),
			"kill those that you are done with, or raise --sandboxes")
	}
	g.room--
	g.held.Add(1)
	return nil
}

// release gives up a place, and forgets the sandbox with that id.
func (g *registry) release(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.boxes, id)
	g.room++
	g.held.Done()
}

// keep holds a sandbox in its place until it is killed, expires, or ends by itself.
func (g *registry) keep(b *box, life time.Duration) {
	b.life, b.end = context.WithCancel(g.life)
	b.deadline, b.expiry, b.released = b.started.Add(life), time.AfterFunc(life, b.end), make(chan struct{})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.boxes[b.id] = b
	go func() {
		defer close(b.released)
		defer g.release(b.id)
		select {
		case <-b.life.Done():
		case <-b.Done():
			b.end()
		}
		if err := b.Close(); err != nil {
			g.log.Printf("run %s: %s", b.ID, visible.Text(hint.Text(err)))
		}
		b.expiry.Stop()
		b.previews.CloseIdleConnections()
	}()
}

// find returns a sandbox that is not ending, or nil.
func (g *registry) find(id string) *box {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.boxes[id]; b != nil && b.life.Err() == nil {
		return b
	}
	return nil
}

// all returns the sandboxes that are not ending.
func (g *registry) all() []*box {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(g.boxes)), func(b *box) bool { return b.life.Err() != nil })
}

// drain waits for every sandbox, once the registry's life has ended.
func (g *registry) drain() {
	g.mu.Lock()
	taken := &g.held // whoever gets the lock after this sees that life has ended
	g.mu.Unlock()
	taken.Wait()
}
