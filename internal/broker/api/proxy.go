package api

import (
	"context"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/broker"
)

// proxy serves the tools of an MCP server that is behind the broker.
func (t *tools) proxy(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	name := r.PathValue("server")
	agent, err := t.MayReach(who, name)
	if err != nil {
		return err
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(proxyTimeout)) // as every real connection can
	server := newMCPServer("")
	handleOthers(server, nil, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calling := broker.ToolRequest{Server: name, Tool: call.Params.Name, Arguments: argumentsOf(call)}
		result, err := t.CallTool(ctx, who, calling)
		if err != nil {
			result = t.result(nil, err)
		}
		return result, nil
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				if list.Tools, err = t.Tools(who, name); err != nil {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: t.refusalFor(err).Error()}
				}
			}
			return result, err
		}
	})
	return t.serveAs(w, r, who, agent, server)
}

// Approvals is the answer of GET /v1/approvals.
type Approvals struct {
	Waiting []broker.Approval `json:"approvals"`
}

func (s *service) approvals(w http.ResponseWriter, _ *http.Request, who broker.Credentials) error {
	waiting, err := s.Approvals(who)
	return replyUnless(err, w, http.StatusOK, Approvals{waiting})
}

func (s *service) approve(allowed bool) route {
	return func(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
		return noContent(w, s.Answer(who, r.PathValue("id"), allowed))
	}
}

func (s *service) clearServerLabels(w http.ResponseWriter, r *http.Request, who broker.Credentials) error {
	return noContent(w, s.ClearServerLabels(who, r.PathValue("name")))
}
