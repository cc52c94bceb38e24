package agent

import "testing"

func TestOnlyNewPromptsAreFound(t *testing.T) {
	const tools = `"tools":[{"name":"Bash"}],`
	const first = `{"role":"user","content":[{"type":"text","text":"<system-reminder>x"},{"type":"text","text":"go"}]}`
	const answer = `,{"role":"assistant","content":"done"},`
	var prompts Prompts
	for _, c := range []struct{ why, path, body, want string }{
		{"a quota check", "/v1/messages", `{"max_tokens":1,"messages":[{"role":"user","content":"quota"}]}`, ""},
		{"an agent with no tools", "/v1/chat/completions", `{"messages":[{"role":"user","content":"hi"}]}`, "hi"},
		{"one string", "/v1/responses", `{"input":"ask"}`, "ask"},
		{"Google's", "/m:generateContent", `{"contents":[{"role":"user","parts":[{"text":"g"}]}]}`, "g"},
		{"counting", "/v1/messages/count_tokens", `{` + tools + `"messages":[` + first + `]}`, ""},
		{"a prompt", "/v1/messages", `{` + tools + `"messages":[` + first + `,{"role":"system","content":"s"}]}`, "go"},
		{"a retry", "/v1/messages", `{` + tools + `"messages":[` + first + `]}`, ""},
		{"a title", "/v1/messages", `{"messages":[{"role":"user","content":"name it"}]}`, ""},
		{"a result", "/v1/messages", `{` + tools + `"messages":[` + first + answer +
			`{"role":"user","content":[{"type":"tool_result","content":"ok"}]}]}`, ""},
		{"the same words again", "/v1/messages", `{` + tools + `"messages":[` + first + answer + first + `]}`, "go"},
		{"Codex's", "/v1/responses",
			`{"input":[{"tools":[{}]},{"role":"user","content":[{"type":"input_text","text":"c"}]}]}`, "c"},
		{"its result", "/v1/responses", `{` + tools + `"input":[{"type":"function_call_output","output":"ok"}]}`, ""},
		{"no JSON", "/v1/files", "--form", ""},
	} {
		if got, ok := prompts.Next(c.path, []byte(c.body)); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %q, %t", c.why, got, ok)
		}
	}
}
