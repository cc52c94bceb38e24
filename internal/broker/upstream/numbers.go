package upstream

import (
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// restoreNumbers undoes the MCP library's rounding of large integers in a
// structured result. The specification asks a server to send the same JSON as
// text, which is exact. Python's server library wraps a plain value as "result".
func restoreNumbers(result *mcp.CallToolResult) {
	if result.StructuredContent == nil || len(result.Content) == 0 {
		return
	}
	text, ok := result.Content[0].(*mcp.TextContent)
	var rounded any
	if !ok || json.Unmarshal([]byte(text.Text), &rounded) != nil {
		return
	}
	switch exact := json.RawMessage(text.Text); {
	case reflect.DeepEqual(result.StructuredContent, rounded):
		result.StructuredContent = exact
	case reflect.DeepEqual(result.StructuredContent, map[string]any{"result": rounded}):
		result.StructuredContent = map[string]any{"result": exact}
	}
}
