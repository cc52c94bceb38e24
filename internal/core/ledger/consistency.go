package ledger

import (
	"errors"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/airlock/airlock/internal/base/hint"
)

// ErrRewritten is wrapped by the error for a checkpoint that the ledger contradicts.
var ErrRewritten = errors.New("the ledger no longer starts with the receipts of its checkpoint")

// Extends makes sure that c is of this ledger's first receipts. It goes by the
// index, which is quick; only [Ledger.Verify] reads every receipt.
func (l *Ledger) Extends(c Checkpoint) error {
	return l.reading(func(s *store) error { return s.extends(c) })
}

func (s *store) extends(c Checkpoint) error {
	root, err := tlog.TreeHash(min(c.Size, s.index.size), &s.index)
	if err == nil && Hash(root) != c.Root {
		return hint.Wrap(ErrRewritten, "see what changed with: airlock verify-chain")
	}
	return err
}

// Consistency returns the RFC 6962 proof that c extends the ledger's first
// oldSize receipts, which is what a witness asks for.
func (l *Ledger) Consistency(oldSize int64, c Checkpoint) (proof tlog.TreeProof, err error) {
	if oldSize == 0 {
		return nil, nil
	}
	err = l.reading(func(s *store) error {
		if err := s.extends(c); err != nil {
			return err
		}
		proof, err = tlog.ProveTree(c.Size, oldSize, &s.index)
		return err
	})
	return proof, err
}
