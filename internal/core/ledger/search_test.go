package ledger

import (
	"errors"
	"slices"
	"testing"
)

func TestSearchPagesNewestFirst(t *testing.T) {
	l := newLedger(t, 300)
	must(l.Append(Entry{Kind: "note", Decision: "kept", Context: map[string]any{"kind": "exec", "file": "Café & Co"}}))
	for name, c := range map[string]struct {
		query   Query
		matches func(i int64) bool
	}{
		"all":          {Query{}, func(int64) bool { return true }},
		"kind":         {Query{Kind: "exec", Limit: 25}, func(i int64) bool { return i%3 == 0 && i < 300 }},
		"both":         {Query{Kind: "run", Decision: "deny", Limit: 7}, func(i int64) bool { return i%6 == 1 }},
		"escaped text": {Query{Text: "café & CO"}, func(i int64) bool { return i == 300 }},
		"digest":       {Query{Text: Digest([]byte("0"))}, func(i int64) bool { return i == 0 }},
		"before":       {Query{Before: 129, Limit: 1}, func(i int64) bool { return i < 129 }},
		"nothing":      {Query{Text: "absent"}, func(int64) bool { return false }},
	} {
		var got, want []int64
		for i := int64(300); i >= 0; i-- {
			if c.matches(i) {
				want = append(want, i)
			}
		}
		for query := c.query; ; {
			page := must(l.Search(t.Context(), query))
			for _, r := range page.Receipts {
				got = append(got, r.Index)
			}
			if query.Before = page.Next; page.Next == 0 {
				break
			}
			if query.Limit > 0 && len(page.Receipts) != query.Limit {
				t.Errorf("%s: a page of %d", name, len(page.Receipts))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestGetBeyondTheLedger(t *testing.T) {
	l := newLedger(t, 2)
	for _, index := range []int64{-1, 2} {
		if _, err := l.Get(index); !errors.Is(err, ErrNoReceipt) {
			t.Errorf("%d: got %v", index, err)
		}
	}
}
