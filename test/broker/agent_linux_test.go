package broker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestClaudeCodeSendsThroughMCP(t *testing.T) {
	t.Parallel()
	testenv.Network(t) // where the agent can reach nothing real
	claude := testenv.Installed(t, "npm/node_modules/.bin/claude")
	u := newShop(t, minimal)
	s := serve(t, u)
	const tool = "mcp__broker__send_refunds"
	model := modeltest.New(t,
		modeltest.Use(tool, map[string]any{"cents": 5, "note": "zero\u200bwidth"}),
		modeltest.Use(tool, map[string]any{"note": "late", "cents": 5}),
		modeltest.Say("sent"))
	u.Env = append(u.Env, model.ClaudeEnv()...)
	u.Write("mcp.json", fmt.Sprintf(`{"mcpServers":{"broker":{"type":"http","url":"%s/mcp","headers":{"Authorization":"Bearer reader"}}}}`, s.url))
	u.Must(claude, "--dangerously-skip-permissions", "--mcp-config", "mcp.json", "-p", "ask for the refund")

	asked := model.Asked()
	if results := asked[len(asked)-1].ToolResults; len(results) != 2 || !strings.Contains(results[0], "invisible_character") {
		t.Errorf("the model was told %q", results)
	}
	if got := s.drain(); len(got) != 1 || got[0].From != "reader" || string(got[0].Body) != `{"cents":5,"note":"late"}` {
		t.Errorf("got %+v", got)
	}
}
