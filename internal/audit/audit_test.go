package audit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/core/ledger"
)

const benign = "../../examples/benign-skill"

type stageFunc func() (finding.Outcome, error)

func (f stageFunc) Examine(context.Context, *recon.SBOM) (finding.Outcome, error) { return f() }

func TestAStageThatFailsIsNotCalledClean(t *testing.T) {
	for name, auditor := range map[string]*Auditor{
		"failed trial": {Trial: stageFunc(func() (finding.Outcome, error) { return finding.Outcome{}, errors.New("no walls") })},
		"failed judge": {Judge: stageFunc(func() (finding.Outcome, error) { return finding.Outcome{}, errors.New("no answer") })},
		"crash":        {Judge: stageFunc(func() (finding.Outcome, error) { panic("a fault") })},
		"self-acceptance": {Judge: stageFunc(func() (finding.Outcome, error) {
			return finding.Outcome{Findings: []finding.Finding{{Severity: finding.High, Accepted: true}}}, nil
		})},
	} {
		if report, err := auditor.Audit(context.Background(), benign); err != nil || report.Verdict != trust.Quarantine {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}
}

func TestTheHistoryKeepsTheNewest(t *testing.T) {
	state := t.TempDir()
	receipts, err := ledger.Open(state)
	if err != nil {
		t.Fatal(err)
	}
	history := HistoryIn(state)
	history.keep = 2
	for range 3 {
		if _, err := (&Auditor{Ledger: receipts, History: history}).Audit(context.Background(), benign); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := history.Get(0); !errors.Is(err, ErrNoReport) {
		t.Errorf("the oldest report: %v", err)
	}
	if err := os.WriteFile(history.path(1), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if list, err := history.List(); len(list) != 1 || list[0].ID != 2 || err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format must be named, and hide nothing else: %+v, %v", list, err)
	}
}

func TestANewLedgerOverwritesNoReport(t *testing.T) {
	history := HistoryIn(t.TempDir())
	var hashes []ledger.Hash
	for range 2 {
		receipts, err := ledger.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			report, err := (&Auditor{Ledger: receipts, History: history}).Audit(t.Context(), benign)
			if err != nil || *report.ID != int64(len(hashes)) {
				t.Fatalf("%+v, %v", report, err)
			}
			hashes = append(hashes, report.Receipt.Hash)
		}
	}
	for id, want := range hashes {
		if report, err := history.Get(int64(id)); err != nil || report.Receipt.Hash != want {
			t.Errorf("report %d: %+v, %v", id, report, err)
		}
	}
}

func TestAReportThatDiffersFromItsReceiptIsRefused(t *testing.T) {
	state := t.TempDir()
	receipts, err := ledger.Open(state)
	if err != nil {
		t.Fatal(err)
	}
	history := HistoryIn(state)
	if _, err := (&Auditor{Ledger: receipts, History: history}).Audit(t.Context(), benign+"/../malicious-skill"); err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(history.path(0))
	if _, intact := history.Get(0); err != nil || intact != nil {
		t.Fatal(err, intact)
	}
	summary, report, _ := strings.Cut(string(stored), "\n")
	for old, forged := range map[string]string{
		`"verdict":"block"`: `"verdict":"allow"`, `"grade":"F"`: `"grade":"A"`, `"tier":"untrusted"`: `"tier":"trialled"`,
		`"coverage":"complete"`: `"coverage":"partial"`, `"reason":"`: `"reason":"x`, `"target":{"name":"`: `"target":{"name":"x`,
		`"severity":"critical"`: `"severity":"low"`, `"status":"skipped"`: `"status":"ran"`, `"description":"`: `"description":"x`,
	} {
		if err := os.WriteFile(history.path(0), []byte(summary+"\n"+strings.Replace(report, old, forged, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := history.Get(0); err == nil || !strings.Contains(err.Error(), "differs from its receipt") {
			t.Errorf("with %s: %v", forged, err)
		}
	}
}

// testdata/v1 is a state folder's audit data as format 1 was first written.
func TestFormat1StillOpens(t *testing.T) {
	const state = "testdata/v1"
	auditor := &Auditor{Accepted: AcceptancesIn(state)}
	report, err := auditor.Audit(context.Background(), filepath.Join(state, "run.sh"))
	if err != nil || len(report.Findings) != 1 || !report.Findings[0].Accepted {
		t.Fatalf("the stored acceptance no longer applies: %+v, %v", report, err)
	}
	stored, err := HistoryIn(state).Get(1)
	report.Coverage = "" // which it predates
	if err != nil || stored.Decision != report.Decision || stored.Findings[0] != report.Findings[0] || stored.SBOM.Digest != report.SBOM.Digest {
		t.Errorf("the stored report is %+v, %v", stored, err)
	}
}
