package console

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/ledger/witness"
)

type ledgerState struct {
	// Keys is the key file.
	Keys       string            `json:"keys"`
	Checkpoint ledger.Checkpoint `json:"checkpoint"`
	Witnesses  witness.Status    `json:"witnesses"`
	// Problem says why the settings' witnesses cannot be used.
	Problem *problem `json:"witness_problem,omitempty"`
}

func (s *server) ledgerState(*http.Request) (any, error) {
	var state ledgerState
	group, err := witness.Load()
	if !errors.Is(err, witness.ErrNone) {
		state.Problem = problemOf(err)
	}
	if state.Witnesses, err = group.Status(s.Ledger); err != nil {
		return nil, err
	}
	if state.Checkpoint, err = s.Ledger.Checkpoint(); err != nil {
		return nil, err
	}
	keys, err := s.Ledger.Keys()
	state.Keys = keys.String()
	return state, err
}

func (s *server) export(*http.Request) (any, error) {
	return download{"receipts.jsonl", s.Ledger.Export}, nil
}

func (s *server) verifyLedger(r *http.Request) (any, error) {
	type verdict struct {
		Intact bool `json:"intact"`
		*ledger.Report
		*ledger.Fault
	}
	report, err := s.Ledger.Verify(r.Context(), ledger.Trust{})
	if fault, ok := errors.AsType[*ledger.Fault](err); ok {
		return verdict{Fault: fault}, nil
	}
	return verdict{Intact: true, Report: &report}, err
}

func (s *server) searchReceipts(r *http.Request) (any, error) {
	query := r.URL.Query()
	page, err := s.Ledger.Search(r.Context(), ledger.Query{
		Text: query.Get("q"), Kind: query.Get("kind"), Decision: query.Get("decision"),
		Before: int64(number(r, "before")), Limit: number(r, "limit"),
	})
	page.Receipts = orEmpty(page.Receipts)
	return page, err
}

func receiptIndex(r *http.Request) (int64, error) {
	index, err := strconv.ParseInt(r.PathValue("index"), 10, 64)
	if err != nil || index < 0 {
		return 0, hint.Wrap(refuse(http.StatusBadRequest, "%.80q is not a receipt's index", r.PathValue("index")),
			"receipts are numbered from 0")
	}
	return index, nil
}

func (s *server) getReceipt(r *http.Request) (any, error) {
	index, err := receiptIndex(r)
	if err != nil {
		return nil, err
	}
	return s.Ledger.Get(index)
}

func (s *server) prove(r *http.Request) (any, error) {
	index, err := receiptIndex(r)
	if err != nil {
		return nil, err
	}
	group, err := witness.Load()
	if err != nil && !errors.Is(err, witness.ErrNone) {
		return nil, err
	}
	proof, _, err := group.Prove(s.Ledger, index)
	return proof, err
}

// orEmpty makes a list that is JSON's [] and never null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
