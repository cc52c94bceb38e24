package ledger

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var appended atomic.Int64

// Appended returns how many receipts this process has added to any ledger, so
// that a program can tell at no cost whether there is news for the witnesses.
func Appended() int64 { return appended.Load() }

// Append records an entry, and returns once its receipt would survive a power
// cut. After an error there is no receipt, and the action must not go ahead.
// Concurrent calls share their writes to the disk.
func (l *Ledger) Append(entry Entry) (Receipt, error) {
	receipts, err := l.AppendBatch([]Entry{entry})
	if err != nil {
		return Receipt{}, err
	}
	return receipts[0], nil
}

// AppendBatch is [Ledger.Append] for entries that get consecutive places. An
// error means that none was recorded; a crash may keep the first few. A batch
// has room for about 10,000 small entries.
func (l *Ledger) AppendBatch(entries []Entry) ([]Receipt, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	batch, err := newBatch(entries)
	if err == nil {
		err = l.queue.submit(batch, l.commit)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write a receipt: %w", err)
	}
	return batch.receipts, nil
}

func newBatch(entries []Entry) (*batch, error) {
	b := &batch{receipts: make([]Receipt, len(entries))}
	for i, entry := range entries {
		if entry.Kind == KindRotation {
			return nil, errors.New("only a rotation of the key may have the kind " + KindRotation)
		}
		draft, err := entry.draft()
		if err != nil {
			return nil, err
		}
		b.receipts[i] = draft
		b.size += draft.sizeBound()
	}
	if b.size > maxCommit {
		return nil, fmt.Errorf("a batch of %d entries is over the limit of %d bytes", len(entries), maxCommit)
	}
	return b, nil
}

// commit finishes drafts and puts them on disk.
func (l *Ledger) commit(drafts []*Receipt) error {
	return l.indexed(func(s *store) error {
		secret, err := s.loadSecret()
		if err != nil {
			return err
		}
		return s.append(drafts, secret.keys, l.signerFor(secret))
	})
}

func (l *Ledger) signerFor(secret secret) *signer {
	cached := l.signer.Load()
	if cached == nil || cached.seed != secret.seed {
		cached = newSigner(secret.seed)
		l.signer.Store(cached)
	}
	return cached
}

// append chains drafts to the last receipt, signs them and writes them.
func (s *store) append(drafts []*Receipt, keys Keys, signer *signer) error {
	prev, err := s.head(keys, signer)
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	for i, r := range drafts {
		r.Log, r.Index, r.Time = keys.log, s.index.size+int64(i), now
		r.Key, r.Prev = signer.public, prev
		r.Hash = r.contentHash()
		prev = r.Hash
	}
	sealAll(drafts, signer)

	// The index is read before the log is written, so that a damaged one stops
	// the commit while it can still be tried again.
	pending, err := s.index.grow(s.length)
	if err != nil {
		return err
	}
	var lines []byte
	for _, r := range drafts {
		lines = append(append(lines, r.line...), '\n')
		pending.add(r.line)
	}
	if err := s.write(lines); err != nil {
		return err
	}
	appended.Add(int64(len(drafts)))
	_ = pending.flush() // the receipts are safe, and the next use catches the index up
	return nil
}

// head returns the hash that the next receipt links to, after making sure that
// what signer adds there will verify.
func (s *store) head(keys Keys, signer *signer) (Hash, error) {
	var last Receipt
	due := keys.at(s.index.size)
	if s.index.size > 0 {
		var err error
		if last, err = s.receipt(s.index.size - 1); err != nil {
			return Hash{}, err
		}
		due = last.Key
		if next, ok := last.nextKey(); ok {
			due = next
		}
	}
	if due != signer.public || keys.at(s.index.size) != signer.public {
		return Hash{}, s.needsRestore(fmt.Errorf("%q is not the key that signs the next receipt of %q",
			s.path(secretFile), s.path(logFile)))
	}
	return last.Hash, nil
}

// sealAll signs receipts and gives them their lines. The chain runs through
// hashes and not signatures, so a large commit can use every core.
func sealAll(receipts []*Receipt, signer *signer) {
	const worthAThread = 8
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(receipts)); i = next.Add(1) - 1 {
			r := receipts[i]
			r.signature = signer.sign(r.signedMessage())
			r.line = r.encode(make([]byte, 0, r.sizeBound()), true)
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(receipts)/worthAThread) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
