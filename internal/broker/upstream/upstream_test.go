package upstream

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/broker/schema"
	"github.com/airlock/airlock/internal/testenv"
)

// official runs one of the official servers, which leaves its process id in the file "pid".
func official(t *testing.T, name string, env ...string) *Client {
	program, dir := testenv.Installed(t, "npm/node_modules/.bin/mcp-server-"+name), t.TempDir()
	command := []string{"/bin/sh", "-c", `echo $$ > pid; exec "$@"`, "sh", testenv.Tool(t, "node"), program}
	if name == "filesystem" {
		command = append(command, dir)
	}
	c := New(Endpoint{Command: command, Dir: dir, Env: env})
	t.Cleanup(c.Close)
	return c
}

func list(t *testing.T, c *Client) *Listing {
	t.Helper()
	listing, err := c.List(time.Now())
	if err != nil || len(listing.Tools) == 0 {
		t.Fatalf("got %v, %v", listing, err)
	}
	return listing
}

func TestOfficialServersHaveUsableSchemasAndSurviveARestart(t *testing.T) {
	for _, name := range []string{"everything", "filesystem", "memory"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := official(t, name)
			before := list(t, c)
			text, _ := os.ReadFile(filepath.Join(c.Endpoint.Dir, "pid"))
			pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
			if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
				t.Fatalf("cannot end the server %q", text)
			}
			_ = before.session.Wait()
			after := list(t, c)
			for name, tool := range before.Tools {
				input, _ := json.Marshal(tool.InputSchema)
				if _, err := schema.CompileJSON(name, input, nil, schema.DefaultCaps()); err != nil {
					t.Errorf("%s: %v", name, err)
				}
				if after.Tools[name].Digest != tool.Digest {
					t.Errorf("%s looks changed", name)
				}
			}
		})
	}
}

func TestAServerCannotPrintItsKey(t *testing.T) {
	t.Parallel()
	const key = `open"sesame\<&>`
	c := official(t, "everything", "KEY="+key)
	c.Endpoint.Secrets = []string{key}
	result, err := list(t, c).Call(t.Context(), "get-env", json.RawMessage(`{}`))
	if err != nil {
		t.Fatal(err)
	}
	if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, `"KEY": "[redacted]"`) {
		t.Errorf("got %s", text)
	}
}

func TestLargeIntegersStayExact(t *testing.T) {
	for text, structured := range map[string]string{
		`{"id": 9007199254740993}`: `{"id":9007199254740993}`,
		`9007199254740993`:         `{"result":9007199254740993}`,
		`{"id": 2}`:                `{"id":1}`,
	} {
		result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
		if err := json.Unmarshal([]byte(structured), &result.StructuredContent); err != nil {
			t.Fatal(err)
		}
		restoreNumbers(result)
		if got, _ := json.Marshal(result.StructuredContent); string(got) != structured {
			t.Errorf("got %s, want %s", got, structured)
		}
	}
}
