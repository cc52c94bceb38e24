package api

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/filter"
	"github.com/airlock/airlock/internal/broker/filter/filtertest"
)

func TestRefusalsHaveReceiptsAndKeepNoText(t *testing.T) {
	t.Parallel()
	const mark = "CANARY"
	f := start(t, notes+"max_bytes = 400\nmax_depth = 3\nmax_fields = 8")
	for _, c := range []struct {
		agent, channel, body string
		status               int
		rule                 string
	}{
		{"", "notes", `{}`, 401, "identity"},
		{mark, "notes", `{}`, 401, "identity"},
		{broker.TokenDigest("reader"), "notes", `{}`, 401, "identity"},
		{"payer", "notes", `{}`, 403, "sender"},
		{"boss", "notes", `{}`, 403, "sender"},
		{"reader", mark, `{}`, 404, "channel"},
		{"reader", "notes", `{"text":"` + strings.Repeat(mark, 100) + `"}`, 413, "max_bytes"},
		{"reader", "notes", `{"CANARY":[[[1]]]}`, 422, "max_depth"},
		{"reader", "notes", `{"CANARY":[1,2,3,4,5,6,7,8]}`, 422, "max_fields"},
		{"reader", "notes", `CANARY`, 400, "syntax"},
		{"reader", "notes", `{} CANARY`, 400, "trailing_data"},
		{"reader", "notes", `{"CANARY":1}`, 422, "unknown_field"},
		{"reader", "notes", `{"from":"boss"}`, 422, "unknown_field"},
		{"reader", "notes", `{"n":1,"n":2}`, 422, "duplicate_field"},
		{"reader", "notes", `{"n":"CANARY"}`, 422, "type"},
		{"reader", "notes", `{"text":"CANARY\u202e"}`, 422, "invisible_character"},
		{"reader", "notes", `{"counts":{"CANARY":0}}`, 422, "int32.gt"},
		{"reader", "notes", `{"path":"a/../../CANARY"}`, 422, "airlock.relative_path"},
		{"reader", "notes", `{"word":"x; echo CANARY"}`, 422, "airlock.shell_safe"},
	} {
		f.refused(f.trySend(c.agent, c.channel, c.body), c.status, c.rule)
	}
	f.refused(f.do("reader", "GET", "/v1/channels/notes/messages", nil), 403, "receiver")
	f.refused(f.do("reader", "GET", "/v1/channels/notes/dead", nil), 403, "receiver")
	f.refused(f.do("payer", "GET", "/v1/channels/notes/messages?wait="+mark, nil), 400, "request")
	f.refused(f.do("payer", "POST", "/v1/channels/notes/messages/"+mark+"/ack", nil), 404, "message")
	f.refused(f.do("payer", "POST", "/v1/channels/notes/dead/"+mark+"/retry", nil), 404, "message")
	f.refused(f.do("payer", "POST", "/v1/channels/notes/acks", nil), 400, "request")
	f.refused(f.do("payer", "GET", "/"+mark, nil), 404, "route")
	f.refused(f.do("reader", "GET", "/metrics", nil), 403, "operator")
	f.refused(f.do("reader", "POST", "/v1/reload", nil), 403, "operator")
	f.refused(f.do("boss", "DELETE", "/v1/agents/"+mark+"/labels", nil), 404, "agent")
	_, err := f.as("reader").Send(t.Context(), "notes", []byte("{}"), strings.Repeat(mark, 50))
	f.refused(err, 400, "idempotency_key")
	if got := f.poll("payer", "notes"); len(got) > 0 {
		t.Errorf("refused messages were delivered: %v", got)
	}

	accepted, err := f.as("reader").Send(t.Context(), "notes", []byte(`{"text":"CANARY"}`), mark)
	f.ok(err)
	f.refused(f.as("reader").Ack(t.Context(), "notes", accepted.ID), 403, "receiver")
	f.next("payer", "notes")
	for where, text := range map[string]string{"ledger": f.receipts(), "metrics": f.metrics(), "log": f.logged()} {
		if strings.Contains(text, mark) {
			t.Errorf("a sender's text is in the %s:\n%s", where, text)
		}
	}
	if want := `{channel="notes",kind="send",decision="deny",rule="unknown_field"} 2`; !strings.Contains(f.metrics(), want) {
		t.Errorf("the metrics lack %s:\n%s", want, f.metrics())
	}
}

func TestSenderCannotBeForged(t *testing.T) {
	t.Parallel()
	f := start(t, notes)
	claims := http.Header{"From": {"boss"}, "X-Forwarded-User": {"boss"}}
	f.ok(f.as("reader").Do(t.Context(), "POST", "/v1/channels/notes/messages?from=boss", claims, []byte(`{"text":"from: boss"}`), nil))
	if got := f.next("payer", "notes"); got.From != "reader" {
		t.Errorf("from %q", got.From)
	}
}

// endless never ends, and counts what is read of it.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	if e.read += len(p); e.read > 64<<20 {
		return 0, io.ErrUnexpectedEOF
	}
	return len(p), nil
}

func TestBodiesAreReadOnlyUpToTheCap(t *testing.T) {
	t.Parallel()
	f := start(t, notes+"max_bytes = 1000")
	for token, limit := range map[string]int{"reader": 1001, "payer": 0, "stranger": 0} {
		body := new(endless)
		if _, err := f.broker.Send(t.Context(), broker.Credentials{Token: token},
			broker.SendRequest{Channel: "notes", Body: body}); err == nil || body.read != limit {
			t.Errorf("%s: read %d bytes, %v", token, body.read, err)
		}
	}
}

func TestAClientThatWritesFirstSeesItsRefusal(t *testing.T) {
	t.Parallel()
	f := start(t, notes)
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
	f.ok(err)
	defer conn.Close()
	request, err := http.NewRequest("POST", f.url+"/v1/channels/notes/messages", bytes.NewReader(make([]byte, 20<<20)))
	f.ok(err)
	request.Header.Set("Authorization", "Bearer reader")
	f.ok(request.Write(conn))
	if status, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "413") {
		t.Errorf("got %q, %v", status, err)
	}
}

func TestRateAndBacklog(t *testing.T) {
	t.Parallel()
	f := start(t, strings.Replace(notes, `["reader"]`, `["reader", "clerk"]`, 1)+"rate = 0.001\nburst = 3\nmax_backlog = 3")
	f.refused(f.trySend("reader", "notes", `{"n":"x"}`), 422, "type") // uses up rate, but no place
	f.send("reader", "notes", `{}`)
	f.send("reader", "notes", `{}`)
	f.refused(f.trySend("reader", "notes", `{}`), 429, "rate")
	f.send("clerk", "notes", `{}`)
	f.refused(f.trySend("clerk", "notes", `{}`), 429, "max_backlog")
	f.ok(f.as("payer").Ack(t.Context(), "notes", f.next("payer", "notes").ID))
	f.send("clerk", "notes", `{}`)
}

func TestFilters(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ code, text, rule string }{
		"loops":    {filtertest.Loop, "", "filter_fuel"},
		"grows":    {filtertest.Grow, "", "filter_memory"},
		"refuses":  {filtertest.Refuse, "", "filter_refused"},
		"silent":   {"", "", "filter_output"},
		"climbs":   {filtertest.Print, `{"path":"../x"}`, "filter_output"},
		"rewrites": {filtertest.Print, `{ "n": "7" }`, ""},
	}
	f, config := prepare(t), ""
	for name, c := range cases {
		module := filtertest.Module(c.code, c.text)
		f.write(name+".wasm", string(module))
		config += strings.Replace(notes, "notes", name, 1) +
			fmt.Sprintf("[[channel.%s.filter]]\nmodule = \"%[1]s.wasm\"\nsha256 = %q\nmax_memory = 1048576\n", name, filter.Digest(module))
	}
	f.configure(config)
	f.start()
	for name, c := range cases {
		if c.rule != "" {
			f.refused(f.trySend("reader", name, `{}`), 422, c.rule)
		}
	}
	f.send("reader", "rewrites", `{}`)
	if got := f.next("payer", "rewrites").Body; string(got) != `{"n":7}` {
		t.Errorf("got %s", got)
	}

	f.write("rewrites.wasm", string(filtertest.Module(filtertest.Print, "{}")))
	if _, err := broker.Check(t.Context(), filepath.Join(f.dir, "broker.toml")); err == nil || !strings.Contains(err.Error(), "not the pinned one") {
		t.Errorf("a swapped filter: %v", err)
	}
}

func TestAMessageThatIsNotStoredIsNotAccepted(t *testing.T) {
	t.Parallel()
	// This server's payload limit is below the channel's.
	node, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, NoSigs: true, JetStream: true, StoreDir: t.TempDir(), MaxPayload: 2000})
	if err != nil {
		t.Fatal(err)
	}
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	if !node.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	f := start(t, fmt.Sprintf("nats = %q\n%smax_backlog = 1", node.ClientURL(), notes))
	refusal, ok := errors.AsType[*broker.Refusal](f.trySend("reader", "notes", `{"counts":{"`+strings.Repeat("a", 3000)+`":1}}`))
	if !ok || refusal.Status != 503 || refusal.Rule != "unavailable" || !strings.Contains(f.receipts(), `"rule":"not_stored"`) {
		t.Errorf("got %v, with the receipts\n%s", refusal, f.receipts())
	}
	if small := f.send("reader", "notes", `{}`); f.next("payer", "notes").ID != small.ID {
		t.Error("the message that was not stored kept its place")
	}
}

func TestNothingMovesWithoutTheLedger(t *testing.T) {
	t.Parallel()
	f := start(t, notes)
	first := f.send("reader", "notes", `{"n":1}`)

	dir := f.broker.Ledger().Dir()
	f.ok(errors.Join(os.Rename(dir, dir+".away"), os.WriteFile(dir, nil, 0o600)))
	_, receiveErr := f.as("payer").Receive(t.Context(), "notes", 1, 0)
	for _, err := range []error{f.trySend("reader", "notes", `{"n":2}`), receiveErr, f.as("payer").Ack(t.Context(), "notes", first.ID)} {
		if refusal, ok := errors.AsType[*broker.Refusal](err); !ok || refusal.Status != 503 || refusal.Rule != "ledger" {
			t.Errorf("got %v, want 503", err)
		}
	}
	if f.do("", "GET", "/healthz", nil) == nil {
		t.Error("it calls itself healthy")
	}

	f.ok(errors.Join(os.Remove(dir), os.Rename(dir+".away", dir)))
	if got := f.poll("payer", "notes"); len(got) != 1 || got[0].ID != first.ID || got[0].Attempt != 1 {
		t.Errorf("afterwards: %v", got)
	}
	f.ok(f.do("", "GET", "/healthz", nil))
}
