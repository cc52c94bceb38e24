// Package bridge serves an MCP server that speaks on standard input and output
// over Streamable HTTP, so that it can run in another sandbox than its client.
//
// Every answer is one JSON document. With no stream, the server's own requests
// are refused and its notifications are dropped.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/mcp"
)

// A Bridge starts its server at the first request, and again after it has ended.
type Bridge struct {
	// Run runs the server until ctx ends. Its error says why the server ended sooner.
	Run func(ctx context.Context, stdin io.Reader, stdout io.Writer) error
	// Mask takes the secrets out of what the server says.
	Mask func(string) string

	mu      sync.Mutex
	current *process
	closed  bool
}

// A process is one life of the server.
type process struct {
	conn  *mcp.Conn
	stop  context.CancelFunc
	ended chan struct{}
	err   error // set before ended is closed

	mu       sync.Mutex
	lastID   int
	waiting  map[string]chan mcp.Message
	greeting *mcp.Message // the answer to initialize, which a server gives only once
}

// Close ends the server, and waits for that.
func (b *Bridge) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed = true; b.current != nil {
		b.current.stop()
		<-b.current.ended
	}
}

func (b *Bridge) process() (*process, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, mcp.ErrClosed
	}
	if b.current != nil {
		select {
		case <-b.current.ended:
		default:
			return b.current, nil
		}
	}
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	p := &process{
		conn: mcp.NewConn(fromServer, toServer), stop: stop, ended: make(chan struct{}),
		waiting: make(map[string]chan mcp.Message),
	}
	go func() {
		defer stop()
		p.err = b.Run(ctx, stdin, stdout)
		stdin.Close()
		stdout.Close()
	}()
	context.AfterFunc(ctx, func() { stdin.Close() })
	go p.receive(b.Mask)
	b.current = p
	return p, nil
}

func (p *process) receive(mask func(string) string) {
	defer close(p.ended)
	for {
		line, err := p.conn.ReadLine()
		if err != nil && !errors.Is(err, mcp.ErrTooLong) {
			return
		}
		messages, _ := mcp.Parse([]byte(mask(string(line)))) // servers print other things too
		for _, m := range messages {
			p.mu.Lock()
			waiter := p.waiting[string(m.ID)]
			p.mu.Unlock()
			switch {
			case m.Method == "" && waiter != nil && len(waiter) == 0:
				waiter <- m
			case m.Method == "ping" && m.ID != nil:
				go p.send(mcp.Reply(m.ID, struct{}{}))
			case m.Method != "" && m.ID != nil:
				go p.send(mcp.Failure(m.ID, mcp.CodeNoMethod, "the client is in another sandbox"))
			}
		}
	}
}

func (p *process) send(m mcp.Message) { _ = p.conn.Write(m) } // a failure shows as the server's end

// call gives a request an id of its own, since several clients may use the same.
func (p *process) call(ctx context.Context, request mcp.Message) (mcp.Message, error) {
	answered := make(chan mcp.Message, 1)
	p.mu.Lock()
	p.lastID++
	id, greeting := strconv.Itoa(p.lastID), p.greeting
	p.waiting[id] = answered
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	}()
	if request.Method == "initialize" && greeting != nil {
		return *greeting, nil
	}
	request.ID = json.RawMessage(id)
	go p.send(request)
	select {
	case answer := <-answered:
		if request.Method == "initialize" && answer.Error == nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.greeting = &answer
		}
		return answer, nil
	case <-p.ended:
		if len(answered) > 0 {
			return <-answered, nil
		}
		return mcp.Message{}, errors.Join(mcp.ErrClosed, p.err)
	case <-ctx.Done():
		go p.send(mcp.Request(nil, "notifications/cancelled", map[string]any{"requestId": request.ID}))
		return mcp.Message{}, ctx.Err()
	}
}

func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this server takes only POST", http.StatusMethodNotAllowed)
		return
	}
	request, err := read(w, r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p, err := b.process()
	if request.ID == nil || request.Method == "" {
		// The id in a client's cancellation means nothing to the server.
		if err == nil && request.Method != "" && request.Method != "notifications/cancelled" {
			p.send(request)
		}
		w.WriteHeader(http.StatusAccepted)
		return
	}
	var answer mcp.Message
	if err == nil {
		answer, err = p.call(r.Context(), request)
	}
	if answer.ID = request.ID; err != nil {
		answer = mcp.Failure(request.ID, mcp.CodeInternal, b.Mask(hint.Text(err)))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
}

func read(w http.ResponseWriter, r *http.Request) (mcp.Message, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcp.MaxMessage))
	if err != nil {
		return mcp.Message{}, err
	}
	messages, err := mcp.Parse(body)
	if err != nil {
		return mcp.Message{}, err
	}
	if len(messages) != 1 {
		return mcp.Message{}, fmt.Errorf("send one message at a time, not %d", len(messages))
	}
	return messages[0], nil
}
