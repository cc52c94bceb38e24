package api

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/core/ledger"
)

func TestDeliveryIsCanonicalAndRecorded(t *testing.T) {
	t.Parallel()
	f := start(t, notes)
	const want = `{"text":"<é>","n":5}`
	accepted := f.send("reader", "notes", "{ \"n\" : 5.0,\n\"text\":\"\\u003c\\u00e9>\" }")
	if got := f.next("payer", "notes"); string(got.Body) != want || got.ID != accepted.ID {
		t.Errorf("got %+v", got)
	}
	if again := f.poll("payer", "notes"); len(again) > 0 {
		t.Errorf("a held message came again: %v", again)
	}
	for range 2 {
		f.ok(f.do("payer", "POST", "/v1/channels/notes/messages/"+accepted.ID+"/ack", nil))
	}
	var kinds []string
	for line := range strings.Lines(f.receipts()) {
		var receipt ledger.Receipt
		f.ok(json.Unmarshal([]byte(line), &receipt))
		kinds = append(kinds, receipt.Kind+" "+receipt.Subject()["message"])
	}
	digest := ledger.Digest([]byte(want))
	if !slices.Equal(kinds, []string{"broker-config ", "broker-send " + digest, "broker-receive " + digest, "broker-ack "}) {
		t.Errorf("receipts: %q", kinds)
	}
}

func TestRestartKeepsMessagesAcksAndKeys(t *testing.T) {
	t.Parallel()
	f := start(t, notes)
	send := func(key, body string) (broker.Accepted, error) {
		return f.as("reader").Send(t.Context(), "notes", []byte(body), key)
	}
	ids := map[string]string{}
	for _, key := range []string{"acked", "held", "acked late"} {
		accepted, err := send(key, `{"n":1}`)
		f.ok(err)
		ids[key] = accepted.ID
	}
	f.poll("payer", "notes")
	f.ok(f.as("payer").Ack(t.Context(), "notes", ids["acked"]))

	f.restart()
	f.ok(f.as("payer").Ack(t.Context(), "notes", ids["acked late"]))
	for key, id := range ids {
		if again, err := send(key, `{ "n": "1" }`); err != nil || again.ID != id {
			t.Errorf("%s: got %v, %v; want the first id", key, again.ID, err)
		}
		_, err := send(key, `{"n":2}`)
		f.refused(err, 409, "idempotency_key")
	}
	if got := f.poll("payer", "notes"); len(got) != 1 || got[0].ID != ids["held"] {
		t.Errorf("got %v", got)
	}
}

func TestConcurrentRetriesMakeOneMessage(t *testing.T) {
	t.Parallel()
	f := start(t, strings.Replace(notes, `["reader"]`, `["reader", "clerk"]`, 1))
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if _, err := f.as([]string{"reader", "clerk"}[i%2]).Send(t.Context(), "notes", []byte(`{}`), "same"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := f.poll("payer", "notes"); len(got) != 2 || got[0].From == got[1].From {
		t.Errorf("want one for each sender, got %v", got)
	}
}

func TestBatch(t *testing.T) {
	t.Parallel()
	f := start(t, notes+"max_backlog = 2")
	for range 2 { // the second time, as a retry
		results, err := f.as("reader").SendBatch(t.Context(), "notes", []byte("{\"n\":1}\r\n{\"x\":1}\n\n{\"n\":2}\n{\"n\":3}"), "batch")
		f.ok(err)
		var got []int
		for _, result := range results {
			got = append(got, result.Status/100)
		}
		if !slices.Equal(got, []int{2, 4, 2, 4}) || results[3].Rule != "max_backlog" {
			t.Errorf("got %+v", results)
		}
	}
	if got := f.poll("payer", "notes"); len(got) != 2 || string(got[0].Body)+string(got[1].Body) != `{"n":1}{"n":2}` {
		t.Errorf("got %v", got)
	}
	_, err := f.as("reader").SendBatch(t.Context(), "notes", []byte(strings.Repeat("{}\n", broker.MaxBatch+1)), "")
	f.refused(err, 413, "max_batch")
}

func TestDeadLetters(t *testing.T) {
	t.Parallel()
	f := start(t, notes+"ack_wait = \"20ms\"\nmax_attempts = 2\nmax_dead = 1")
	first := f.send("reader", "notes", `{"n":1}`)
	for attempt := 1; attempt <= 2; attempt++ {
		if got := f.next("payer", "notes"); got.Attempt != attempt {
			t.Fatalf("attempt %d, want %d", got.Attempt, attempt)
		}
	}
	f.eventually("a dead letter", func() bool { return strings.Contains(f.metrics(), `backlog{channel="notes"} 0`) })

	// With the dead letters full, a message keeps coming.
	second := f.send("reader", "notes", `{"n":2}`)
	for range 3 {
		if got := f.next("payer", "notes"); got.ID != second.ID {
			t.Fatalf("got %v", got)
		}
	}
	f.ok(f.as("payer").Ack(t.Context(), "notes", second.ID))

	f.restart()
	if got := f.dead("payer", "notes"); len(got) != 1 || got[0].ID != first.ID || len(f.poll("payer", "notes")) > 0 {
		t.Fatalf("dead letters: %v", got)
	}
	f.ok(f.do("payer", "POST", "/v1/channels/notes/dead/"+first.ID+"/retry", nil))
	f.restart()
	if got := f.next("payer", "notes"); got.ID != first.ID || string(got.Body) != `{"n":1}` || len(f.dead("payer", "notes")) > 0 {
		t.Errorf("after a retry: %v", got)
	}
}

func TestAnAckedMessageIsNoDeadLetter(t *testing.T) {
	t.Parallel()
	f := start(t, notes+"ack_wait = \"1ms\"\nmax_attempts = 1")
	messages, err := f.as("reader").SendBatch(t.Context(), "notes", []byte(strings.Repeat("{}\n", broker.MaxBatch)), "")
	f.ok(err)
	f.poll("payer", "notes") // its answer lacks those that a sweep buries before they are read
	f.eventually("a dead letter", func() bool { return !strings.Contains(f.metrics(), `dead_letters{channel="notes"} 0`) })
	// The acks come while the messages are being moved.
	var group sync.WaitGroup
	for i, m := range messages {
		group.Go(func() {
			time.Sleep(time.Duration(i%50) * time.Millisecond)
			if err := f.broker.Ack(broker.Credentials{Token: "payer"}, "notes", m.ID); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	f.restart()
	if left := f.dead("payer", "notes"); len(left) > 0 {
		t.Errorf("%d acked messages are dead letters", len(left))
	}
}

func TestASlowReceiverHoldsBoundedMemory(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	f.write("note.proto", `syntax = "proto3"; package test; message Note { string text = 1; }`)
	f.configure(strings.Replace(notes, `["payer"]`, `["payer", "clerk"]`, 1) + "max_bytes = 500_000\nack_wait = \"1ns\"\nmax_attempts = 1000")
	f.start()
	for range 8 {
		f.send("reader", "notes", `{"text":"`+strings.Repeat("a", 499_000)+`"}`)
	}
	receive := func(ctx context.Context, agent string, hand func([]broker.Delivery)) {
		if err := f.broker.Receive(ctx, broker.Credentials{Token: agent},
			broker.ReceiveRequest{Channel: "notes", Max: 8, Wait: time.Minute}, hand); err != nil {
			t.Error(err)
		}
	}
	count := func(ctx context.Context, agent string) (n int) {
		receive(ctx, agent, func(messages []broker.Delivery) { n = len(messages) })
		return n
	}
	stalled, read := make(chan struct{}), make(chan struct{})
	var group sync.WaitGroup
	for range 8 { // 32 MB
		group.Go(func() { receive(t.Context(), "payer", func([]broker.Delivery) { stalled <- struct{}{}; <-read }) })
		<-stalled
	}
	briefly, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	more, other := count(briefly, "payer"), count(t.Context(), "clerk")
	close(read)
	group.Wait()
	if later := count(t.Context(), "payer"); more != 0 || other != 8 || later != 8 {
		t.Errorf("the stalled agent got %d more, another got %d, and the first got %d once it had read", more, other, later)
	}
}

func TestTick(t *testing.T) {
	t.Parallel()
	const tick = 400 * time.Millisecond
	f := start(t, notes+fmt.Sprintf("tick = %q", tick))
	for range 2 {
		due := time.Now().Truncate(tick).Add(tick)
		f.send("reader", "notes", `{}`)
		if f.next("payer", "notes"); time.Now().Before(due) {
			t.Errorf("released %v before the tick", time.Until(due))
		}
	}
}

func TestOneWayTellsTheSenderNothing(t *testing.T) {
	t.Parallel()
	f := start(t, notes+"one_way = true\nmax_backlog = 2\nmax_dead = 3")
	hashOnly := func(receipt json.RawMessage) {
		t.Helper()
		var fields map[string]string
		if json.Unmarshal(receipt, &fields) != nil || len(fields) != 1 || !strings.Contains(f.receipts(), `"hash":"`+fields["hash"]+`"`) {
			t.Errorf("the sender saw %s", receipt)
		}
	}
	var ids []string
	for n := range 7 {
		for range 2 {
			accepted, err := f.as("reader").Send(t.Context(), "notes", fmt.Appendf(nil, `{"n":%d}`, n), fmt.Sprint(n))
			f.ok(err)
			hashOnly(accepted.Receipt)
			ids = append(ids, accepted.ID)
		}
	}
	if ids = slices.Compact(ids); len(ids) != 7 {
		t.Fatalf("a retry showed whether the channel was full: %v", ids)
	}
	for _, agent := range []string{"reader", ""} {
		for _, path := range []string{"/metrics", "/v1/channels/notes/messages", "/v1/channels/notes/dead"} {
			hashOnly(f.do(agent, "GET", path, nil).(*broker.Refusal).Receipt) //nolint:errorlint // the client returns it bare
		}
	}

	f.eventually("the oldest overflow is dropped", func() bool { return len(f.dead("payer", "notes")) == 3 })
	var kept []string
	for _, m := range append(f.poll("payer", "notes"), f.dead("payer", "notes")...) {
		kept = append(kept, m.ID)
	}
	if !slices.Equal(kept, slices.Concat(ids[:2], ids[4:])) || strings.Count(f.receipts(), `"rule":"max_dead"`) != 2 {
		t.Errorf("of %v, kept %v", ids, kept)
	}
}
