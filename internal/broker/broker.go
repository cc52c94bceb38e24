// Package broker carries messages between agents that do not trust each other.
//
// A message is let in only from an agent that its channel names, within the
// channel's caps, if its schema and filters accept it and its sender's labels
// are welcome. What comes out is rebuilt from the typed value. Every decision
// has a receipt in the ledger before it has an effect.
//
// Calls of an MCP server's tools pass the same way, and also need the tool to
// be as it was pinned, a budget that is not spent, and sometimes an approval.
//
// This package makes the decisions. Package api serves them over HTTP and MCP.
package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A Broker is safe for concurrent use.
type Broker struct {
	configPath string
	log        *slog.Logger
	lock       *filelock.Lock
	ledger     *ledger.Ledger
	store      *store.Store
	labels     *labels
	pins       *pins
	approvals  approvals
	budgets    budgets
	metrics    metrics
	policy     atomic.Pointer[policy]
	unrecorded atomic.Bool // the last write to the ledger failed

	reloading sync.Mutex // guards filters and mailboxes
	filters   filterCache
	mailboxes map[string]*mailbox

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open starts a broker whose queues, labels and ledger are in stateDir. The log
// gets events for the operator, and never a sender's text.
func Open(ctx context.Context, configPath, stateDir string, log *slog.Logger) (*Broker, error) {
	b := &Broker{
		configPath: configPath, log: log, filters: filterCache{}, mailboxes: map[string]*mailbox{}, stop: func() {},
	}
	b.approvals.all, b.budgets.periods = map[approvalKey]*approval{}, map[budgetKey]period{}
	if err := b.open(ctx, stateDir); err != nil {
		b.Close()
		return nil, err
	}
	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	b.background.Go(func() { b.sweep(ctx) })
	return b, nil
}

func (b *Broker) open(ctx context.Context, stateDir string) error {
	p, err := loadPolicy(ctx, b.configPath, b.filters)
	if err != nil {
		return err
	}
	dir := filepath.Join(stateDir, "broker")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if b.lock, err = filelock.File(filepath.Join(dir, "lock")).Try(filelock.Exclusive); errors.Is(err,
		filelock.ErrHeld) {
		return hint.Wrap(fmt.Errorf("another broker is using %s", stateDir),
			"stop it, or give this one its own AIRLOCK_HOME")
	} else if err != nil {
		return err
	}
	if b.ledger, err = ledger.Open(stateDir); err != nil {
		return err
	}
	if b.labels, err = loadLabels(filepath.Join(dir, "labels.json")); err != nil {
		return err
	}
	if b.pins, err = loadPins(filepath.Join(dir, "pins.json")); err != nil {
		return err
	}
	server := p.config.Server
	b.store, err = store.Open(store.Options{
		Dir: dir, URL: server.NATS, Credentials: server.NATSCredentials, CA: server.NATSCA,
		Replicas: int(server.NATSReplicas),
	})
	if err != nil {
		return err
	}
	return b.installPolicy(ctx, p)
}

// Close stops the broker. No call may be under way.
func (b *Broker) Close() {
	b.stop()
	b.background.Wait()
	if p := b.policy.Load(); p != nil {
		for _, s := range p.servers {
			s.client.Close()
		}
	}
	if b.store != nil {
		b.store.Close()
	}
	b.filters.close()
	if b.lock != nil {
		b.lock.Close()
	}
}

// Config returns the config in force, which must not be changed.
func (b *Broker) Config() *Config { return b.policy.Load().config }

// Ledger returns the ledger that has the broker's receipts.
func (b *Broker) Ledger() *ledger.Ledger { return b.ledger }

// Healthy reports whether the queues can be reached and the last receipt was written.
func (b *Broker) Healthy() bool { return b.store.Connected() && !b.unrecorded.Load() }

// TLS returns the settings to serve with, or nil for plain HTTP. A reload
// reads the certificate again.
func (b *Broker) TLS() *tls.Config {
	if b.policy.Load().certificate == nil {
		return nil
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		ClientAuth: tls.RequestClientCert, // checked on each request, against the policy then in force
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return b.policy.Load().certificate, nil
		},
	}
}
