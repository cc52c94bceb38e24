package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/testenv"
)

const noteSchema = `syntax = "proto3";
package test;
import "buf/validate/validate.proto";
import "airlock/rules.proto";
message Note {
  string text = 1 [(buf.validate.field).string.max_len = 200];
  int32 n = 2 [(buf.validate.field).int32.lte = 1000000];
  optional string path = 3 [(buf.validate.field).string.(airlock.relative_path) = true];
  optional string word = 4 [(buf.validate.field).string.(airlock.shell_safe) = true];
  map<string, int32> counts = 5 [(buf.validate.field).map.values.int32.gt = 0];
}`

// notes is a channel from the reader to the payer, to which tests add settings.
const notes = `
[channel.notes]
from = ["reader"]
to = ["payer"]
schema = "note.proto"
message = "test.Note"
`

// A fixture is a broker on a real port. An agent's token is its name.
type fixture struct {
	t      testing.TB
	dir    string
	url    string
	broker *broker.Broker
	stop   func()
	http   *http.Client

	mu  sync.Mutex
	log bytes.Buffer
}

func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(line)
}

func (f *fixture) logged() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.String()
}

func prepare(t testing.TB) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	f.write("note.proto", noteSchema)
	return f
}

func start(t testing.TB, config string) *fixture {
	t.Helper()
	f := prepare(t)
	f.configure(config)
	f.start()
	return f
}

func (f *fixture) write(name, content string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) configure(config string) {
	for name, more := range map[string]string{"reader": "", "payer": "", "clerk": "", "boss": "operator = true", "bridge": "relay = true"} {
		config += fmt.Sprintf("\n[agent.%s]\ntoken_sha256 = %q\n%s\n", name, broker.TokenDigest(name), more)
	}
	f.write("broker.toml", config)
}

func (f *fixture) start() {
	f.t.Helper()
	log := slog.New(slog.NewTextHandler(f, nil))
	b, err := broker.Open(f.t.Context(), filepath.Join(f.dir, "broker.toml"), f.dir, log)
	if err != nil {
		f.t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		f.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- Serve(ctx, listener, b, log) }()
	f.broker, f.url = b, "http://"+listener.Addr().String()
	f.stop = sync.OnceFunc(func() {
		f.http.CloseIdleConnections()
		cancel()
		if err := <-served; err != nil {
			f.t.Error(err)
		}
		b.Close()
	})
	f.t.Cleanup(f.stop)
}

func (f *fixture) restart() {
	f.stop()
	f.start()
}

func (f *fixture) as(agent string) *Client { return &Client{URL: f.url, Token: agent, HTTP: f.http} }

func (f *fixture) do(agent, method, path string, answer any) error {
	return f.as(agent).Do(f.t.Context(), method, path, nil, nil, answer)
}

func (f *fixture) trySend(agent, channel, body string) error {
	_, err := f.as(agent).Send(f.t.Context(), channel, []byte(body), "")
	return err
}

func (f *fixture) send(agent, channel, body string) broker.Accepted {
	f.t.Helper()
	accepted, err := f.as(agent).Send(f.t.Context(), channel, []byte(body), "")
	f.ok(err)
	return accepted
}

// poll returns what is ready now.
func (f *fixture) poll(agent, channel string) []broker.Delivery {
	f.t.Helper()
	messages, err := f.as(agent).Receive(f.t.Context(), channel, broker.MaxBatch, 0)
	f.ok(err)
	return messages
}

// next waits for one message.
func (f *fixture) next(agent, channel string) broker.Delivery {
	f.t.Helper()
	messages, err := f.as(agent).Receive(f.t.Context(), channel, 1, 30*time.Second)
	if err != nil || len(messages) != 1 {
		f.t.Fatalf("got %v, %v; want one message", messages, err)
	}
	return messages[0]
}

func (f *fixture) dead(agent, channel string) []broker.Delivery {
	f.t.Helper()
	var answer deliveries
	f.ok(f.do(agent, "GET", channelPath(channel, "dead"), &answer))
	return answer.Messages
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// refused demands a refusal whose receipt is in the ledger and names the rule.
func (f *fixture) refused(err error, status int, rule string) (message string) {
	f.t.Helper()
	refusal, ok := errors.AsType[*broker.Refusal](err)
	if !ok || refusal.Status != status || refusal.Rule != rule || refusal.Message == "" {
		f.t.Fatalf("got %#v (%[1]v), want %d %s", err, status, rule)
	}
	keys, err := f.broker.Ledger().Keys()
	f.ok(err)
	receipt, err := ledger.Verify(refusal.Receipt, keys)
	f.ok(err)
	if receipt.Decision != "deny" || receipt.Context()["rule"] != rule || !strings.Contains(f.receipts(), string(refusal.Receipt)) {
		f.t.Fatalf("the receipt for %s is %s", rule, refusal.Receipt)
	}
	return refusal.Message
}

func (f *fixture) receipts() string {
	f.t.Helper()
	var export strings.Builder
	f.ok(f.broker.Ledger().Export(&export))
	return export.String()
}

func (f *fixture) metrics() string {
	f.t.Helper()
	text, err := f.broker.Metrics(broker.Credentials{Token: "boss"})
	f.ok(err)
	return string(text)
}

func (f *fixture) eventually(what string, done func() bool) {
	f.t.Helper()
	if !testenv.Eventually(done) {
		f.t.Fatalf("%s: never happened\n%s", what, f.logged())
	}
}
