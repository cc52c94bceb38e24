package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/mcp"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
)

// A relay carries lines between the client and the server. One from
// the server goes on only once it has been understood and found to fit the pin.
type relay struct {
	*watch
	client *mcp.Conn
	log    io.Writer

	requests sync.Mutex
	pending  map[string]bool // the ids of the client's open requests
	hungUp   bool
}

func newRelay(w *watch, log io.Writer) *relay {
	return &relay{watch: w, client: mcp.NewConn(w.Stdin, w.Stdout), log: log, pending: map[string]bool{}}
}

func (r *relay) run(ctx context.Context, box *session.Session, cmd sandbox.Command) (sandbox.Result, error) {
	fromServer, serverOut := io.Pipe()
	serverIn, toServer := io.Pipe()
	cmd.Stdin, cmd.Stdout = serverIn, serverOut
	server := mcp.NewConn(fromServer, toServer)
	go func() {
		r.fromClient(ctx, server)
		toServer.Close()
		r.settle(nil, true)
		time.AfterFunc(lastAnswers, r.stop)
	}()
	var replies sync.WaitGroup
	replies.Go(func() { r.fromServer(server) })
	result, err := box.Run(ctx, cmd)
	serverOut.Close()
	serverIn.Close()
	replies.Wait()

	r.requests.Lock()
	defer r.requests.Unlock()
	why := "the server ended"
	if r.stopped() { // without the names, which the server chose and a model would read
		why = "airlock watch stopped the server, because it no longer matches its pin; its log says what changed"
	}
	for _, id := range slices.Sorted(maps.Keys(r.pending)) {
		_ = r.client.Write(mcp.Failure(json.RawMessage(id), mcp.CodeInternal, why)) // it may have hung up
	}
	return result, err
}

func (r *relay) fromClient(ctx context.Context, server *mcp.Conn) {
	for {
		line, err := r.client.ReadLine()
		if errors.Is(err, mcp.ErrTooLong) {
			_ = r.client.Write(mcp.Failure(nil, mcp.CodeInvalidRequest, err.Error())) // the next read sees if it is gone
			continue
		}
		if err != nil {
			return
		}
		messages, _ := mcp.Parse(line) // the server answers what is none
		r.requests.Lock()
		for _, m := range messages {
			var cancelled struct{ RequestID json.RawMessage }
			if m.Method == "notifications/cancelled" && json.Unmarshal(m.Params, &cancelled) == nil {
				delete(r.pending, string(cancelled.RequestID))
			} else if m.Method != "" && m.ID != nil && len(r.pending) < maxPending {
				r.pending[string(m.ID)] = true
			}
		}
		r.requests.Unlock()
		if r.compareAgain(ctx); !r.stopped() && server.WriteLine(line) != nil {
			return
		}
	}
}

func (r *relay) fromServer(server *mcp.Conn) {
	for {
		line, err := server.ReadLine()
		if err != nil && !errors.Is(err, mcp.ErrTooLong) {
			return
		}
		var messages []mcp.Message
		if err == nil {
			messages, err = mcp.Parse(line)
		}
		for _, m := range messages {
			err = errors.Join(err, r.inspect(m))
		}
		switch {
		case r.stopped():
		case err != nil:
			fmt.Fprintf(r.log, "airlock: held back a line of the server's (%v): %s\n", err,
				line[:min(len(line), maxLogLine)])
		default:
			r.settle(messages, false)
			// Some clients end a line at a carriage return, and would find a message inside this one.
			if r.client.WriteLine(bytes.ReplaceAll(line, []byte("\r"), []byte(" "))) != nil {
				r.stop()
			}
		}
	}
}

// settle closes the requests that messages answer. A server whose client has hung
// up and has all its answers gets a while to end by itself.
func (r *relay) settle(messages []mcp.Message, hungUp bool) {
	r.requests.Lock()
	defer r.requests.Unlock()
	for _, m := range messages {
		if m.Method == "" {
			delete(r.pending, string(m.ID))
		}
	}
	if r.hungUp = r.hungUp || hungUp; r.hungUp && len(r.pending) == 0 {
		time.AfterFunc(gracePeriod, r.stop)
	}
}

// A logWriter makes a server's log safe for a terminal or a client's log file.
type logWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (l *logWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = io.WriteString(l.to, visible.Text(string(p))) // a full log must not end the server
	return len(p), nil
}
