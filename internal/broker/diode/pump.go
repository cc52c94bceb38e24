package diode

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/api"
	"github.com/airlock/airlock/internal/core/ledger"
)

// Sources are what a sender carries.
type Sources struct {
	Broker   *api.Client    // nil for no messages
	Channels []string       // empty for all that the client may receive from
	Ledger   *ledger.Ledger // nil for no receipts
	Once     bool           // stop when all that is there has been sent
	Log      *slog.Logger
}

// Totals count what has gone over the link.
type Totals struct {
	Messages int64 `json:"messages"`
	Receipts int64 `json:"receipts"`
	Gaps     int64 `json:"gaps"`
	Rejected int64 `json:"rejected_packets"` // not sealed with the key
}

// Pump sends what the sources have until ctx ends. A message is acked once it
// is on the link: no word of its arrival can come back.
func (s *Sender) Pump(ctx context.Context, sources Sources) (Totals, error) {
	channels, err := sources.channels(ctx)
	if err != nil {
		return Totals{}, err
	}
	var totals Totals
	counts := make([]int64, len(channels))
	group, running := errgroup.WithContext(ctx)
	for i, channel := range channels {
		group.Go(func() error { return s.pumpChannel(running, sources, channel, &counts[i]) })
	}
	if !sources.Once {
		group.Go(func() error {
			for ; running.Err() == nil; pause(running, heartbeatInterval) {
				if err := s.catchUp(running, sources.Ledger, &totals); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err = group.Wait(); err == nil || ctx.Err() != nil {
		err = s.catchUp(context.WithoutCancel(ctx), sources.Ledger, &totals) // with the receipts of the last acks
	}
	for _, count := range counts {
		totals.Messages += count
	}
	return totals, err
}

func (sources Sources) channels(ctx context.Context) ([]string, error) {
	if sources.Broker == nil {
		return nil, nil
	}
	access, err := sources.Broker.Access(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot use the broker: %w", err)
	}
	var allowed []string
	for _, channel := range access.Channels {
		if channel.Receive {
			allowed = append(allowed, channel.Name)
		}
	}
	for _, name := range sources.Channels {
		if !slices.Contains(allowed, name) {
			return nil, hint.Wrap(fmt.Errorf("%s may not receive from %q", access.Agent, name),
				"add it to the channel's to")
		}
	}
	if len(allowed) == 0 {
		return nil, hint.Wrap(fmt.Errorf("%s may receive from no channel", access.Agent),
			"add it to a channel's to")
	}
	if len(sources.Channels) > 0 {
		return sources.Channels, nil
	}
	return allowed, nil
}

// catchUp sends the receipts that are new, and then a heartbeat.
func (s *Sender) catchUp(ctx context.Context, from *ledger.Ledger, totals *Totals) error {
	for sent := ledgerBatch; from != nil && sent == ledgerBatch && ctx.Err() == nil; {
		var err error
		if sent, err = s.SendReceipts(ctx, from); err != nil {
			return err
		}
		totals.Receipts += int64(sent)
	}
	return s.Heartbeat(ctx)
}

func (s *Sender) pumpChannel(ctx context.Context, sources Sources, channel string, count *int64) error {
	wait := broker.MaxWait
	if sources.Once {
		wait = 0
	}
	for away := false; ctx.Err() == nil; {
		deliveries, err := sources.Broker.Receive(ctx, channel, broker.MaxBatch, wait)
		if len(deliveries) > 0 {
			records, ids := make([]Record, len(deliveries)), make([]string, len(deliveries))
			for i, d := range deliveries {
				d.Attempt = 0
				records[i], ids[i] = Record{Message: &Message{channel, d}}, d.ID
			}
			if err := s.Send(ctx, records); err != nil {
				return err
			}
			*count += int64(len(records))
			err = sources.Broker.Ack(context.WithoutCancel(ctx), channel, ids...)
		}
		switch {
		case err == nil && sources.Once && len(deliveries) == 0:
			return nil
		case err != nil && ctx.Err() == nil && (sources.Once || !mayPass(err)):
			return fmt.Errorf("channel %s: %w", channel, err)
		case err != nil && ctx.Err() == nil && !away:
			sources.Log.Warn("waiting for the broker", "channel", channel, "cause", err)
		}
		if away = err != nil; away {
			pause(ctx, retryPause)
		}
	}
	return nil
}

// mayPass reports whether the same call to a broker may succeed later.
func mayPass(err error) bool {
	refusal, refused := errors.AsType[*broker.Refusal](err)
	return !refused || refusal.Status == http.StatusTooManyRequests || refusal.Status >= http.StatusInternalServerError
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
