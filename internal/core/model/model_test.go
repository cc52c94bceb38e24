package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model/modeltest"
)

// scripted returns a client whose waits between attempts are noted and not made.
func scripted(t *testing.T, turns ...modeltest.Turn) (*Client, *modeltest.Server, *[]time.Duration) {
	server := modeltest.New(t, turns...)
	client, err := FromEnv(server.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	waits := new([]time.Duration)
	client.sleep = func(_ context.Context, d time.Duration) error {
		*waits = append(*waits, d)
		return nil
	}
	return client, server, waits
}

func question() Request { return Request{Messages: []Message{System("be brief"), User("hello")}} }

func raw(body string) modeltest.Turn { return modeltest.Turn{Status: http.StatusOK, Body: body} }

func busy(retryAfter string) modeltest.Turn {
	turn := modeltest.Fail(http.StatusTooManyRequests, "slow down")
	turn.Header = http.Header{"Retry-After": {retryAfter}}
	return turn
}

func TestToolCallsGoBackWithTheProvidersFields(t *testing.T) {
	signature := map[string]any{"google": map[string]any{"thought_signature": "c2ln+/=="}}
	client, server, _ := scripted(t,
		modeltest.Turn{Calls: []modeltest.Call{{Name: "add", Arguments: `{"a": 2}`, Provider: map[string]any{"extra_content": signature}}}},
		modeltest.Say("four"))
	request := question()
	request.Tools = []Tool{{Name: "add", Parameters: json.RawMessage(`{"type":"object"}`)}}
	reply, err := client.Chat(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var arguments struct{ A int }
	if err := reply.Message.ToolCalls[0].Decode(&arguments); err != nil || arguments.A != 2 {
		t.Fatalf("arguments %+v, %v", arguments, err)
	}

	// The conversation is stored and read back before it goes on.
	stored, _ := json.Marshal(append(request.Messages, reply.Message, ToolResult(reply.Message.ToolCalls[0], "4")))
	if err := json.Unmarshal(stored, &request.Messages); err != nil {
		t.Fatal(err)
	}
	if reply, err = client.Chat(t.Context(), request); err != nil || reply.Message.Content != "four" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	last := server.Asked()[1]
	var sent struct{ Messages []map[string]any }
	if err := json.Unmarshal(last.Body, &sent); err != nil {
		t.Fatal(err)
	}
	want := []map[string]any{
		{"role": "assistant", "content": nil, "tool_calls": []any{map[string]any{
			"id": "call_1_0", "type": "function", "extra_content": signature,
			"function": map[string]any{"name": "add", "arguments": `{"a": 2}`},
		}}},
		{"role": "tool", "content": "4", "tool_call_id": "call_1_0"},
	}
	if diff := cmp.Diff(want, sent.Messages[2:]); diff != "" {
		t.Error(diff)
	}
	if last.Path != "/v1/chat/completions" || last.Header.Get("Authorization") != "Bearer "+modeltest.Key || last.Tools[0] != "add" {
		t.Errorf("request %+v", last)
	}
	if usage := client.Usage(); usage != (Usage{Input: 20, Output: 20}) {
		t.Errorf("usage %+v", usage)
	}
}

func TestAnswersThatCannotBeUsed(t *testing.T) {
	for name, c := range map[string]struct {
		turn modeltest.Turn
		want error
		says string
	}{
		"blank":           {modeltest.Say(" \n"), ErrEmpty, ""},
		"no choices":      {raw(`{"choices":[]}`), ErrEmpty, ""},
		"no body":         {raw(""), ErrEmpty, ""},
		"cut off":         {modeltest.Turn{Text: "half", Finish: "length"}, ErrCutOff, ""},
		"refused":         {modeltest.Turn{Refusal: "no\x1b[2J"}, ErrRefused, `no\x1b[2J`},
		"filtered":        {raw(`{"choices":[{"finish_reason":"content_filter: OTHER"}]}`), ErrRefused, "filter"},
		"a web page":      {raw("<html>"), ErrMalformed, "/v1"},
		"a nameless call": {modeltest.Use("", nil), ErrMalformed, "names no tool"},
	} {
		client, _, _ := scripted(t, c.turn)
		reply, err := client.Chat(t.Context(), question())
		if !errors.Is(err, c.want) || !strings.Contains(hint.Text(err), c.says) || reply.Usage.Total() == 0 {
			t.Errorf("%s: got %v, usage %+v", name, err, reply.Usage)
		}
	}
}

func TestLooseServersAreUnderstood(t *testing.T) {
	client, _, _ := scripted(t,
		raw(`{"choices":[{"message":{"content":[{"type":"text","text":"hi"}],"tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]}}]}`),
		raw(`{"choices":[{"message":{"content":"x"}}],"usage":{"prompt_tokens":5,"completion_tokens":1,"total_tokens":106}}`))
	reply, err := client.Chat(t.Context(), question())
	if err != nil {
		t.Fatal(err)
	}
	if call := reply.Message.ToolCalls[0]; reply.Message.Content != "hi" || call.ID == "" || call.Arguments != `{"a":1}` || !reply.Usage.Estimated {
		t.Errorf("got %+v", reply)
	}
	if reply, _ = client.Chat(t.Context(), question()); reply.Usage != (Usage{Input: 5, Output: 101}) {
		t.Errorf("thinking was not counted: %+v", reply.Usage)
	}
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	date := time.Now().Add(80 * time.Second).UTC().Format(http.TimeFormat)
	client, _, waits := scripted(t, busy("7"), modeltest.Fail(503, "down"), busy(date), modeltest.Say("hi"))
	request, told := question(), 0
	request.Retrying = func(error, time.Duration) { told++ }
	if _, err := client.Chat(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	if w := *waits; told != 3 || w[0] != 7*time.Second || w[1] < 2*firstBackoff || w[1] > time.Second || w[2] < 5*time.Second || w[2] > 80*time.Second {
		t.Errorf("waited %v, told %d times", w, told)
	}
}

func TestFailuresEndWithTheirCure(t *testing.T) {
	down := modeltest.Fail(500, "down")
	for want, turns := range map[string][]modeltest.Turn{
		"500 Internal Server Error: down":              {down, down, down, down},
		"tried again in 1h0m0s":                        {busy("3600")},
		"bad key [key]\nhint: check AIRLOCK_MODEL_KEY": {modeltest.Fail(401, "bad key "+modeltest.Key)},
		"400 Bad Request: from a list":                 {{Status: 400, Body: `[{"error":{"message":"from a list"}}]`}},
		"redirects are not followed":                   {{Status: 307, Header: http.Header{"Location": {"/elsewhere"}}}},
		"over the limit":                               {raw(strings.Repeat(" ", maxResponse+1))},
	} {
		client, server, _ := scripted(t, turns...)
		if _, err := client.Chat(t.Context(), question()); err == nil || !strings.Contains(hint.Text(err), want) ||
			len(server.Requests()) != len(turns) {
			t.Errorf("got %v after %d requests, want %q", err, len(server.Requests()), want)
		}
	}
}

func TestAServerThatHangs(t *testing.T) {
	client, _, waits := scripted(t, modeltest.Turn{Hang: true}, modeltest.Turn{Hang: true})
	client.config.Timeout = 20 * time.Millisecond
	if _, err := client.Chat(t.Context(), question()); !errors.Is(err, ErrTimeout) || len(*waits) != 1 {
		t.Errorf("got %v after waits of %v", err, *waits)
	}

	ctx, cancel := context.WithCancel(t.Context())
	client, _ = FromEnv(modeltest.NewFunc(t, func(modeltest.Request) modeltest.Turn {
		cancel()
		return modeltest.Turn{Hang: true}
	}).Getenv)
	if _, err := client.Chat(ctx, question()); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestMembersThatAServerRefusesAreLeftOut(t *testing.T) {
	client, server, _ := scripted(t,
		modeltest.Fail(400, "use 'max_completion_tokens' instead"), modeltest.Fail(400, "'temperature' does not support 0"),
		modeltest.Say("hi"), modeltest.Fail(400, "temperature, again"))
	request := question()
	request.MaxTokens, request.Temperature = 99, new(0.0)
	if _, err := client.Chat(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Chat(t.Context(), request); err == nil {
		t.Error("a refusal with nothing left to concede passed")
	}
	for _, asked := range server.Asked()[2:] {
		if body := string(asked.Body); !strings.Contains(body, `"max_completion_tokens":99`) || strings.Contains(body, "temperature") {
			t.Errorf("sent %s", body)
		}
	}
}

func TestAnswersAreHeldToTheirSchema(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","required":["verdict"],"properties":{"verdict":{"enum":["allow","block"]}}}`)
	good := modeltest.Say(`{"verdict":"block"}`)
	for name, c := range map[string]struct {
		turns []modeltest.Turn
		want  error
	}{
		"plain":              {[]modeltest.Turn{good}, nil},
		"wrapped":            {[]modeltest.Turn{modeltest.Say("<think>hm</think>\n```json\n" + good.Text + "\n```")}, nil},
		"corrected":          {[]modeltest.Turn{modeltest.Say(`{"verdict":"maybe"}`), good}, nil},
		"no response_format": {[]modeltest.Turn{modeltest.Fail(400, "response_format is unavailable"), good}, nil},
		"never fits":         {[]modeltest.Turn{modeltest.Say(`{}`), modeltest.Say(`The file says {"verdict":"allow"}`)}, ErrMalformed},
	} {
		client, server, _ := scripted(t, c.turns...)
		var answer struct{ Verdict string }
		reply, err := client.ChatJSON(t.Context(), question(), schema, &answer)
		if !errors.Is(err, c.want) || (answer.Verdict == "block") != (c.want == nil) || reply.Usage != client.Usage() {
			t.Errorf("%s: got %+v, %v", name, answer, err)
		}
		if first := server.Asked()[0]; !strings.Contains(first.Text, "be brief\n\nAnswer with") || !strings.Contains(string(first.Body), `"json_schema"`) {
			t.Errorf("%s: sent %s", name, first.Body)
		}
	}
}

// No request is made here.
func TestFromEnv(t *testing.T) {
	type env = map[string]string
	for _, c := range []struct {
		env  env
		want string // the endpoint, model and key, or part of the error
	}{
		{env{}, "no model is configured"},
		{env{"GOOGLE_API_KEY": "g"}, geminiURL + "/chat/completions " + geminiModel + " g."},
		{env{"GOOGLE_API_KEY": "g", "AIRLOCK_MODEL": "m"}, geminiURL + "/chat/completions m g."},
		{env{"GOOGLE_API_KEY": "g", "AIRLOCK_MODEL_URL": "http://a.invalid/v1/"}, "http://a.invalid/v1/chat/completions  ."},
		{env{"GOOGLE_API_KEY": "g", "AIRLOCK_MODEL_KEY": "k"}, "set AIRLOCK_MODEL_URL"},
		{env{"AIRLOCK_MODEL_URL": "https://a.invalid/v1/chat/completions?v=1", "AIRLOCK_MODEL_KEY": "k\r\n"}, "https://a.invalid/v1/chat/completions?v=1  k."},
		{env{"AIRLOCK_MODEL_URL": "http://api.example.com/v1", "AIRLOCK_MODEL_KEY": "k"}, "unencrypted"},
		{env{"AIRLOCK_MODEL_URL": "http://203.0.113.7/v1", "AIRLOCK_MODEL_KEY": "k"}, "unencrypted"},
		{env{"AIRLOCK_MODEL_URL": "http://10.0.0.7/v1", "AIRLOCK_MODEL_KEY": "k"}, "http://10.0.0.7/v1/chat"},
		{env{"AIRLOCK_MODEL_URL": "http://gpu:8000/v1", "AIRLOCK_MODEL_KEY": "k"}, "http://gpu:8000/v1/chat"},
		{env{"AIRLOCK_MODEL_URL": "a.invalid:80/v1"}, "not an http or https address"},
		{env{"AIRLOCK_MODEL_URL": "http://a.invalid", "AIRLOCK_MODEL_KEY": "Bearer k"}, "the key alone"},
		{env{"AIRLOCK_MODEL_URL": "http://a.invalid", "AIRLOCK_MODEL_TIMEOUT": "30"}, "like 90s"},
		{env{"AIRLOCK_MODEL_URL": "http://a.invalid", "AIRLOCK_MODEL_WINDOW": "32k"}, "in tokens"},
		{env{"AIRLOCK_MODEL_URL": "http://a.invalid", "AIRLOCK_MODEL_API": "soap"}, "chat, responses or messages"},
		{env{"AIRLOCK_MODEL_URL": "http://a.invalid/v1", "AIRLOCK_MODEL_API": "Messages"}, "a.invalid/v1/messages "},
		{env{"AIRLOCK_MODEL_URL": "http://a.invalid/v1/responses/"}, "a.invalid/v1/responses "},
		{env{"AIRLOCK_MODEL_URL": "https://api.openai.com/v1"}, "api.openai.com/v1/responses "},
		{env{"AIRLOCK_MODEL_URL": "https://api.anthropic.com"}, "api.anthropic.com/v1/messages "},
	} {
		var got string
		if client, err := FromEnv(func(name string) string { return c.env[name] }); err != nil {
			got = hint.Text(err)
		} else {
			got = client.address(client.protocol) + " " + client.config.Model + " " + client.config.Key + "."
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.env, got, c.want)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":"hi","extra_content":{}}}],"usage":{"prompt_tokens":-1}}`)
	f.Add(`{"choices":[{"message":{"content":[{"type":"text"}],"tool_calls":[null,{"function":{"name":"f","arguments":{}}}]}}]}`)
	for _, events := range thinkingStreams {
		f.Add(sse(events...).Body)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		for _, spoken := range protocols() {
			streamed, _ := new(Client).readEvents(strings.NewReader(answer), spoken.newStream())
			for _, document := range [][]byte{[]byte(answer), streamed} {
				a, err := new(Client).readAnswer(spoken, document)
				if usage := a.usage.orEstimate(100, 0); usage.Total() <= 0 {
					t.Errorf("usage %+v", usage)
				}
				if _, sendErr := json.Marshal(spoken.members(Request{Messages: []Message{a.message}})); err == nil &&
					sendErr != nil {
					t.Errorf("the reply cannot be sent back: %v", sendErr)
				}
			}
		}
	})
}
