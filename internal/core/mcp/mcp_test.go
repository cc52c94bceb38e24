package mcp

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestLinesOfAnyEndingAndTooLong(t *testing.T) {
	conn := NewConn(strings.NewReader("\ufeffa\r\n\n \n"+strings.Repeat("x", MaxMessage+1)+"\nb"), nil)
	for _, want := range []struct {
		line string
		err  error
	}{{"a", nil}, {"", ErrTooLong}, {"b", nil}, {"", io.EOF}} {
		if line, err := conn.ReadLine(); string(line) != want.line || !errors.Is(err, want.err) {
			t.Fatalf("got %.20q, %v; want %v", line, err, want)
		}
	}
}

func TestKeysThatOnlyGoWouldFoldAreRefused(t *testing.T) {
	for _, line := range []string{`{"jsonrpc":"2.0","id":1,"result":{},"Result":{}}`, `[{"jsonrpc":"2.0","id":1,"re\u017fult":{}}]`} {
		if _, err := Parse([]byte(line)); err == nil {
			t.Errorf("%s was taken", line)
		}
	}
}

func TestADefinitionsDigestCoversEveryFieldAndNoLayout(t *testing.T) {
	digest := func(text string) string {
		d, err := Define(json.RawMessage(text))
		if err != nil {
			t.Fatal(err)
		}
		return d.Digest
	}
	const stored = `{"description":"a \u003c b","name":"t"}` // pins hold digests of this form
	if got := digest(` {"name": "t", "description": "a < b"}`); got != Digest([]byte(stored)) {
		t.Errorf("got %s", got)
	}
	if digest(stored) == digest(`{"name": "t", "description": "a < b", "unknown": "x"}`) {
		t.Error("an unknown field is not covered")
	}
}

func TestAListWithoutEndIsCut(t *testing.T) {
	fromServer, serverOut := io.Pipe()
	serverIn, toServer := io.Pipe()
	defer toServer.Close()
	go func() {
		defer serverOut.Close()
		conn := NewConn(serverIn, serverOut)
		for line, err := conn.ReadLine(); err == nil; line, err = conn.ReadLine() {
			messages, _ := Parse(line)
			_ = conn.WriteLine([]byte("a line of its log"))
			_ = conn.Write(Reply(messages[0].ID, json.RawMessage(`{"tools": [{}], "nextCursor": "more"}`)))
		}
	}()
	tools, err := NewClient(fromServer, toServer, nil).List(t.Context(), "tools")
	if len(tools) != maxPages || err == nil {
		t.Errorf("got %d tools, %v", len(tools), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}`))
	f.Add([]byte(`[{"jsonrpc":"2.0","method":"a"},null]`))
	f.Fuzz(func(t *testing.T, line []byte) {
		messages, err := Parse(line)
		if err == nil && (!json.Valid(line) || len(messages) == 0 || len(messages) > maxBatch) {
			t.Errorf("%d messages from %q", len(messages), line)
		}
	})
}
