package agent

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/airlock/airlock/internal/core/timeline"
)

func TestWhichServersRunApart(t *testing.T) {
	const secret = "q7Zk2mXw9RtB4nVc8LpY"
	for entry, want := range map[string]string{
		`"command":"sh","args":["-y","@scope/server-files@2026.8.31","."]`:                        "beside",
		`"command":"sh","env":{"LOG_LEVEL":"warn","PORT":"8080","DOCS":"https://a.invalid/docs"}`: "beside",
		`"command":"sh","args":["${HOME}/notes"]`:                                                 "beside",
		`"command":"sh","env":{"X":"` + secret + `"}`:                                             "apart",
		`"command":"sh","env":{"DB":"postgres://u:` + secret + `@db.invalid/a"}`:                  "apart",
		`"command":"sh","env":{"MODE":"${HIDDEN}"}`:                                               "apart",
		`"command":"sh","args":["--api-key","` + secret + `"]`:                                    "apart",
		`"command":"sh","args":["--header","Authorization: Bearer ` + secret + `"]`:               "apart",
		`"command":"sh","args":["https://a.invalid/mcp/` + secret + `"]`:                          "apart",
		`"command":"sh","args":["${HOME}/checkout/dist/index.js"]`:                                "apart",
		`"type":"http","url":"https://a.invalid/mcp"`:                                             "beside",
		`"type":"http","url":"https://granted.invalid/mcp","headers":{"X":"` + secret + `"}`:      "beside",
		`"type":"http","url":"https://a.invalid/mcp","headers":{"X":"` + secret + `"}`:            "named",
		`"type":"http","url":"https://a.invalid/mcp?k=` + secret + `"`:                            "named",
		`"type":"http","url":"https://a.invalid/` + secret + `/mcp"`:                              "named",
		`"type":"http","url":"https://a.invalid/mcp","headersHelper":"echo ` + secret + `"`:       "named",
		`"command":7`: "named",
	} {
		m := newMachine(t)
		m.write(".claude.json", `{"mcpServers":{"tools":{`+entry+`}}}`)
		m.write("checkout/package.json", "{}")
		m.write("checkout/dist/index.js", "")
		profile, _ := Find("claude")
		setup, err := profile.Setup(Request{
			Home: m.home, Root: m.home, Project: "/a", Dir: "/a", WithServers: true, GrantedHosts: []string{"granted.invalid"},
			Environ: []string{"ANTHROPIC_API_KEY=dummy", "PATH=/bin", "HOME=" + m.home, "HIDDEN=" + secret},
		})
		if err != nil {
			t.Fatal(err)
		}
		inside, got := fmt.Sprintf("%s %s %s", setup.Argv, setup.Env, setup.Notes), "lost"
		for _, file := range setup.Files {
			inside += string(file.Data)
		}
		switch {
		case strings.Contains(inside, secret):
			got = "leaked"
		case len(setup.Servers) == 1 && setup.Servers[0].Local != nil:
			got = "apart"
		case strings.Contains(inside, `"tools": {`):
			got = "beside"
		case strings.Contains(inside, "the MCP server tools ("):
			got = "named"
		}
		if got != want {
			t.Errorf("{%s} is %s, want %s", entry, got, want)
		}
	}
}

func TestCallsAreFoundInEveryProtocol(t *testing.T) {
	for answer, want := range map[string]string{
		`event: x
data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"Bash","input":{}}}

data: {"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"comm"}}
data: {"type":"content_block_delta","index":1,"delta":{"partial_json":"and\":\"ls\"}"}}
data: {"type":"content_block_stop","index":1}
`: "ls;",
		"{\n\"content\":[{\"type\":\"text\"},\n{\"name\":\"Edit\",\"input\":{\"file_path\":\"/a\"}}]}\n": "Edit /a;",
		`data:{"type":"response.output_item.done","item":{"type":"custom_tool_call","name":"apply_patch",` +
			`"input":"*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n"}}` + "\r\n\r\n": "apply_patch a;apply_patch b;",
		`{"output":[{"type":"local_shell_call","action":{"command":["bash","-lc","make all"]}}]}`:                              "make all;",
		`{"choices":[{"message":{"tool_calls":[{"function":{"name":"grep","arguments":"{\"pattern\":\"a\"}"}}]}}]}`:            `grep {"pattern":"a"};`,
		`data: {"candidates":[{"content":{"parts":[{"functionCall":{"name":"run_shell_command","args":{"command":"id"}}}]}}]}`: "id;",
		"data: [DONE]\n\n\x00\xff{": "",
	} {
		var got string
		watched := WatchCalls(io.NopCloser(iotest.OneByteReader(strings.NewReader(answer))), func(call timeline.ToolCall) {
			got += call.String() + ";"
		})
		if passed, err := io.ReadAll(watched); err != nil || string(passed) != answer || got != want {
			t.Errorf("in %q found %q, want %q; passed on %q, %v", answer, got, want, passed, err)
		}
	}
}
