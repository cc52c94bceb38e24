package diode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/broker/seal"
	"github.com/airlock/airlock/internal/core/ledger"
)

// SendOptions set up the near end.
type SendOptions struct {
	Link   io.Writer // takes one datagram for each Write
	Key    *seal.Key
	Dir    string // for the sender's position
	Rate   int    // bytes a second; 0 for [DefaultRate]
	Repeat int    // how often each block is sent, against bursts of loss; 0 for once
}

// A Sender is the near end. It is safe for concurrent use.
type Sender struct {
	options SendOptions
	pace    *rate.Limiter
	lock    *filelock.Lock
	path    string

	mu       sync.Mutex
	position position
}

// NewSender goes on from where the last sender with this key stopped.
func NewSender(options SendOptions) (*Sender, error) {
	name := options.Key.Fingerprint()
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.File(filepath.Join(options.Dir, name+".lock")).Try(filelock.Exclusive)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, hint.New("another diode is sending with this key",
			"give each link its own: airlock-broker diode key FILE")
	} else if err != nil {
		return nil, err
	}
	const burstPackets = 16 // far below the smallest socket buffer
	s := &Sender{
		options:  options,
		pace:     rate.NewLimiter(rate.Limit(cmp.Or(options.Rate, DefaultRate)), burstPackets*shardBytes),
		lock:     lock,
		path:     filepath.Join(options.Dir, name+".json"),
		position: position{Version: stateVersion, Stream: uint64(time.Now().UnixNano())},
	}
	if _, err := loadState(s.path, &s.position); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return s, saveState(s.path, s.position)
}

// Close gives up the sender's lock.
func (s *Sender) Close() error { return s.lock.Close() }

// Send returns once the records have been put on the link.
func (s *Sender) Send(ctx context.Context, records []Record) error {
	blocks, err := pack(records)
	if err != nil || len(blocks) == 0 {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	// A number must never stand for two blocks, so it is spent before it is used.
	first := s.position.Block
	s.position.Block += uint64(len(blocks))
	if err := saveState(s.path, s.position); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // to stop now would leave a gap
	for i, block := range blocks {
		packets, err := cut(s.position.Stream, first+uint64(i), block)
		if err != nil {
			return err
		}
		for range max(s.options.Repeat, 1) {
			if err := s.transmit(ctx, packets...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sender) transmit(ctx context.Context, packets ...packet) error {
	for _, p := range packets {
		datagram := p.seal(s.options.Key)
		if err := s.pace.WaitN(ctx, len(datagram)); err != nil {
			return err
		}
		if _, err := s.options.Link.Write(datagram); err != nil {
			return fmt.Errorf("cannot send on the link: %w", err)
		}
	}
	return nil
}

// Heartbeat tells the far end how many blocks it should have.
func (s *Sender) Heartbeat(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	beat := packet{header: header{Stream: s.position.Stream, Block: s.position.Block}}
	return s.transmit(ctx, beat, beat, beat)
}

// RewindLedger makes index the next receipt to send.
func (s *Sender) RewindLedger(from *ledger.Ledger, index int64) error {
	size, err := from.Size()
	if err != nil {
		return err
	}
	if index > size {
		return hint.Wrap(fmt.Errorf("the ledger has %d receipts, so none can be sent from %d on", size, index),
			"--ledger-from 0 sends them all")
	}
	return s.setReceipt(index)
}

func (s *Sender) setReceipt(index int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.position.Receipt = index
	return saveState(s.path, s.position)
}

// SendReceipts sends some of the receipts that have not gone yet, and says how
// many. One goroutine at a time may call it.
func (s *Sender) SendReceipts(ctx context.Context, from *ledger.Ledger) (int, error) {
	size, err := from.Size()
	if err != nil {
		return 0, err
	}
	s.mu.Lock()
	next := s.position.Receipt
	s.mu.Unlock()
	if next > size {
		return 0, hint.Wrap(fmt.Errorf("%d receipts have been sent and the ledger has only %d, so it was "+
			"cut or replaced", next, size),
			"send it with --ledger-from 0, to a receiver with a new --out")
	}
	var records []Record
	for ; next < size && len(records) < ledgerBatch; next++ {
		receipt, err := from.Get(next)
		if err != nil {
			return 0, err
		}
		records = append(records, Record{Receipt: receipt.Line()})
	}
	if len(records) == 0 {
		return 0, nil
	}
	if err := s.Send(ctx, records); err != nil {
		return 0, err
	}
	return len(records), s.setReceipt(next)
}
