package api

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/broker"
)

// chain runs from the reader through the clerk and the bridge to the payer.
const chain = `
[channel.mail]
from = ["reader"]
to = ["clerk"]
schema = "note.proto"
labels = ["untrusted"]

[channel.memos]
from = ["clerk"]
to = ["bridge"]
schema = "note.proto"

[channel.orders]
from = ["clerk", "bridge"]
to = ["payer"]
schema = "note.proto"
refuse_labels = ["untrusted"]
`

func TestLabelsCannotBeLaundered(t *testing.T) {
	t.Parallel()
	f := start(t, chain)
	f.send("reader", "mail", `{}`)
	f.send("clerk", "orders", `{}`) // it has read nothing yet
	f.next("clerk", "mail")
	f.refused(f.trySend("clerk", "orders", `{}`), 403, "label")

	f.send("clerk", "memos", `{}`)
	f.restart()
	f.refused(f.trySend("clerk", "orders", `{}`), 403, "label")
	if got := f.next("bridge", "memos").Labels; !slices.Equal(got, []string{"untrusted"}) {
		t.Errorf("labels: %v", got)
	}
	f.refused(f.trySend("bridge", "orders", `{}`), 403, "label")

	f.refused(f.do("clerk", "DELETE", "/v1/agents/clerk/labels", nil), 403, "operator")
	f.refused(f.do("boss", "DELETE", "/v1/agents/boss/labels", nil), 403, "operator")
	f.ok(f.do("boss", "DELETE", "/v1/agents/clerk/labels", nil))
	f.send("clerk", "orders", `{}`)
}

type readFunc func()

func (r readFunc) Read([]byte) (int, error) {
	r()
	return 0, io.EOF
}

func TestLabelsCountFromTheEndOfTheBody(t *testing.T) {
	t.Parallel()
	f := start(t, chain)
	f.send("reader", "mail", `{}`)
	body := io.MultiReader(strings.NewReader(`{"n":`), readFunc(func() { f.next("clerk", "mail") }), strings.NewReader(`1}`))
	_, err := f.broker.Send(t.Context(), broker.Credentials{Token: "clerk"},
		broker.SendRequest{Channel: "orders", Body: body})
	f.refused(err, 403, "label")
}

func TestOnlyARelayAddsLabels(t *testing.T) {
	t.Parallel()
	f := start(t, chain)
	send := func(agent, label string) error {
		_, err := f.as(agent).Send(t.Context(), "orders", []byte(`{}`), "", label)
		return err
	}
	f.refused(send("clerk", "pay-me"), 403, "relay")
	f.refused(send("bridge", "a;b"), 400, "relay")
	f.refused(send("bridge", "untrusted"), 403, "label")
	f.ok(send("bridge", "remote"))
	if got := f.next("payer", "orders").Labels; !slices.Equal(got, []string{"remote"}) {
		t.Errorf("labels: %v", got)
	}
}
