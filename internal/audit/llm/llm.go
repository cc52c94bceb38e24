// Package llm is the stage of an audit in which a model reads the artifact.
//
// The model can only add findings. Its answer has no verdict and no way to
// withdraw anything, and a finding counts only if its quotation is in the file
// that it names. So an artifact that talks the model round gains nothing over
// an audit without a model.
package llm

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/core/model"
)

// Stage is the judge.
type Stage struct{ Model *model.Client }

// Evidence says what the model saw and what was made of its answer.
type Evidence struct {
	Model string `json:"model"`
	// NotShown lists text files that were left out, in whole or in part.
	NotShown []string `json:"not_shown,omitempty"`
	// Discarded counts findings whose quotation is not in the artifact.
	Discarded int         `json:"discarded"`
	Usage     model.Usage `json:"usage"`
}

// Examine asks the model about each part of the artifact, all at once. It fails
// if no part got a usable answer.
func (s Stage) Examine(ctx context.Context, sbom *recon.SBOM) (finding.Outcome, error) {
	parts, notShown := divide(sbom)
	if len(parts) == 0 {
		return finding.Outcome{Status: finding.Skipped, Detail: "there is no text to read", Findings: unexamined(sbom, nil)}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	answers := make([]struct {
		answer
		reply model.Reply
		err   error
	}, len(parts))
	var requests sync.WaitGroup
	for i, part := range parts {
		requests.Go(func() {
			a := &answers[i]
			a.reply, a.err = s.Model.ChatJSON(ctx, request(sbom, part), []byte(schema), &a.answer)
		})
	}
	requests.Wait()

	evidence := Evidence{Model: s.Model.Name(), NotShown: notShown}
	outcome := finding.Outcome{Status: finding.Ran, Facts: map[string]string{"model": evidence.Model}}
	outcome.Findings = unexamined(sbom, notShown)
	var failures []error
	for _, a := range answers {
		if evidence.Usage.Add(a.reply.Usage); a.err != nil {
			failures = append(failures, a.err)
			continue
		}
		for _, claim := range a.Findings {
			if f, ok := claim.verified(sbom); ok {
				outcome.Findings = append(outcome.Findings, f)
			} else {
				evidence.Discarded++
			}
		}
	}
	if len(failures) == len(parts) {
		return finding.Outcome{}, failures[0]
	}
	notes := []string{"read by " + evidence.Model}
	if len(notShown) > 0 {
		outcome.Status, notes = finding.Partial, append(notes, fmt.Sprintf("files beyond its limit: %d", len(notShown)))
	}
	if len(failures) > 0 {
		outcome.Status, notes = finding.Partial, append(notes, fmt.Sprintf("%d of %d requests failed: %v", len(failures), len(parts), failures[0]))
		outcome.Findings = append(outcome.Findings, finding.Finding{
			Rule: finding.NotExamined, Severity: finding.High, Path: ".",
			Message: "the model gave no answer for part of the text; audit again, or leave it out with --no-llm",
		})
	}
	if evidence.Discarded > 0 {
		notes = append(notes, fmt.Sprintf("findings dropped because their quotation does not exist: %d", evidence.Discarded))
	}
	outcome.Detail, outcome.Evidence = strings.Join(notes, "; "), evidence
	return outcome, nil
}

// unexamined reports the files that an agent loads or runs, and the model did not see whole.
func unexamined(sbom *recon.SBOM, notShown []string) (findings []finding.Finding) {
	report := func(path, why string) {
		findings = append(findings, finding.Finding{
			Rule: finding.NotExamined, Severity: finding.High, Path: path,
			Message: why + "; read it yourself, then --accept this finding",
		})
	}
	active := activeFiles(sbom)
	for _, name := range notShown {
		if active[name] {
			report(name, "is beyond what the model is shown")
		}
	}
	for _, file := range sbom.Files {
		if active[file.Path] && isWithheld(sbom, file) {
			report(file.Path, "is run, but looks like a file of secrets, so the model was not shown it")
		}
	}
	if len(findings) == 0 && len(notShown) > 0 {
		report(".", "has more text than the model is shown")
		findings[0].Severity = finding.Low
	}
	return findings
}
