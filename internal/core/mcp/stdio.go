package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

// Stdio returns a server's transport. Unlike the SDK's own it answers a bad line
// with an error and goes on, and when its input ends it lets the open calls finish.
func Stdio(in io.Reader, out io.Writer) sdk.Transport {
	return &stdio{
		conn: NewConn(in, out), incoming: make(chan jsonrpc.Message), closed: make(chan struct{}),
		open: map[jsonrpc.ID]bool{},
	}
}

type stdio struct {
	conn     *Conn
	incoming chan jsonrpc.Message
	closed   chan struct{}
	closing  sync.Once

	mu    sync.Mutex
	open  map[jsonrpc.ID]bool
	ended bool
}

func (s *stdio) Connect(context.Context) (sdk.Connection, error) {
	go s.receive()
	return s, nil
}

func (s *stdio) receive() {
	defer s.update(func() { s.ended = true })
	for {
		line, err := s.conn.ReadLine()
		if err != nil && !errors.Is(err, ErrTooLong) {
			return
		}
		var message jsonrpc.Message
		if err == nil {
			message, err = jsonrpc.DecodeMessage(line)
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			err = s.admit(request)
		}
		if err != nil {
			_ = s.conn.Write(refusal(line, err)) // a client that is gone also ends the input
			continue
		}
		select {
		case s.incoming <- message:
		case <-s.closed:
			return
		}
	}
}

func (s *stdio) admit(request *jsonrpc.Request) (err error) {
	s.update(func() {
		switch {
		case s.open[request.ID]:
			err = errors.New("a request with this id is under way")
		case len(s.open) >= maxCalls:
			err = hint.New("too many requests are under way", "wait for one to end")
		default:
			s.open[request.ID] = true
		}
	})
	return err
}

// refusal answers a line that is no message, under its id if it has one.
func refusal(line []byte, err error) Message {
	if line != nil && !json.Valid(line) {
		return Failure(nil, CodeParse, hint.Text(hint.New("the line is not JSON", "send one JSON-RPC message a line")))
	}
	var named struct{ ID json.RawMessage }
	_ = json.Unmarshal(line, &named) // else the id is null
	return Failure(named.ID, CodeInvalidRequest, err.Error())
}

// update changes the state, and closes the connection once all is answered.
func (s *stdio) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change(); s.ended && len(s.open) == 0 {
		s.Close()
	}
}

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-s.incoming:
		return message, nil
	case <-s.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		err = s.conn.WriteLine(visible.JSON(line))
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		s.update(func() { delete(s.open, response.ID) })
	}
	return err
}

func (s *stdio) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

func (*stdio) SessionID() string { return "" }
