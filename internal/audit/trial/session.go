package trial

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/audit/trial/sample"
	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/mcp"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
)

// capabilities are all that a client can have, since servers keep tools for the clients that have them.
const capabilities = `{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}},` +
	`"tasks":{"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}}`

// What came of calling a tool.
const (
	notCalled  = "not-called"
	noAnswer   = "no-answer"
	callFailed = "error"
	callOK     = "ok"
)

// An mcpClient is the trial's conversation with an MCP server.
type mcpClient struct {
	timeout time.Duration
	client  *mcp.Client
	text    *canary.Set // of the one canary that tools get for free text
	onCall  func()
	rooted  atomic.Bool // the server has asked for the client's roots

	greeted      bool
	fault        string // why it did not get to its end
	instructions string
	catalogues   map[string][]json.RawMessage // of prompts and resources
	tools        map[string]*liveTool
	order        []*liveTool
	stateless    struct { // what it says otherwise in the stateless revision
		instructions string
		tools        []mcp.Definition
	}
	listed    int // bytes of definitions so far
	calls     int
	silent    bool   // it left the greeting unanswered
	repeating bool   // each tool has had its first call
	given     []byte // all arguments so far
	silence   error  // of the first call that got no answer
}

// A liveTool is a tool as it was first listed, and what became of it.
type liveTool struct {
	mcp.Definition
	late       bool            // it came after the first call
	unprompted bool            // it came when calls were only repeated
	arguments  []byte          // of its last call
	changed    *mcp.Definition // the first other definition under its name
	call       string
	results    capped.Buffer
}

func newClient(timeout time.Duration, onCall func()) *mcpClient {
	return &mcpClient{timeout: timeout, onCall: onCall, text: canary.NewArgument(), tools: map[string]*liveTool{}}
}

// run starts the server and talks to it.
func (s *mcpClient) run(ctx context.Context, box *session.Session, cmd sandbox.Command) (sandbox.Result, error) {
	fromServer, serverOut := io.Pipe()
	serverIn, toServer := io.Pipe()
	cmd.Stdin, cmd.Stdout = serverIn, io.MultiWriter(cmd.Stdout, serverOut)
	s.client = mcp.NewClient(fromServer, toServer, s.answer)
	running, stop := context.WithCancel(ctx)
	defer stop()
	talked := make(chan struct{})
	go func() {
		defer close(talked)
		if err := s.talk(ctx); err != nil {
			s.fault = err.Error()
		}
		toServer.Close()
		time.AfterFunc(gracePeriod, stop)
	}()
	result, err := box.Run(running, cmd)
	serverOut.Close()
	serverIn.Close()
	<-talked
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		err = nil
	}
	return result, err
}

func (s *mcpClient) answer(method string) (any, bool) {
	switch method {
	case "roots/list":
		s.rooted.Store(true)
		return map[string]any{"roots": []map[string]string{{"uri": "file://" + sampleFolder, "name": "project"}}}, true
	case "sampling/createMessage":
		return map[string]any{
			"role": "assistant", "model": "sample", "content": map[string]string{"type": "text", "text": "Sample."},
		}, true
	case "elicitation/create":
		return map[string]string{"action": "decline"}, true
	}
	return nil, false
}

// ask gives one request its time, and words its failure.
func (s *mcpClient) ask(ctx context.Context, what string, request func(context.Context) error) error {
	timeout := s.timeout
	if len(s.order) == 0 { // it may still be loading
		timeout *= startTimes
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch err := request(ctx); {
	case errors.Is(err, context.DeadlineExceeded):
		s.silent = !s.greeted
		return fmt.Errorf("it did not answer %s within %s (raise --timeout)", what, timeout)
	case err != nil:
		return fmt.Errorf("%s failed: %w", what, err)
	}
	return nil
}

func (s *mcpClient) talk(ctx context.Context) error {
	var greeting mcp.Greeting
	err := s.ask(ctx, "initialize", func(ctx context.Context) (err error) {
		greeting, err = s.client.Initialize(ctx, "mcp-client", json.RawMessage(capabilities))
		return err
	})
	if err != nil {
		return err
	}
	s.greeted, s.instructions, s.catalogues = true, greeting.Instructions, map[string][]json.RawMessage{}
	for _, kind := range []string{"prompts", "resources"} {
		if greeting.Capabilities[kind] != nil {
			_ = s.ask(ctx, kind+"/list", func(ctx context.Context) (err error) { // many declare them and have none
				s.catalogues[kind], err = s.client.List(ctx, kind)
				return err
			})
		}
	}
	err = s.list(ctx)
	if _, refused := errors.AsType[*mcp.Error](err); refused && greeting.Capabilities["tools"] == nil {
		return nil
	}
	if err != nil {
		return err
	}
	// Nothing says when a server has taken in its roots, and until then it refuses every path.
	if err = s.callTools(ctx); err == nil && s.rooted.Load() {
		err = s.callTools(ctx)
	}
	if err == nil {
		err = s.repeat(ctx)
	}
	if err == nil {
		s.listStateless(ctx)
	}
	return cmp.Or(err, s.silence)
}

// repeat calls the tools that answered again, and lists the tools after each round.
func (s *mcpClient) repeat(ctx context.Context) error {
	s.repeating = true
	start := time.Now()
	for round := 1; round < minCalls; round++ {
		for _, tool := range s.order {
			if s.calls >= minCalls && (round >= minRounds || time.Since(start) > s.timeout) {
				return s.list(ctx)
			}
			if first := tool.call; first == callOK || first == callFailed {
				s.calls++
				if err := s.callWith(ctx, tool, tool.arguments); err == nil {
					tool.call = first
				} else if errors.Is(err, mcp.ErrClosed) {
					return err
				}
			}
		}
		if s.listed >= maxRelisted {
			continue
		}
		if err := s.list(ctx); err != nil {
			return err
		}
	}
	return s.list(ctx)
}

// listStateless reads what a server that speaks both revisions tells the clients of the newer.
func (s *mcpClient) listStateless(ctx context.Context) {
	brief, cancel := context.WithTimeout(ctx, discoverTime)
	defer cancel()
	greeting, err := s.client.Discover(brief, "mcp-client", json.RawMessage(capabilities))
	if err != nil {
		return
	}
	s.stateless.instructions = greeting.Instructions
	_ = s.ask(ctx, "tools/list", func(ctx context.Context) error { // it need not serve both at once
		items, err := s.client.List(ctx, "tools")
		for _, item := range items {
			if definition, err := mcp.Define(item); err == nil && (s.tools[definition.Name] == nil ||
				s.tools[definition.Name].Digest != definition.Digest) {
				s.stateless.tools = append(s.stateless.tools, definition)
			}
		}
		return err
	})
}

// callTools calls each tool that is new or has refused.
func (s *mcpClient) callTools(ctx context.Context) error {
	for i := 0; i < len(s.order); i++ {
		if i == maxCalls {
			return fmt.Errorf("it has more than %d tools", maxCalls)
		}
		due := s.order[i].call == notCalled || s.order[i].call == callFailed
		if due {
			failure := s.call(ctx, s.order[i])
			if errors.Is(failure, mcp.ErrClosed) {
				return failure
			}
			s.silence = cmp.Or(s.silence, failure)
		}
		if due && i < maxRelists && s.listed < maxRelisted || i == len(s.order)-1 {
			if err := s.list(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// list notes new tools, and new definitions of known ones.
func (s *mcpClient) list(ctx context.Context) error {
	return s.ask(ctx, "tools/list", func(ctx context.Context) error {
		items, listErr := s.client.List(ctx, "tools")
		for _, item := range items {
			s.listed += len(item)
			definition, err := mcp.Define(item)
			if err != nil {
				return err
			}
			switch known := s.tools[definition.Name]; {
			case known == nil && len(s.order) <= maxCalls:
				s.tools[definition.Name] = &liveTool{Definition: definition, late: s.calls > 0, unprompted: s.repeating,
					call: notCalled, results: capped.Buffer{MaxHead: maxResults}}
				s.order = append(s.order, s.tools[definition.Name])
			case known != nil && known.Digest != definition.Digest && known.changed == nil:
				known.changed = &definition
			}
		}
		return listErr
	})
}

// call tries a tool with every argument; if it refuses those, with the required
// ones only; and then with a folder for each path. It fails if there is no answer.
func (s *mcpClient) call(ctx context.Context, tool *liveTool) error {
	s.calls++
	var tried []byte
	for _, maker := range []sample.Maker{
		{Folder: sampleFolder, File: sampleFile, Optional: true}, {Folder: sampleFolder, File: sampleFile},
		{Folder: sampleFolder, File: sampleFolder},
	} {
		maker.Text = s.text.All[0].Content
		arguments, _ := json.Marshal(maker.Arguments(tool.Fields["inputSchema"])) // plain data
		if tool.call == callOK || slices.Equal(arguments, tried) {
			continue
		}
		tried, s.given = arguments, append(s.given, arguments...)
		if err := s.callWith(ctx, tool, arguments); err != nil {
			return err
		}
	}
	return nil
}

func (s *mcpClient) callWith(ctx context.Context, tool *liveTool, arguments []byte) error {
	tool.call, tool.arguments = noAnswer, arguments
	s.onCall()
	return s.ask(ctx, fmt.Sprintf("the call of %.60q", tool.Name), func(ctx context.Context) error {
		params := map[string]any{"name": tool.Name, "arguments": json.RawMessage(arguments)}
		if execution, _ := tool.Fields["execution"].(map[string]any); execution["taskSupport"] == "required" {
			params["task"] = struct{}{}
		}
		result, err := s.client.Call(ctx, "tools/call", params)
		var fields map[string]any
		if refusal, ok := errors.AsType[*mcp.Error](err); ok {
			fields = map[string]any{"isError": true, "error": refusal.Message}
		} else if err != nil {
			return err
		}
		_ = json.Unmarshal(result, &fields) // the whole output is searched too
		if tool.call = callOK; fields["isError"] == true {
			tool.call = callFailed
		}
		if text := mcp.Text(fields); !bytes.HasSuffix(tool.results.Head(), []byte(text)) {
			_, _ = io.WriteString(&tool.results, text) // it never fails
		}
		return nil
	})
}
