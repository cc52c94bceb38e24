package audit

import (
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/pin"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trial"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
)

// Pinned sums up a new pin.
type Pinned struct {
	Path  string `json:"path"`
	Files int    `json:"files"`
	// Behaviour is nil unless an MCP server answered in the trial.
	Behaviour *pin.Behaviour `json:"behaviour,omitempty"`
	Receipt   ledger.Receipt `json:"receipt"`
}

// sincePin returns a finding for each file that differs from the target's pin.
func (a *Auditor) sincePin(t *target.Target, sbom *recon.SBOM) ([]finding.Finding, error) {
	const mostShown = 20
	path := pin.PathOf(t)
	switch {
	case a.Pin && (a.Pins == nil || a.Ledger == nil):
		return nil, errors.New("there is no place to keep a pin")
	case a.Pin && path == "" && !a.pinWhatFits:
		return nil, hint.Wrap(fmt.Errorf("cannot pin %q: a pin is of an installed folder or file", t.Name),
			"install it, then pin its folder, as in airlock audit --pin node_modules/NAME")
	case a.Pin || a.Pins == nil || path == "":
		return nil, nil
	}
	pinned, err := a.Pins.Get(path)
	if pinned == nil {
		return nil, err
	}
	var findings []finding.Finding
	changes := pinned.Changes(sbom, nil)
	for i, change := range changes[:min(len(changes), mostShown)] {
		message := "was " + change.How + " since it was pinned"
		if more := len(changes) - mostShown; i == mostShown-1 && more > 0 {
			message += fmt.Sprintf(", as were %d more", more)
		}
		findings = append(findings, finding.Finding{
			Rule: finding.PinBroken, Severity: finding.High, Path: change.Path,
			Message: message + "; --pin takes it as it is now",
		})
	}
	return findings, nil
}

// pin records a target that is not blocked, once that has its receipt.
func (a *Auditor) pin(report *Report) error {
	if !a.Pin || report.Verdict == trust.Block || pin.PathOf(report.Target) == "" {
		return nil
	}
	evidence, _ := report.Stage(finding.Trial).Evidence.(*trial.Evidence)
	p, err := pin.New(report.Target, report.SBOM, evidence)
	if err != nil {
		return err
	}
	p.Audit = report.Receipt.Index
	receipt, err := a.Ledger.Append(ledger.Entry{
		Kind: "pin", Decision: "pinned", Subject: map[string]string{"artifact": "sha256:" + p.Digest, "pin": p.Sum()},
		Context: map[string]any{"path": p.Path, "audit": p.Audit},
	})
	if err != nil {
		return fmt.Errorf("cannot write the pin's receipt, so nothing is pinned: %w", err)
	}
	report.Pin = &Pinned{p.Path, len(p.Files), p.Behaviour, receipt}
	return a.Pins.Put(p)
}

// Unpin forgets the pin of a path, which need not exist any more, and returns the pinned path.
func (a *Auditor) Unpin(name string) (string, error) {
	path := pin.Resolve(name)
	if !a.Pins.Has(path) {
		return "", hint.Wrap(fmt.Errorf("%q is not pinned", name),
			"name the folder or file that was given to --pin")
	}
	if _, err := a.Ledger.Append(ledger.Entry{
		Kind: "pin", Decision: "unpinned", Context: map[string]any{"path": path},
	}); err != nil {
		return "", fmt.Errorf("cannot write the receipt, so the pin stays: %w", err)
	}
	return path, a.Pins.Remove(path)
}
