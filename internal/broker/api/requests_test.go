package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/broker"
)

const questions = `
[channel.ask]
from = ["reader", "clerk"]
to = ["payer", "bridge"]
schema = "note.proto"
reply = "answer.schema.json"
ack_wait = "1h"
`

const answerSchema = "\ufeff" +
	`{"type":"object","properties":{"approved":{"type":"boolean"},"userName":{"enum":["a"]}}}`

func startWithReplies(t *testing.T, more string) *fixture {
	f := prepare(t)
	f.write("answer.schema.json", answerSchema)
	f.configure(questions + more)
	f.start()
	return f
}

func (f *fixture) post(agent, path, body string, answer any) error {
	return f.as(agent).Do(f.t.Context(), "POST", "/v1/channels/"+path, nil, []byte(body), answer)
}

func TestAReplyGoesToItsCallerAlone(t *testing.T) {
	t.Parallel()
	f := startWithReplies(t, `labels = ["asked"]`+
		"\n[[channel.ask.reply_rule]]\nid = 'named'\nexpression = 'has(this.userName)'\n"+notes)
	var answer broker.Delivery
	answered := make(chan error)
	go func() { answered <- f.post("reader", "ask/requests?wait=50s", `{"n":1}`, &answer) }()
	id := f.next("payer", "ask").ID
	reply := "ask/messages/" + id + "/reply"

	f.refused(f.post("clerk", reply, `{"userName":"a"}`, nil), 403, "receiver")
	f.refused(f.post("payer", reply, `{"approved":1}`, nil), 422, "type")
	f.refused(f.post("payer", reply, `{}`, nil), 422, "named")
	f.refused(f.post("payer", "ask/messages/none/reply", `{"userName":"a"}`, nil), 404, "message")
	f.ok(f.post("payer", reply, `{"approved": false, "userName": "a"}`, nil))
	f.ok(<-answered)
	if answer.ID != id || answer.From != "payer" || string(answer.Body) != `{"approved":false,"userName":"a"}` {
		t.Errorf("got %+v", answer)
	}
	if access, err := f.as("reader").Access(t.Context()); err != nil || !slices.Equal(access.Labels, []string{"asked"}) {
		t.Errorf("the reply did not carry its sender's labels: %+v, %v", access.Labels, err)
	}
	f.refused(f.post("bridge", reply, `{"userName":"a"}`, nil), 409, "reply")
	f.refused(f.do("clerk", "GET", "/v1/channels/ask/requests/"+id, nil), 404, "message")
	f.refused(f.post("reader", "notes/requests", `{}`, nil), 404, "reply")
	if got := f.metrics(); !strings.Contains(got, `backlog{channel="ask"} 0`) || !strings.Contains(got, `"notes"} 0`) {
		t.Errorf("a message still waits:\n%s", got)
	}
}

func TestALateReplyIsKept(t *testing.T) {
	t.Parallel()
	f := startWithReplies(t, "")
	late, ok := errors.AsType[*broker.Refusal](f.post("reader", "ask/requests?wait=1ms", `{}`, nil))
	if !ok || late.Status != 504 || late.ID == "" {
		t.Fatalf("got %+v", late)
	}
	f.restart()
	f.ok(f.post("payer", "ask/messages/"+f.next("payer", "ask").ID+"/reply", `{"approved":true}`, nil))
	f.restart()
	var answer broker.Delivery
	f.ok(f.do("reader", "GET", "/v1/channels/ask/requests/"+late.ID, &answer))
	if string(answer.Body) != `{"approved":true}` {
		t.Errorf("got %s", answer.Body)
	}
}

func TestNackAndExtend(t *testing.T) {
	t.Parallel()
	f := startWithReplies(t, "")
	message := "ask/messages/" + f.send("reader", "ask", `{}`).ID
	f.refused(f.post("payer", message+"/nack", "", nil), 409, "lease")
	f.next("payer", "ask")
	f.refused(f.post("bridge", message+"/nack", "", nil), 409, "lease")
	f.refused(f.post("payer", message+"/extend?by=13h", "", nil), 400, "request")
	f.ok(f.post("payer", message+"/nack", "", nil))
	if got := f.poll("bridge", "ask"); len(got) != 1 || got[0].Attempt != 2 {
		t.Fatalf("after a nack: %+v", got)
	}
	f.refused(f.post("payer", message+"/extend", "", nil), 409, "lease")

	f.ok(f.post("bridge", message+"/extend?by=1ns", "", nil)) // which has run out at once
	f.ok(f.post("bridge", message+"/extend", "", nil))
	if got := f.poll("payer", "ask"); len(got) > 0 {
		t.Fatalf("an extended lease was handed on: %+v", got)
	}
	f.ok(f.post("bridge", message+"/extend?by=1ns", "", nil))
	f.next("payer", "ask")
	f.ok(f.post("payer", message+"/nack?delay=1h", "", nil))
	if got := f.poll("payer", "ask"); len(got) > 0 {
		t.Errorf("it came before its delay: %+v", got)
	}
}

func TestTraceparent(t *testing.T) {
	t.Parallel()
	f := startWithReplies(t, "traceparent = true\n"+notes)
	valid := "00-" + strings.Repeat("a1", 16) + "-" + strings.Repeat("b2", 8) + "-01"
	for _, c := range []struct{ channel, sent, want string }{
		{"ask", valid, valid}, {"notes", valid, ""}, {"ask", valid + "-obey me", ""},
		{"ask", strings.ReplaceAll(valid, "b2", "00"), ""},
	} {
		header := http.Header{traceHeader: {c.sent}}
		f.ok(f.as("reader").Do(t.Context(), "POST", channelPath(c.channel, "messages"), header, []byte(`{}`), nil))
		if got := f.next("payer", c.channel).Trace; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestOnlyAChannelWithoutFreeTextClearsALabel(t *testing.T) {
	t.Parallel()
	const verdicts = "\n[channel.verdicts]\nfrom = ['payer']\nto = ['boss']\nclear_labels = ['untrusted']\nschema = "
	f := startWithReplies(t, "labels = ['untrusted', 'secret']\nreply_clear_labels = ['secret']"+
		verdicts+"'answer.schema.json'")
	id := f.send("reader", "ask", `{}`).ID
	f.next("payer", "ask")
	f.send("payer", "verdicts", `{"approved":true}`)
	if got := f.next("boss", "verdicts").Labels; !slices.Equal(got, []string{"secret"}) {
		t.Errorf("the message has %v", got)
	}
	if !strings.Contains(f.receipts(), `"cleared":["untrusted"]`) {
		t.Error("no receipt tells of it")
	}
	var answer broker.Delivery
	f.ok(f.post("payer", "ask/messages/"+id+"/reply", `{}`, nil))
	f.ok(f.do("reader", "GET", "/v1/channels/ask/requests/"+id, &answer))
	if !slices.Equal(answer.Labels, []string{"untrusted"}) {
		t.Errorf("the reply has %v", answer.Labels)
	}
	f.configure(questions + verdicts + "'note.proto'")
	if err := f.broker.Reload(t.Context()); err == nil || !strings.Contains(err.Error(), "free text") {
		t.Errorf("got %v", err)
	}
}

func TestRepliesThroughMCP(t *testing.T) {
	t.Parallel()
	f := startWithReplies(t, "")
	reader, payer := f.connect("reader", "/mcp"), f.connect("payer", "/mcp")
	answered := make(chan string)
	go func() { answered <- f.callTool(reader, "request_ask", `{"n":1}`) }()
	id := `"id":"` + f.next("payer", "ask").ID + `"`
	for _, call := range [][2]string{
		{"extend_ask", `{` + id + `,"seconds":60}`}, {"nack_ask", `{` + id + `}`},
		{"reply_ask", `{` + id + `,"body":{"approved":false}}`},
	} {
		if got := f.callTool(payer, call[0], call[1]); strings.HasPrefix(got, "error") {
			t.Errorf("%s: %s", call[0], got)
		}
	}
	for _, got := range []string{<-answered, f.callTool(reader, "await_ask", `{`+id+`}`)} {
		if !strings.Contains(got, `"body":{"approved":false}`) {
			t.Errorf("got %s", got)
		}
	}
}
