// Package queue runs exec, audit and judge on other machines, through NATS
// JetStream. docs/formats/jobs.md has the messages.
//
// A job may run more than once, since a worker may die or be cut off. But it has
// one slot for a result, which only the first writer can fill, and it leaves the
// queue only once that is full. So a late or repeated answer changes nothing.
//
// NATS is trusted to deliver, and not to tell the truth: a worker's receipt binds
// the output to the job's bytes, and the submitter checks it against its own keys.
package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/natsconn"
)

// The names on the cluster. A subject ends in the job's id.
const (
	jobStream     = "AIRLOCK_JOBS"
	resultStream  = "AIRLOCK_RESULTS"
	objectBucket  = "AIRLOCK_OBJECTS"
	workerGroup   = "workers"
	jobSubject    = "airlock.job."
	resultSubject = "airlock.result."
	doneSubject   = "airlock.done." // announces a result once it is stored
)

// Settings is the [workers] section of the settings file.
type Settings struct {
	NATS        string   `toml:"nats"`        // URLs, comma-separated
	Credentials string   `toml:"credentials"` // a NATS .creds file
	CA          string   `toml:"ca"`          // a PEM file with the cluster's certificate authority
	Replicas    int      `toml:"replicas"`    // 0 means 3 on a cluster, else 1
	Trust       []string `toml:"trust"`       // workers' key files, or folders of them
}

// A Cluster is a connection to JetStream. It may be used concurrently.
type Cluster struct {
	conn          *nats.Conn
	jetstream     jetstream.JetStream
	jobs, results jetstream.Stream
	objects       jetstream.ObjectStore
}

// Connect makes the streams on first use. Those that exist are left as their
// operator has set them.
func Connect(ctx context.Context, settings Settings) (*Cluster, error) {
	if settings.NATS == "" {
		return nil, hint.New("no NATS server is named",
			"add --nats nats://HOST:4222, or nats under [workers] in the settings")
	}
	conn, replicas, err := natsconn.Connect(natsconn.Options{
		Name: "airlock", URL: settings.NATS, Credentials: settings.Credentials, CA: settings.CA,
		Replicas: settings.Replicas,
	})
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot connect to NATS: %w", err),
			"check --nats, and what is under [workers] in the settings")
	}
	c := &Cluster{conn: conn}
	if c.jetstream, err = jetstream.New(conn); err == nil {
		err = c.createStreams(ctx, replicas)
	}
	if err != nil {
		conn.Close()
		return nil, hint.Wrap(fmt.Errorf("cannot use JetStream: %w", err),
			"see that the cluster is up and has room; with fewer than three nodes, set replicas under [workers]")
	}
	return c, nil
}

// Close ends the connection.
func (c *Cluster) Close() { c.conn.Close() }

func (c *Cluster) createStreams(ctx context.Context, replicas int) (err error) {
	c.jobs, err = c.stream(ctx, jetstream.StreamConfig{
		Name: jobStream, Subjects: []string{jobSubject + "*"}, Replicas: replicas, MaxAge: lifetime,
		Retention: jetstream.WorkQueuePolicy, MaxMsgs: maxBacklog, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return err
	}
	c.results, err = c.stream(ctx, jetstream.StreamConfig{
		Name: resultStream, Subjects: []string{resultSubject + "*"}, Replicas: replicas, MaxAge: lifetime,
		RePublish: &jetstream.RePublish{
			Source: resultSubject + "*", Destination: doneSubject + "{{wildcard(1)}}", HeadersOnly: true,
		},
	})
	if err != nil {
		return err
	}
	return retry(ctx, 0, func(ctx context.Context) (err error) {
		if c.objects, err = c.jetstream.ObjectStore(ctx, objectBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
			c.objects, err = c.jetstream.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
				Bucket: objectBucket, Replicas: replicas, TTL: lifetime,
			})
		}
		return err
	})
}

func (c *Cluster) stream(ctx context.Context, config jetstream.StreamConfig) (stream jetstream.Stream, err error) {
	err = retry(ctx, 0, func(ctx context.Context) (err error) {
		if stream, err = c.jetstream.Stream(ctx, config.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = c.jetstream.CreateStream(ctx, config)
		}
		return err
	})
	return stream, err
}

// join returns the consumer that all workers share, and whether it had to make it.
func (c *Cluster) join(ctx context.Context) (consumer jetstream.Consumer, made bool, err error) {
	if consumer, err = c.jobs.Consumer(ctx, workerGroup); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return consumer, false, err
	}
	consumer, err = c.jobs.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: workerGroup, AckWait: lease, MaxWaiting: maxTotalSlots, MaxAckPending: maxTotalSlots,
	})
	return consumer, err == nil, err
}

// A permanentError is one that no repeat would mend.
type permanentError struct{ error }

func (f permanentError) Unwrap() error { return f.error }

// retry repeats a request that moves about size bytes while the cluster may
// just be choosing a new leader. The request must be safe to repeat.
func retry(ctx context.Context, size int64, request func(context.Context) error) error {
	for start := time.Now(); ; {
		once, cancel := context.WithTimeout(ctx, requestTimeout+time.Duration(size/minBytesPerSecond)*time.Second)
		err := request(once)
		cancel()
		if err == nil || isPermanent(err) || time.Since(start) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func isPermanent(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		const storeFailed, noRoom, badReplicas = 10077, 10047, 10074 // from nats-server's errors.json
		switch refusal.ErrorCode {
		case storeFailed, noRoom, badReplicas, jetstream.JSErrCodeJetStreamNotEnabledForAccount:
			return true
		default:
			return false
		}
	}
	_, ok := errors.AsType[permanentError](err)
	return ok || errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload)
}
