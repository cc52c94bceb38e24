package audit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// historyVersion is that of the format in docs/formats/audit.md.
const historyVersion = 1

// ErrNoReport means that the history holds no audit with that id.
var ErrNoReport = errors.New("no such audit is kept")

// A History keeps the reports of the newest audits. Their receipts stay in the
// ledger for good.
type History struct {
	dir  string
	keep int
}

// HistoryIn returns the history in a state folder.
func HistoryIn(stateDir string) *History {
	return &History{filepath.Join(stateDir, "audit", "reports"), keptReports}
}

// A Summary is an audit's line in a list. Target is hostile text.
type Summary struct {
	Version int `json:"version"`
	// ID is the index of the audit's receipt, unless reports of an earlier ledger are in the way.
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Target string    `json:"target"`
	trust.Decision
	Findings int `json:"findings"`
}

func (h *History) path(id int64) string {
	return filepath.Join(h.dir, strconv.FormatInt(id, 10)+".jsonl")
}

// add stores a report that has its receipt, and drops the oldest beyond the limit.
func (h *History) add(ctx context.Context, r *Report) error {
	err := h.store(ctx, r)
	if err != nil {
		return hint.Wrap(fmt.Errorf("cannot store the audit's report: %w", err),
			"check that %q can be written", h.dir)
	}
	ids, err := h.ids()
	for _, id := range ids[min(h.keep, len(ids)):] {
		_ = os.Remove(h.path(id)) // another audit may have been first; the next one tries again
	}
	return err
}

func (h *History) store(ctx context.Context, r *Report) error {
	if err := os.MkdirAll(h.dir, 0o700); err != nil {
		return err
	}
	lock, err := filelock.Folder(h.dir).Wait(ctx, filelock.Exclusive)
	if err != nil {
		return err
	}
	defer lock.Close()
	ids, err := h.ids()
	if err != nil {
		return err
	}
	// A new ledger counts from 0 again. Only an audit that ran beside this one may be ahead of it.
	id := r.Receipt.Index
	if len(ids) > 0 && ids[0] >= id {
		if newest, err := h.read(ids[0], nil); err != nil || !newest.Time.After(r.Receipt.Time) ||
			slices.Contains(ids, id) {
			id = ids[0] + 1
		}
	}
	r.ID = &id
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	summary := Summary{historyVersion, id, r.Receipt.Time, r.Target.Name, r.Decision, len(r.Findings)}
	if err := errors.Join(encoder.Encode(summary), encoder.Encode(r)); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(h.path(id), lines.Bytes(), 0o600)
}

// ids returns the newest first.
func (h *History) ids() ([]int64, error) {
	entries, err := os.ReadDir(h.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list past audits: %w", err)
	}
	var ids []int64
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".jsonl")
		if id, err := strconv.ParseInt(name, 10, 64); ok && err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids, nil
}

// List returns the audits that are kept, newest first. A damaged file does not
// hide the others: they are returned along with an error that names it.
func (h *History) List() ([]Summary, error) {
	ids, err := h.ids()
	list := []Summary{}
	for _, id := range ids {
		summary, readErr := h.read(id, nil)
		if readErr == nil {
			list = append(list, summary)
		} else if !errors.Is(readErr, ErrNoReport) {
			err = errors.Join(err, readErr)
		}
	}
	return list, err
}

// Get returns a past report as its JSON has it, so without the files' contents.
// One that differs from the receipt in it is an error.
func (h *History) Get(id int64) (*Report, error) {
	report := new(Report)
	if _, err := h.read(id, report); err != nil {
		return nil, err
	}
	return report, nil
}

func (h *History) read(id int64, report *Report) (Summary, error) {
	var summary Summary
	f, err := os.Open(h.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return summary, hint.Wrap(fmt.Errorf("audit %d: %w", id, ErrNoReport),
			"the newest %d are; audit the target again", h.keep)
	}
	if err != nil {
		return summary, err
	}
	defer f.Close()
	decoder := json.NewDecoder(bufio.NewReader(io.LimitReader(f, maxStoredReport)))
	err = decoder.Decode(&summary)
	if err == nil && summary.Version != historyVersion {
		err = fmt.Errorf("it is of format %d, and this Airlock reads %d", summary.Version, historyVersion)
	}
	if err == nil && report != nil {
		var stored json.RawMessage
		if err = decoder.Decode(&stored); err == nil {
			err = report.decode(stored)
		}
		report.ID = &id
	}
	if err != nil {
		return summary, hint.Wrap(fmt.Errorf("cannot read the report %q: %w", h.path(id), err),
			"remove that file and audit again, or update Airlock if a newer one wrote it")
	}
	return summary, nil
}
