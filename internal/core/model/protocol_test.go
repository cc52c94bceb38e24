package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/internal/core/model/modeltest"
)

func sse(events ...string) modeltest.Turn {
	turn := raw(": keep alive\r\n\r\ndata: " + strings.Join(events, "\n\nevent: next\ndata: ") + "\n\n")
	turn.Header = http.Header{"Content-Type": {"text/event-stream; charset=utf-8"}}
	return turn
}

// In each, a model thinks, says "Adding." and calls add twice, for 30 tokens in and 7 out.
var thinkingStreams = map[string][]string{
	"chat": {
		`{"choices":[{"delta":{"role":"assistant","content":"Add","reasoning_details":[{"type":"t","index":0,"text":"h"}]}}]}`,
		`{"choices":[{"delta":{"content":"ing.","reasoning_details":[{"type":"t","index":0,"text":"m","signature":"sig"}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"add","arguments":""}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"n\""}}]}}]}`,
		`{"choices":[{"delta":{"content":null,"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"add","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":30,"completion_tokens":7}}`,
		`[DONE]`,
	},
	"responses": {
		`{"type":"response.created","response":{"error":null}}`,
		`{"type":"response.output_text.delta","delta":"Add"}`,
		`{"type":"response.completed","response":{"status":"completed","error":null,"output":[` +
			`{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"sig"},` +
			`{"type":"message","id":"m","role":"assistant","content":[{"type":"output_text","text":"Adding."}]},` +
			`{"type":"function_call","call_id":"a","name":"add","arguments":"{\"n\":1}"},` +
			`{"type":"function_call","call_id":"b","name":"add","arguments":"{}"}],"usage":{"input_tokens":30,"output_tokens":7}}}`,
	},
	"messages": {
		`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":25,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"hm"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}`,
		`{"type":"ping"}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Adding."}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"add","input":{}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"n\""}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"b","name":"add","input":{}}}`,
		`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":""}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":7}}`,
		`{"type":"message_stop"}`,
	},
}

func speaking(t *testing.T, api string, turns ...modeltest.Turn) (*Client, *modeltest.Server, *[]time.Duration) {
	client, server, waits := scripted(t, turns...)
	client.config.API = api
	_, client.protocol, _ = client.config.endpoint()
	return client, server, waits
}

func withTool() Request {
	request := question()
	request.Tools = []Tool{{Name: "add"}}
	return request
}

func TestEachProtocolStreamsAndHandsThinkingBack(t *testing.T) {
	for api, sentBack := range map[string][]string{
		"chat": {`"reasoning_details":[{"index":0,"signature":"sig","text":"hm","type":"t"}]`, `"include_usage":true`},
		"responses": {`{"encrypted_content":"sig","id":"rs","summary":[],"type":"reasoning"}`, `"store":false`,
			`{"call_id":"b","output":"2","type":"function_call_output"}`, `"strict":false`},
		"messages": {`{"signature":"sig","thinking":"hm","type":"thinking"}`, `"system":"be brief"`,
			`"max_tokens":32000`,
			`{"id":"a","input":{"n":1},"name":"add","type":"tool_use"}`, `"type":"tool_result"},{"content":"2"`},
	} {
		client, server, _ := speaking(t, api, sse(thinkingStreams[api]...), modeltest.Say("three"))
		request := withTool()
		reply, err := client.Chat(t.Context(), request)
		got := fmt.Sprint(reply.Message.Content, reply.Usage)
		request.Messages = append(request.Messages, reply.Message)
		for i, call := range reply.Message.ToolCalls {
			got += " " + call.ID + call.Name + call.Arguments
			request.Messages = append(request.Messages, ToolResult(call, fmt.Sprint(i+1)))
		}
		if want := `Adding.{30 7 false} aadd{"n":1} badd{}`; err != nil || got != want {
			t.Fatalf("%s: got %s, %v", api, got, err)
		}
		if reply, err = client.Chat(t.Context(), request); err != nil || reply.Message.Content != "three" {
			t.Fatalf("%s: got %+v, %v", api, reply, err)
		}
		last := server.Asked()[1]
		for _, part := range append(sentBack, `"stream":true`) {
			if !strings.Contains(string(last.Body), part) {
				t.Errorf("%s: %s is missing from %s", api, part, last.Body)
			}
		}
		if key := last.Header.Get("X-Api-Key"); (key == modeltest.Key) != (api == "messages") {
			t.Errorf("%s: the headers are %v", api, last.Header)
		}
	}
}

func TestAStreamThatBreaksOffIsAskedForAgain(t *testing.T) {
	for api, events := range thinkingStreams {
		client, _, waits := speaking(t, api, sse(events[:2]...), modeltest.Say("whole"))
		if reply, err := client.Chat(t.Context(), withTool()); err != nil || reply.Message.Content != "whole" ||
			len(*waits) != 1 {
			t.Errorf("%s: got %+v, %v", api, reply, err)
		}
	}
}

func TestAModelThatTakesToolsOnlyAsResponses(t *testing.T) {
	refusal := modeltest.Fail(400, "Function tools are not supported for m in /v1/chat/completions. Use /v1/responses.")
	client, server, _ := scripted(t, refusal, modeltest.Use("add", nil), modeltest.Say("hi"))
	for range 2 {
		if _, err := client.Chat(t.Context(), withTool()); err != nil {
			t.Fatal(err)
		}
	}
	if asked := server.Asked(); asked[1].Path != "/v1/responses" || asked[2].Path != "/v1/responses" {
		t.Errorf("asked %+v", asked)
	}
}

func TestErrorsInABodyAreTheServers(t *testing.T) {
	const quota = `[{"error":{"code":429,"message":"quota","details":[{"@type":"x"},` +
		`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"41.5s"}]}}]`
	for name, c := range map[string]struct {
		api    string
		turn   modeltest.Turn
		status int           // of an error that ends the request
		wait   time.Duration // else the least wait before it is made again
	}{
		"Gemini's wait": {"chat", modeltest.Turn{Status: 429, Body: quota}, 0, 41500 * time.Millisecond},
		"under 200":     {"chat", raw(`{"error":{"code":502,"message":"upstream died"}}`), 0, firstBackoff},
		"out of credit": {"chat", raw(`{"error":{"code":402,"message":"pay"}}`), 402, 0},
		"in a choice": {"chat", raw(`{"choices":[{"message":{"content":"half"},"error":{"code":429}}]}`), 0,
			firstBackoff},
		"in a stream": {"chat", sse(thinkingStreams["chat"][0], `{"choices":[{"finish_reason":"error"}]}`), 0,
			firstBackoff},
		"overloaded": {"messages", sse(`{"type":"error","error":{"type":"overloaded_error"}}`), 0, firstBackoff},
		"failed":     {"responses", sse(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt"}}}`), 400, 0},
		"an error event": {"responses", sse(`{"type":"error","code":"rate_limit_exceeded","message":"slow"}`), 0,
			firstBackoff},
	} {
		client, _, waits := speaking(t, c.api, c.turn, modeltest.Say("the \"error\" is gone"))
		_, err := client.Chat(t.Context(), withTool())
		if status, _ := errors.AsType[*StatusError](err); c.status != 0 &&
			(status == nil || status.Status != c.status) ||
			c.status == 0 && (err != nil || len(*waits) != 1 || (*waits)[0] < c.wait) {
			t.Errorf("%s: got %v after waits of %v", name, err, *waits)
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A slowBody gives one event after each pause.
type slowBody struct {
	request *http.Request
	pause   time.Duration
	events  []string
}

func (b *slowBody) Read(p []byte) (int, error) {
	if err := sleep(b.request.Context(), b.pause); err != nil {
		return 0, err
	}
	event := b.events[0]
	b.events = b.events[1:]
	return copy(p, "data: "+event+"\n\n"), nil
}

func (*slowBody) Close() error { return nil }

func TestOnlySilenceTimesOut(t *testing.T) {
	for pause, want := range map[time.Duration]error{4 * time.Minute: nil, 6 * time.Minute: ErrTimeout} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := New(Config{URL: "http://model.invalid/v1"})
			client.http.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: 200, Header: sse().Header,
					Body: &slowBody{r, pause, thinkingStreams["chat"]}}, nil
			})
			if _, err := client.Chat(t.Context(), question()); !errors.Is(err, want) {
				t.Errorf("pauses of %v give %v", pause, err)
			}
		})
	}
}

func TestEveryServersOverflowIsKnown(t *testing.T) {
	for body, window := range map[string]int{
		`{"error":{"code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}}`: 0,
		`{"error":{"message":"This model's maximum context length is 8192 tokens. However, you requested 9000"}}`:       8192,
		`{"error":{"type":"invalid_request_error","message":"prompt is too long: 210000 tokens > 200000 maximum"}}`:     200000,
		`{"error":{"type":"exceed_context_size_error","message":"too much","n_ctx":4096}}`:                              4096,
		`[{"error":{"message":"The input token count exceeds the maximum number of tokens allowed (131072)."}}]`:        131072,
	} {
		client, _, _ := scripted(t, modeltest.Turn{Status: 400, Body: body})
		if _, err := client.Chat(t.Context(), question()); !errors.Is(err, ErrOverflow) ||
			client.window.tokens != window {
			t.Errorf("%s gives %v and a window of %d", body, err, client.window.tokens)
		}
	}
}

func TestAPromptThatIsCutWithoutAWordIsNoAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		fingerprint, prompt string
		read, window        int
	}{
		"Ollama drops old messages":    {"fp_ollama", strings.Repeat("x", 13000), 300, 4096},
		"Ollama halves dense text":     {"fp_ollama", strings.Repeat("語", 3000), 2050, 4096},
		"another reads too few tokens": {"", strings.Repeat("word ", 5000), 2048, 2048},
		"Ollama reads what fits":       {"fp_ollama", strings.Repeat("word ", 1000), 1020, 0},
		"a server that does not count": {"", strings.Repeat("word ", 5000), 10, 0},
		"long words make few tokens":   {"", strings.Repeat(strings.Repeat("-", 80)+"a", 600), 1200, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/ps" {
				fmt.Fprint(w, `{"models":[{"name":"other","context_length":512},{"name":"m:latest","context_length":4096}]}`)
				return
			}
			_ = json.NewEncoder(w).Encode(completion{
				Choices:     []choice{{Message: toJSON(User("fine"))}},
				Fingerprint: c.fingerprint, Usage: &chatUsage{Prompt: int32(c.read)},
			})
		}))
		client, _ := New(Config{URL: server.URL + "/v1", Model: "m"})
		_, err := client.Chat(t.Context(), Request{Messages: []Message{User(c.prompt)}})
		if errors.Is(err, ErrOverflow) != (c.window > 0) || c.window > 0 && client.window.tokens != c.window {
			t.Errorf("%s: got %v and %+v", name, err, client.window)
		}
		server.Close()
	}
}
