package mcp

import (
	"context"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Connect opens a session with a server at a URL, over streamable HTTP of any
// revision or else over the older transport with server-sent events.
func Connect(ctx context.Context, address string, web *http.Client) (*sdk.ClientSession, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "mcp-client", Version: "1.0.0"}, nil)
	streamable := &sdk.StreamableClientTransport{
		Endpoint:             address,
		HTTPClient:           web,
		MaxRetries:           -1,
		DisableStandaloneSSE: true,
	}
	session, err := client.Connect(ctx, streamable, nil)
	if err == nil {
		return session, nil
	}
	if session, older := client.Connect(
		ctx,
		&sdk.SSEClientTransport{Endpoint: address, HTTPClient: web},
		nil,
	); older == nil {
		return session, nil
	}
	return nil, err
}
