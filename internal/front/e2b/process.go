package e2b

import (
	"bytes"
	"context"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// A process is a command that outlives the call which started it.
type process struct {
	asked startRequest
	// life ends when the process is to be killed, or has ended.
	life    context.Context
	kill    context.CancelFunc
	signals chan os.Signal
	sizes   chan sandbox.WindowSize
	input   net.Conn      // nil if it reads nothing
	typing  chan struct{} // held through a write to input

	started chan struct{} // closed once pid is set
	pid     int
	ended   chan struct{} // closed once these are, after all output
	result  sandbox.Result
	err     error

	mu        sync.Mutex
	followers []*follower
}

// A follower gets a process's output from the moment when it joined.
type follower struct {
	output chan object
	left   chan struct{}
}

// newProcess describes a process that is killed at the deadline of ctx, but not when its client leaves.
func newProcess(ctx context.Context, b *box, q startRequest) *process {
	p := &process{
		asked: q, signals: make(chan os.Signal), sizes: make(chan sandbox.WindowSize), typing: make(chan struct{}, 1),
		started: make(chan struct{}), ended: make(chan struct{}),
	}
	if deadline, ok := ctx.Deadline(); ok {
		p.life, p.kill = context.WithDeadline(b.life, deadline)
	} else {
		p.life, p.kill = context.WithCancel(b.life)
	}
	return p
}

// run takes the process to its end. The sandbox lists it meanwhile.
func (p *process) run(b *box, cmd sandbox.Command) {
	defer close(p.ended)
	defer p.kill()
	cmd.Signals, cmd.Stdout, cmd.Stderr = p.signals, output{p, "stdout"}, output{p, "stderr"}
	if pty := p.asked.PTY; pty != nil {
		cmd.Stdout, cmd.Terminal = output{p, "pty"}, &sandbox.Terminal{Size: pty.size(), Resized: p.sizes}
	}
	if p.asked.PTY != nil || p.asked.Stdin == nil || *p.asked.Stdin {
		inside, outside := net.Pipe()
		defer inside.Close()
		cmd.Stdin, p.input = inside, outside
	}
	cmd.Started = func(pid int) {
		b.mu.Lock()
		defer b.mu.Unlock()
		p.pid, b.processes[pid] = pid, p
		close(p.started)
	}
	p.result, p.err = b.Exec(p.life, cmd)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.processes[p.pid] == p {
		delete(b.processes, p.pid)
	}
}

// running returns the sandbox's processes by id.
func (b *box) running() []*process {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Values(b.processes), func(p, q *process) int { return p.pid - q.pid })
}

func (p *process) join() *follower {
	f := &follower{make(chan object, backlog), make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.followers = append(slices.Clip(p.followers), f)
	return f
}

func (p *process) leave(f *follower) {
	close(f.left)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.followers = slices.DeleteFunc(slices.Clone(p.followers), func(other *follower) bool { return other == f })
}

// An output hands one of a process's streams to its followers, at the pace of the slowest.
type output struct {
	*process
	name string
}

func (o output) Write(data []byte) (int, error) {
	o.mu.Lock()
	followers := o.followers
	o.mu.Unlock()
	piece := object{o.name: bytes.Clone(data)}
	for _, f := range followers {
		select {
		case f.output <- piece:
			continue
		default:
		}
		select {
		case f.output <- piece:
		case <-f.left:
		case <-o.life.Done():
		}
	}
	return len(data), nil
}

// send returns once the data is on its way in.
func (p *process) send(ctx context.Context, data []byte) error {
	select {
	case p.typing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-p.typing }()
	_ = p.input.SetWriteDeadline(time.Time{}) // it fails with the write
	defer context.AfterFunc(ctx, func() { _ = p.input.SetWriteDeadline(time.Now()) })()
	_, err := p.input.Write(data)
	if err != nil && ctx.Err() == nil {
		return invalid.errorf("the input of process %d is closed", p.pid)
	}
	return ctx.Err()
}

// offer gives a value to a process, unless that ends first.
func offer[T any](ctx context.Context, p *process, to chan<- T, value T) error {
	select {
	case to <- value:
	case <-p.ended:
	case <-ctx.Done():
	}
	return ctx.Err()
}
