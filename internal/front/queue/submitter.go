package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// The kinds of receipt: a worker's for its output, and a submitter's for what it made of that.
const (
	kindJob    = "job"
	kindRemote = "remote"
)

// A Submitter hands jobs to workers, and returns only results that it has
// verified and recorded. It may be used concurrently.
type Submitter struct {
	Cluster *Cluster
	Trust   Trust
	Ledger  *ledger.Ledger
	// Sandbox is the weakest tier and the highest limits that a worker may use.
	Sandbox tiers.Choice
	// Wait is how long a job may take, its time in the queue included.
	Wait time.Duration
	// Waiting, if set, is called once for a job that is not answered at once.
	Waiting func()
	// Accepted, if set, is shown the worker's receipt for each result that counts.
	Accepted func(ledger.Receipt)
}

// submit runs a job. Files that are the user's own always go by the object store.
func submit[T any](ctx context.Context, s *Submitter, j job, p payload, hasFiles bool) (answer T, err error) {
	j.Version, j.ID, j.Sandbox = formatVersion, rand.Text(), s.Sandbox
	if j.Payload, err = s.Cluster.store(ctx, !hasFiles, p.pack); err != nil {
		return answer, err
	}
	defer s.Cluster.discard(ctx, j.Payload)
	request, err := marshal(j)
	if err != nil {
		return answer, err
	}
	reply, err := s.await(ctx, j.ID, request)
	if err != nil {
		return answer, err
	}

	var out output[T]
	entry := ledger.Entry{
		Kind: kindRemote, Decision: "reject",
		Subject: map[string]string{"job": ledger.Digest(request), "result": ledger.Digest(reply)},
		Context: map[string]any{"id": j.ID, "door": j.kind()},
	}
	receipt, rejection := s.open(ctx, reply, entry.Subject["job"], &out)
	if rejection == nil {
		entry.Decision, entry.Subject["output"] = "accept", receipt.Subject()["output"]
		entry.Context["worker"], entry.Context["worker_index"], entry.Context["worker_hash"] = receipt.Log, receipt.Index, receipt.Hash
	}
	switch _, err := s.Ledger.Append(entry); {
	case err != nil:
		return answer, fmt.Errorf("the result has no receipt here, so it is withheld: %w", err)
	case rejection != nil:
		return answer, fmt.Errorf("the result is rejected: %w", rejection)
	case out.Error != "":
		return answer, fmt.Errorf("on the worker %s: %s", receipt.Log, out.Error)
	case s.Accepted != nil:
		s.Accepted(receipt)
	}
	return out.Answer, nil
}

func (s *Submitter) open(ctx context.Context, reply []byte, jobDigest string, out any) (ledger.Receipt, error) {
	var r result
	if json.Unmarshal(reply, &r) != nil || r.Version != formatVersion {
		return ledger.Receipt{}, hint.Wrap(fmt.Errorf("it is not a result of version %d", formatVersion),
			"see who else can write to NATS, and that this Airlock is as new as the workers'")
	}
	receipt, err := s.Trust.verify(r, jobDigest)
	if err != nil {
		return receipt, err
	}
	defer s.Cluster.discard(ctx, r.Output)
	return receipt, s.Cluster.load(ctx, r.Output, maxOutputBytes, func(text io.Reader) error {
		return json.NewDecoder(text).Decode(out)
	})
}

// await queues a job and returns what fills its result slot. If it gives up, it fills
// the slot itself, which stops any worker.
func (s *Submitter) await(ctx context.Context, id string, request []byte) (reply []byte, err error) {
	c := s.Cluster
	announced := make(chan *nats.Msg, 1)
	subscription, err := c.conn.ChanSubscribe(doneSubject+id, announced)
	if err != nil {
		return nil, err
	}
	defer func() { _ = subscription.Unsubscribe() }() // fails only with the connection
	ctx, cancel := context.WithTimeoutCause(ctx, s.Wait,
		hint.Wrap(fmt.Errorf("no worker answered within %s", s.Wait),
			"start one with airlock worker, or give --wait more time"))
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
			briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
			defer cancel()
			// Else it runs for nobody.
			_, _ = c.putResult(briefly, id, result{Version: formatVersion, Attempt: rand.Text()})
		}
	}()

	err = retry(ctx, 0, func(ctx context.Context) error {
		_, err := c.jetstream.Publish(ctx, jobSubject+id, request, jetstream.WithMsgID(id))
		return err
	})
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot queue the job: %w", err),
			"see that the cluster is up, and that fewer than %d jobs wait", maxBacklog)
	}
	for waiting := s.Waiting; reply == nil && err == nil; reply, err = c.getResult(ctx, id) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-announced:
		case <-time.After(pollPause):
			if waiting != nil {
				waiting()
				waiting = nil
			}
		}
	}
	if err != nil && !errors.Is(err, ctx.Err()) {
		err = hint.Wrap(fmt.Errorf("cannot ask for the result: %w", err), "see that the cluster is up")
	}
	return reply, err
}
