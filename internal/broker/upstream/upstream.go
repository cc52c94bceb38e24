// Package upstream is the broker's connection to an MCP server, local or
// remote. It decides nothing, and keeps the server's keys out of all that it returns.
package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// listTimeout lets a server that npx must first download start.
	listTimeout = time.Minute

	// MaxTools and maxListBytes are several times what the largest servers list.
	MaxTools     = 1000
	maxListBytes = 8 << 20
)

// toolName is what the MCP specification allows. Such a name is safe in a receipt.
var toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)

// A Client connects on first use, and again after the server has ended. It is
// safe for concurrent use.
type Client struct {
	Endpoint Endpoint
	lifetime context.Context
	end      context.CancelFunc
	changed  atomic.Bool // the server has said so, or has ended, since the last listing
	closing  sync.WaitGroup

	mu      sync.Mutex
	session *mcp.ClientSession
	listing *Listing
}

// New returns a client, and starts nothing.
func New(endpoint Endpoint) *Client {
	c := &Client{Endpoint: endpoint}
	c.lifetime, c.end = context.WithCancel(context.Background())
	return c
}

// Close ends the calls under way, and a local server.
func (c *Client) Close() {
	c.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disconnect()
	c.closing.Wait()
}

// disconnect does not wait, since a session closes only after its calls have ended.
func (c *Client) disconnect() {
	if session := c.session; session != nil {
		c.closing.Go(func() { _ = session.Close() }) // a server's exit status changes nothing
	}
	c.session, c.listing = nil, nil
}

// A Listing is the tools that one run of a server offered.
type Listing struct {
	Tools   map[string]Tool
	client  *Client
	session *mcp.ClientSession
	asked   time.Time
}

// A Tool is a definition with its digest.
type Tool struct {
	*mcp.Tool
	Digest string
}

// Digest returns the hex SHA-256 of all that a definition says.
func Digest(tool *mcp.Tool) string {
	text, _ := json.Marshal(tool) // it came from JSON
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// List returns the server's tools as they were at some time after since.
func (c *Client) List(since time.Time) (*Listing, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if changed := c.changed.Swap(false); !changed && c.listing != nil && c.listing.asked.After(since) {
		return c.listing, nil
	}
	ctx, cancel := context.WithTimeout(c.lifetime, listTimeout)
	defer cancel()
	var err error
	if c.session != nil {
		// A server that is only slow may be in the middle of a call, and is left to run.
		if c.listing, err = c.list(ctx); err == nil || ctx.Err() != nil {
			return c.listing, c.Endpoint.redactError(err)
		}
		c.disconnect()
	}
	if err = c.connect(ctx); err == nil {
		c.listing, err = c.list(ctx)
	}
	return c.listing, c.Endpoint.redactError(err)
}

func (c *Client) connect(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "airlock-broker", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{}, // a server gets no roots, model or person to ask
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.changed.Store(true) },
	})
	transport, complaints := c.Endpoint.transport()
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return fmt.Errorf("cannot connect: %w%s", err, complaints)
	}
	c.session = session
	go func() {
		_ = session.Wait() // the next listing finds out why
		c.changed.Store(true)
	}()
	return nil
}

func (c *Client) list(ctx context.Context) (*Listing, error) {
	listing := &Listing{Tools: map[string]Tool{}, client: c, session: c.session, asked: time.Now()}
	count, size := 0, 0
	for listed, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("cannot list the tools: %w", err)
		}
		tool, bytes, err := redact(c.Endpoint, listed)
		if err != nil {
			return nil, err
		}
		if count, size = count+1, size+bytes; count > MaxTools || size > maxListBytes {
			return nil, fmt.Errorf("it lists over %d tools or %d bytes", MaxTools, maxListBytes)
		}
		if _, repeated := listing.Tools[tool.Name]; repeated {
			return nil, fmt.Errorf("it lists the tool %q twice", tool.Name)
		}
		if toolName.MatchString(tool.Name) {
			listing.Tools[tool.Name] = Tool{tool, Digest(tool)}
		}
	}
	return listing, nil
}

// Call calls a tool once, on the run of the server that listed it. A JSON-RPC
// error from the server becomes a failed result.
func (l *Listing) Call(ctx context.Context, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.client.lifetime, cancel)()
	endpoint := l.client.Endpoint
	answer, err := l.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && fromServer(refusal) {
		answer = &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: refusal.Message}}, IsError: true}
	} else if err != nil {
		l.client.changed.Store(true)
		return nil, endpoint.redactError(err)
	}
	result, _, err := redact(endpoint, &mcp.CallToolResult{
		Content: append([]mcp.Content{}, answer.Content...), StructuredContent: answer.StructuredContent,
		IsError: answer.IsError,
	})
	if err != nil {
		return nil, err
	}
	restoreNumbers(result)
	return result, nil
}

// fromServer tells a server's error from those that the MCP library makes for a broken connection.
func fromServer(err *jsonrpc.Error) bool {
	const rejectedByTransport, clientClosing = -32005, -32003
	return err.Code < rejectedByTransport || err.Code > clientClosing
}
