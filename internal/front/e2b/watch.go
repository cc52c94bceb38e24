package e2b

import (
	"context"
	"crypto/rand"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

type watchRequest struct {
	Path                    string
	Recursive, IncludeEntry bool
}

// A change is an event of a watched folder.
type change struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Entry *entry `json:"entry,omitempty"`
}

// A watch is a folder's changes. Once they are closed, err says why.
type watch struct {
	changes chan change
	err     error
}

// watch returns when the watch is in place. It lasts as long as ctx.
func (b *box) watch(ctx context.Context, q watchRequest) (*watch, error) {
	if !b.countWatch(1) {
		return nil, hint.Wrap(exhausted.errorf("a sandbox can have %d watches at once", maxWatches),
			"stop one, or watch a folder above them recursively")
	}
	w, dir, begun := &watch{changes: make(chan change)}, resolve(q.Path), make(chan struct{})
	begin := sync.OnceFunc(func() { begun <- struct{}{} })
	go func() {
		defer close(begun)
		defer close(w.changes)
		defer b.countWatch(-1)
		w.err = b.Watch(ctx, dir, q.Recursive, func(c sandbox.Change) {
			if begin(); c.Kind == sandbox.WatchBegun {
				return
			}
			told := change{Name: c.Name, Type: "EVENT_TYPE_" + strings.ToUpper(string(c.Kind))}
			if q.IncludeEntry && c.Kind != sandbox.Removed && c.Kind != sandbox.Renamed {
				if found, err := stat(ctx, b, pathRequest{path.Join(dir, c.Name)}); err == nil { // it may be gone
					told.Entry = &found.Entry
				}
			}
			select {
			case w.changes <- told:
			case <-ctx.Done():
			}
		})
		if w.err == nil {
			w.err = sandbox.ErrClosed
		}
	}()
	if _, ok := <-begun; !ok {
		return nil, w.err
	}
	return w, nil
}

func (b *box) countWatch(more int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watches+more > maxWatches {
		return false
	}
	b.watches += more
	return true
}

func watchDir(ctx context.Context, b *box, q watchRequest, out stream) error {
	w, err := b.watch(ctx, q)
	if err != nil {
		return err
	}
	keepAlive := time.NewTicker(keepAliveTime)
	defer keepAlive.Stop()
	for err = out.send(object{"start": empty{}}); err == nil; {
		select {
		case c, open := <-w.changes:
			if !open {
				return w.err
			}
			err = out.send(object{"filesystem": c})
		case <-keepAlive.C:
			err = out.send(object{"keepalive": empty{}})
		}
	}
	return err
}

// A poller keeps a watch's changes for a client that asks now and then. The box's lock covers it.
type poller struct {
	stop    context.CancelFunc
	changes []change
	err     error
}

type pollerID struct {
	ID string `json:"watcherId"`
}

func createWatcher(_ context.Context, b *box, q watchRequest) (pollerID, error) {
	ctx, stop := context.WithCancel(b.life)
	w, err := b.watch(ctx, q)
	if err != nil {
		stop()
		return pollerID{}, err
	}
	p, id := &poller{stop: stop}, rand.Text()
	go p.collect(b, w)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pollers[id] = p
	return pollerID{id}, nil
}

func (p *poller) collect(b *box, w *watch) {
	defer p.stop()
	for more := true; more; {
		c, open := <-w.changes
		b.mu.Lock()
		switch {
		case !open:
			p.err = w.err
		case len(p.changes) == maxPolled:
			p.err = hint.Wrap(exhausted.errorf("more than %d changes waited, so the watch has ended", maxPolled),
				"watch again, and ask for changes more often")
		default:
			p.changes = append(p.changes, c)
		}
		more = p.err == nil
		b.mu.Unlock()
	}
}

func pollWatcher(_ context.Context, b *box, q pollerID) (object, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.pollers[q.ID]
	if p == nil {
		return nil, notFound.errorf("there is no watch %.80q", q.ID)
	}
	changes := p.changes
	if p.changes = nil; len(changes) == 0 && p.err != nil {
		return nil, p.err
	}
	return object{"events": changes}, nil
}

func removeWatcher(_ context.Context, b *box, q pollerID) (empty, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.pollers[q.ID]
	if p == nil {
		return empty{}, notFound.errorf("there is no watch %.80q", q.ID)
	}
	p.stop()
	delete(b.pollers, q.ID)
	return empty{}, nil
}
