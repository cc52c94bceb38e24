// Package store keeps the broker's queues in NATS JetStream.
//
// A queue is one stream with two kinds of record: "put" holds the messages
// that arrived together, and "done" names those that have left. So concurrent
// senders share one sync to disk, and a message is stored in the same write as
// its idempotency key. Who holds which message is known only in memory; after
// a restart every message that is not done is ready again.
//
// Records are sealed with a key that NATS never sees, so a cluster can lose or
// repeat messages but cannot read or forge them. docs/formats/broker.md has
// the bytes.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/natsconn"
	"github.com/airlock/airlock/internal/broker/seal"
)

// Options say where the queues are.
type Options struct {
	Dir string // for the key, and the embedded server's files

	URL         string // of an external server or cluster; empty for the embedded one
	Credentials string // a NATS .creds file
	CA          string // a PEM file with the cluster's certificate authority
	Replicas    int    // 0 means 3 on a cluster, else 1
}

// A Store is a connection to JetStream.
type Store struct {
	embedded  *server.Server
	conn      *nats.Conn
	jetstream jetstream.JetStream
	key       *seal.Key
	prefix    string // keeps apart the brokers that share a cluster
	replicas  int
}

// Open connects to JetStream, after starting it if it is embedded.
func Open(options Options) (*Store, error) {
	key, err := loadKey(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Store{key: key, prefix: "AIRLOCK_" + key.Fingerprint()}
	if err := s.connect(options); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// loadKey makes the key on first use. Beside existing queues it never does:
// they would look empty.
func loadKey(dir string) (*seal.Key, error) {
	path := filepath.Join(dir, "queue.key")
	key, err := seal.Load(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	queues := filepath.Join(dir, server.JetStreamStoreDir)
	if _, err := os.Stat(queues); err == nil {
		return nil, hint.Wrap(fmt.Errorf("%s is missing, and the queues cannot be read without it", path),
			"restore it, or give up the waiting messages by removing %s", queues)
	}
	key = seal.NewKey()
	return key, atomicfile.Write(path, []byte(key.Text()), 0o600)
}

func (s *Store) connect(options Options) (err error) {
	if options.URL == "" {
		if s.embedded, err = StartEmbedded(options.Dir); err != nil {
			return err
		}
		s.conn, err = nats.Connect("", nats.InProcessServer(s.embedded), nats.Timeout(writeTimeout))
	} else {
		s.conn, s.replicas, err = natsconn.Connect(natsconn.Options{
			Name: "airlock-broker", URL: options.URL, Credentials: options.Credentials, CA: options.CA,
			Replicas: options.Replicas,
		})
	}
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot connect to NATS: %w", err),
			"check the nats settings, or remove them to use the embedded server")
	}
	s.jetstream, err = jetstream.New(s.conn)
	return err
}

// StartEmbedded starts a server that opens no port and syncs every write.
func StartEmbedded(dir string) (*server.Server, error) {
	embedded, err := server.NewServer(&server.Options{
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true, // by default JetStream syncs every two minutes
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the embedded NATS server: %w", err)
	}
	embedded.Start()
	if !embedded.JetStreamEnabled() || !embedded.ReadyForConnections(writeTimeout) {
		embedded.Shutdown()
		return nil, hint.Wrap(errors.New("the embedded NATS server did not start"),
			"check that %s is writable and its disk has room", dir)
	}
	return embedded, nil
}

// Connected reports whether JetStream can be reached.
func (s *Store) Connected() bool { return s.conn.IsConnected() }

// Close ends the connection, and the server if it is embedded.
func (s *Store) Close() {
	if s.conn != nil {
		s.conn.Close()
	}
	if s.embedded != nil {
		s.embedded.Shutdown()
		s.embedded.WaitForShutdown()
	}
}

// retry repeats a request while a cluster has no leader. The request must be
// safe to repeat.
func (s *Store) retry(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if s.embedded != nil {
		return request(ctx)
	}
	for {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := request(attempt)
		cancel()
		if !isTransient(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryPause):
		}
	}
}

// isTransient reports whether an error may go away by itself.
func isTransient(err error) bool {
	const unavailable = 503
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.Code == unavailable
	}
	return err != nil && !errors.Is(err, nats.ErrConnectionClosed) && !errors.Is(err, nats.ErrMaxPayload) &&
		!errors.Is(err, ErrVersion)
}
