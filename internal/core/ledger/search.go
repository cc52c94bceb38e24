package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
)

// ErrNoReceipt is wrapped by the error for an index that the ledger has not reached.
var ErrNoReceipt = errors.New("there is no such receipt")

// Size returns how many receipts the ledger has.
func (l *Ledger) Size() (size int64, err error) {
	err = l.reading(func(s *store) error {
		size = s.index.size
		return nil
	})
	return size, err
}

// Get returns the receipt at index. It does not verify the signature.
func (l *Ledger) Get(index int64) (r Receipt, err error) {
	err = l.reading(func(s *store) error {
		if err := s.has(index); err != nil {
			return err
		}
		r, err = s.receipt(index)
		return err
	})
	return r, err
}

func (s *store) has(index int64) error {
	if index < 0 || index >= s.index.size {
		return hint.Wrap(fmt.Errorf("%w: %d (the ledger has %d, numbered from 0)", ErrNoReceipt, index, s.index.size),
			"list them with: airlock receipts")
	}
	return nil
}

// A Query selects receipts. The zero Query selects the newest 50.
type Query struct {
	Kind     string
	Decision string
	Text     string // anywhere in the receipt; the case of ASCII letters is ignored

	Before int64 // only receipts with a lower index; 0 starts at the newest
	Limit  int   // at most 1,000 are returned
}

// A Page is part of the answer to a [Query].
type Page struct {
	Receipts []Receipt `json:"receipts"` // newest first
	Next     int64     `json:"next"`     // Before for the next page; 0 if there is none
	Size     int64     `json:"size"`     // of the whole ledger
}

// Search returns the newest receipts that match q, unverified. It reads back
// from q.Before only as far as it must, and keeps no writer waiting.
func (l *Ledger) Search(ctx context.Context, q Query) (page Page, err error) {
	const stride = 128 // receipts to a read
	limit := min(cmp.Or(max(q.Limit, 0), defaultPage), maxPage)
	filter := newFilter(q)
	err = l.reading(func(s *store) error {
		page = Page{Receipts: []Receipt{}, Size: s.index.size}
		var block []byte
		for end := min(cmp.Or(q.Before, page.Size), page.Size); end > 0 && ctx.Err() == nil; end -= stride {
			start := max(0, end-stride)
			if block, err = s.readBlock(block, start, end); err != nil {
				return err
			}
			if !filter.mayMatch(block) {
				continue
			}
			lines := bytes.Split(block[:len(block)-1], []byte("\n"))
			if int64(len(lines)) != end-start {
				return errIndexDamaged
			}
			for i, line := range slices.Backward(lines) {
				if !filter.mayMatch(line) {
					continue
				}
				r, fault := parse(bytes.Clone(line))
				switch {
				case fault != nil || r.Index != start+int64(i):
					return s.damaged(start + int64(i))
				case !filter.matches(&r):
				case len(page.Receipts) == limit:
					page.Next = r.Index + 1
					return nil
				default:
					page.Receipts = append(page.Receipts, r)
				}
			}
		}
		return ctx.Err()
	})
	return page, err
}

// readBlock returns the lines of receipts start to end-1, in buffer if they fit.
func (s *store) readBlock(buffer []byte, start, end int64) ([]byte, error) {
	from, fromErr := s.index.offset(start)
	to, toErr := s.index.offset(end)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	if from >= to || to > s.length {
		return nil, errIndexDamaged
	}
	buffer = slices.Grow(buffer[:0], int(to-from))[:to-from]
	_, err := s.log.ReadAt(buffer, from)
	return buffer, err
}

// A filter rules out most receipts by their bytes, before any is parsed.
type filter struct {
	query   Query
	members [][]byte
	text    []byte // escaped, in lower case
	folded  []byte // scratch
}

func newFilter(q Query) *filter {
	f := &filter{query: q, text: bytes.ToLower(appendEscaped(nil, q.Text))}
	// Without its opening quote, the commonest of bytes, a name is found sooner.
	if q.Kind != "" {
		f.members = append(f.members, appendString([]byte(`kind":`), q.Kind))
	}
	if q.Decision != "" {
		f.members = append(f.members, appendString([]byte(`sion":`), q.Decision))
	}
	return f
}

func (f *filter) mayMatch(lines []byte) bool {
	for _, member := range f.members {
		if !bytes.Contains(lines, member) {
			return false
		}
	}
	if len(f.text) == 0 {
		return true
	}
	f.folded = append(f.folded[:0], lines...)
	for i, c := range f.folded {
		if c-'A' <= 'Z'-'A' {
			f.folded[i] = c + 'a' - 'A'
		}
	}
	return bytes.Contains(f.folded, f.text)
}

// matches settles what mayMatch cannot: a context may have a member "kind" too.
func (f *filter) matches(r *Receipt) bool {
	return cmp.Or(f.query.Kind, r.Kind) == r.Kind && cmp.Or(f.query.Decision, r.Decision) == r.Decision
}
