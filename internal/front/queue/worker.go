package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// A Worker takes jobs from a cluster and signs what comes of them.
type Worker struct {
	Cluster *Cluster
	Ledger  *ledger.Ledger
	// Sandbox is the weakest tier and the highest limits that a job gets.
	Sandbox tiers.Choice
	// Slots is how many jobs run at once.
	Slots int
	// Auditor returns the stages for an audit.
	Auditor AuditorFunc
	// Report is told of each step, from several goroutines.
	Report func(Event)

	rejoining sync.Mutex
	rejoined  time.Time
}

// An Event is a step in a worker's life. Job and Detail are hostile text.
type Event struct {
	Time    time.Time `json:"time"`
	Event   string    `json:"event"` // ready, started, done, failed, dropped or returned
	Job     string    `json:"job,omitempty"`
	Attempt uint64    `json:"attempt,omitempty"`
	Detail  string    `json:"detail,omitempty"`
}

// Serve takes jobs until stop is closed, and then finishes those that it has.
// When ctx ends it hands them back unfinished.
func (w *Worker) Serve(ctx context.Context, stop <-chan struct{}) error {
	if w.Slots < 1 || w.Slots > maxSlots {
		return hint.Wrap(fmt.Errorf("a worker cannot run %d jobs at once", w.Slots),
			"give --jobs a number from 1 to %d", maxSlots)
	}
	taking, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-taking.Done():
		}
	}()
	if err := w.checkSandbox(ctx); err != nil {
		return err
	}
	var consumer jetstream.Consumer
	err := retry(taking, 0, func(ctx context.Context) (err error) {
		consumer, _, err = w.Cluster.join(ctx)
		return err
	})
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot join the workers: %w", err), "see that the cluster is up")
	}
	w.Report(Event{Time: time.Now(), Event: "ready"})

	failures := make([]error, w.Slots)
	var slots sync.WaitGroup
	for i := range failures {
		slots.Go(func() {
			defer cancel()
			for taking.Err() == nil && failures[i] == nil {
				failures[i] = w.take(ctx, taking, consumer)
			}
		})
	}
	slots.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// take waits a while for one job, and attends to it. An error is the worker's own.
func (w *Worker) take(ctx, taking context.Context, consumer jetstream.Consumer) error {
	// A request that a dead node held is lost, so none waits long.
	asking, cancel := context.WithTimeout(taking, requestTimeout)
	defer cancel()
	asked := time.Now()
	message, err := consumer.Next(jetstream.FetchContext(asking))
	if err != nil {
		if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, jetstream.ErrConsumerDeleted) {
			return hint.Wrap(fmt.Errorf("NATS has shut this worker out: %w", err),
				"check its credentials, and start it again")
		}
		// NATS 2.9 lets a request to a missing consumer time out, like one to an empty queue.
		w.recreateConsumer(taking)
		time.Sleep(retryPause - time.Since(asked))
		return nil
	}
	event := Event{Job: strings.TrimPrefix(message.Subject(), jobSubject)}
	if metadata, err := message.Metadata(); err == nil {
		event.Attempt = metadata.NumDelivered
	}
	report := func(what, detail string) {
		event.Time, event.Event, event.Detail = time.Now(), what, detail
		w.Report(event)
	}

	held, release := w.renewLease(ctx, message, event.Job)
	err = w.runAndStore(held, event.Job, event.Attempt, message.Data(), report)
	if cause := release(); errors.Is(cause, errSettled) && err != nil {
		err = errSettled
	}
	// If either answer is lost, the job comes again and is found to have a result or not.
	if errors.Is(err, errSettled) {
		report("dropped", err.Error())
	} else if err != nil {
		report("returned", err.Error())
		_ = message.Nak()
		if fault, ok := errors.AsType[ledgerError](err); ok {
			return fault
		}
		return nil
	}
	_ = message.Ack()
	return nil
}

// recreateConsumer makes the workers' consumer again if NATS has come back without its
// data. The next submitter makes the streams.
func (w *Worker) recreateConsumer(ctx context.Context) {
	if !w.rejoining.TryLock() {
		return // another slot is seeing to it
	}
	defer w.rejoining.Unlock()
	if time.Since(w.rejoined) < requestTimeout {
		return
	}
	w.rejoined = time.Now()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, made, _ := w.Cluster.join(ctx); made { // after a failure, the next request fails and leads here
		w.Report(Event{Time: time.Now(), Event: "ready"})
	}
}

var errSettled = errors.New("it was withdrawn, or another attempt has answered")

// A ledgerError means that the ledger failed. It ends the worker, which
// would otherwise use up the attempts of every job.
type ledgerError struct{ error }

// renewLease renews the lease on a job until release is called, and ends the context
// if the job's result slot is filled meanwhile. release returns why it ended, if it did.
func (w *Worker) renewLease(ctx context.Context, message jetstream.Msg,
	id string) (_ context.Context, release func() error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for beat := time.Tick(lease / 3); ; {
			select {
			case <-ctx.Done():
				return
			case <-beat:
			}
			_ = message.InProgress() // at worst the job runs twice
			asking, done := context.WithTimeout(ctx, pollPause)
			if text, _ := w.Cluster.getResult(asking, id); text != nil {
				cancel(errSettled)
			}
			done()
		}
	})
	return ctx, func() error {
		cause := context.Cause(ctx)
		cancel(nil)
		renewing.Wait()
		return cause
	}
}

// runAndStore returns nil once its own result is the job's.
func (w *Worker) runAndStore(ctx context.Context, id string, attempt uint64, request []byte,
	report func(what, detail string)) error {
	if text, err := w.Cluster.getResult(ctx, id); err != nil {
		return err
	} else if text != nil {
		return errSettled
	}
	var out output[any]
	j, err := parseJob(request)
	if err == nil && attempt > maxAttempts {
		err = hint.Wrap(fmt.Errorf("%d workers took the job and none answered", maxAttempts),
			"see their logs; it may need more memory than they have")
	}
	if err == nil {
		report("started", j.kind())
		out.Answer, err = w.run(ctx, j)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	decision := "done"
	if err != nil {
		out, decision = output[any]{Error: err.Error()}, "failed"
	}

	text, err := marshal(out)
	if err != nil {
		return err
	}
	r := result{Version: formatVersion, Attempt: rand.Text()}
	if r.Output, err = w.Cluster.store(ctx,
		true, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil {
		return err
	}
	receipt, err := w.Ledger.Append(ledger.Entry{
		Kind: kindJob, Decision: decision,
		Subject: map[string]string{"job": ledger.Digest(request), "output": r.Output.Digest},
		Context: map[string]any{"door": j.kind(), "attempt": r.Attempt, "delivery": attempt},
	})
	if err != nil {
		return ledgerError{err}
	}
	r.Receipt = receipt.Line()
	// Seeing its own result in the slot must not interrupt the writer.
	if counts, err := w.Cluster.putResult(context.WithoutCancel(ctx), id, r); err != nil {
		return err
	} else if !counts {
		w.Cluster.discard(ctx, r.Output)
		return errSettled
	}
	report(decision, out.Error)
	return nil
}
