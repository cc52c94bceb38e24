package workspace

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A walker walks a tree on several threads. The first error stops it.
type walker struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	idle   chan struct{}
	busy   sync.WaitGroup

	mu      sync.Mutex
	skipped []Skip
}

func newWalker(ctx context.Context) *walker {
	c := &walker{idle: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWalkers))}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	return c
}

// do runs a job on an idle thread, or else at once. So the folders that are
// open are only those on the way to the ones being worked on.
func (c *walker) do(job func() error) {
	run := func() {
		if err := job(); err != nil {
			c.cancel(err)
		}
	}
	select {
	case c.idle <- struct{}{}:
		c.busy.Go(func() {
			run()
			<-c.idle
		})
	default:
		run()
	}
}

// stopped returns the error that has stopped the walker, if any.
func (c *walker) stopped() error { return context.Cause(c.ctx) }

func (c *walker) skip(path, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped = append(c.skipped, Skip{path, reason})
}

// finish waits for all jobs. err is that of the job which started the others.
func (c *walker) finish(err error) ([]Skip, error) {
	if err != nil {
		c.cancel(err)
	}
	c.busy.Wait()
	defer c.cancel(nil)
	slices.SortFunc(c.skipped, func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
	return c.skipped, c.stopped()
}

// A meter counts what is copied, and reports it from a goroutine of its own.
type meter struct {
	files, bytes atomic.Int64
	stop         func()
}

func startMeter(report func(Progress)) *meter {
	m := &meter{stop: func() {}}
	if report == nil {
		return m
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				report(Progress{m.files.Load(), m.bytes.Load()})
			}
		}
	})
	m.stop = func() {
		close(done)
		reporter.Wait()
	}
	return m
}

func (m *meter) count(size int64) {
	m.files.Add(1)
	m.bytes.Add(size)
}
