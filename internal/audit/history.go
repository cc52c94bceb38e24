package audit

import (
	"bufio"
	"bytes"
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
	// ID is the index of the audit's receipt.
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
func (h *History) add(r *Report) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	summary := Summary{historyVersion, r.Receipt.Index, r.Receipt.Time, r.Target.Name, r.Decision, len(r.Findings)}
	err := errors.Join(encoder.Encode(summary), encoder.Encode(r), os.MkdirAll(h.dir, 0o700))
	if err == nil {
		err = atomicfile.WriteUnsynced(h.path(summary.ID), lines.Bytes(), 0o600)
	}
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
		if err = decoder.Decode(report); err == nil && (report.Target == nil || report.Bill == nil) {
			err = errors.New("it lacks the target or the artifact")
		}
	}
	if err != nil {
		return summary, hint.Wrap(fmt.Errorf("cannot read the report %q: %w", h.path(id), err),
			"update Airlock, or remove that file and audit again")
	}
	return summary, nil
}
