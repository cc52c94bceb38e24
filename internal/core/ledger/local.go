package ledger

import (
	"context"
	"io"
)

// Export writes every receipt to w, one a line, oldest first. It copies the log
// as it is, so that damage too can be exported and examined.
func (l *Ledger) Export(w io.Writer) error {
	return l.locked(func(s *store) error {
		s.log.Unlock()
		_, err := io.Copy(w, io.NewSectionReader(s.log, 0, s.length))
		return err
	})
}

// Verify is [VerifyChain] for the ledger itself, which is also held to every
// checkpoint that witnesses have cosigned. If trust has no keys the ledger's own
// are used, and if it has a policy but no checkpoint, the newest that satisfies it.
func (l *Ledger) Verify(ctx context.Context, trust Trust) (report Report, err error) {
	// Read before the log is measured, these cannot be ahead of it.
	cosigned, err := l.Cosigned()
	if err != nil {
		return Report{}, err
	}
	if newest, ok := trust.Policy.Newest(cosigned); ok && trust.Checkpoint == nil {
		trust.Checkpoint = &newest
	}
	err = l.locked(func(s *store) error {
		if trust.Keys.log == "" {
			secret, err := s.loadSecret()
			if err != nil {
				return err
			}
			trust.Keys = secret.keys
		}
		s.log.Unlock()
		if report, err = verifyChain(ctx, io.NewSectionReader(s.log, 0, s.length), trust, cosigned); err != nil {
			return err
		}
		if _, err := s.index.offset(s.index.size); err == nil && report.Receipts < s.index.size {
			return faultf(CauseTruncated, "it is missing: the log ends after %d receipts, and once had %d",
				report.Receipts, s.index.size).at(report.Receipts, 0)
		}
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	return report, nil
}
