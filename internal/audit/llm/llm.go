// Package llm is the stage of an audit in which a model reads the artifact.
//
// The model can only add findings. Its answer has no verdict and no way to
// withdraw anything, and a finding counts only if its quotation is in the file
// that it names. So an artifact that talks the model round gains nothing over
// an audit without a model.
package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/hint"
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

// A partAnswer is what came of one request.
type partAnswer struct {
	answer
	err error
}

// Examine asks the model about each part of the artifact. It fails if no part
// got a usable answer. A model that cannot read a part whole gets smaller ones.
func (s Stage) Examine(ctx context.Context, sbom *recon.SBOM) (finding.Outcome, error) {
	var (
		parts    [][]excerpt
		notShown []string
		answers  []partAnswer
		usage    model.Usage
	)
	for size := s.partSize(sbom, maxPart); ; size = s.partSize(sbom, size/2) {
		if parts, notShown = divide(sbom, size); len(parts) == 0 {
			const detail = "there is no text to read"
			return finding.Outcome{Status: finding.Skipped, Detail: detail, Findings: unexamined(sbom, nil)}, nil
		}
		answers = s.ask(ctx, sbom, parts, &usage)
		overflowed := func(a partAnswer) bool { return errors.Is(a.err, model.ErrOverflow) }
		if size == minPart || !slices.ContainsFunc(answers, overflowed) {
			break
		}
	}

	evidence := Evidence{Model: s.Model.Name(), NotShown: notShown, Usage: usage}
	outcome := finding.Outcome{Status: finding.Ran, Facts: map[string]string{"model": evidence.Model}}
	outcome.Findings = unexamined(sbom, notShown)
	var failures []error
	for _, a := range answers {
		if a.err != nil {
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
		outcome.Status, notes = finding.Partial, append(notes,
			fmt.Sprintf("%d of %d requests failed: %s", len(failures), len(parts), hint.Text(failures[0])))
		outcome.Findings = append(outcome.Findings, finding.Finding{
			Rule: finding.NotExamined, Severity: finding.High, Path: ".",
			Message: "the model gave no answer for part of the text; audit again, or leave it out with --no-llm",
		})
	}
	if evidence.Discarded > 0 {
		notes = append(notes, fmt.Sprintf("findings dropped because their quotation does not exist: %d",
			evidence.Discarded))
	}
	outcome.Detail, outcome.Evidence = strings.Join(notes, "; "), evidence
	return outcome, nil
}

// partSize returns how much text, up to limit, fits the model's window beside the instructions.
func (s Stage) partSize(sbom *recon.SBOM, limit int) int {
	if room := s.Model.Room(); room > 0 {
		limit = min(limit, room-request(sbom, nil).Size()-2*len(schema))
	}
	return max(limit, minPart)
}

func (s Stage) ask(ctx context.Context, sbom *recon.SBOM, parts [][]excerpt, usage *model.Usage) []partAnswer {
	answers, replies := make([]partAnswer, len(parts)), make([]model.Reply, len(parts))
	var requests errgroup.Group
	var timedOut atomic.Pointer[error] // a server that hangs is waited for once, and not for every part
	requests.SetLimit(maxAtOnce)
	for i, part := range parts {
		requests.Go(func() error {
			a := &answers[i]
			if earlier := timedOut.Load(); earlier != nil {
				a.err = *earlier
				return nil
			}
			replies[i], a.err = s.Model.ChatJSON(ctx, request(sbom, part), []byte(schema), &a.answer)
			if errors.Is(a.err, model.ErrTimeout) {
				timedOut.Store(&a.err)
			}
			return nil
		})
	}
	_ = requests.Wait() // each answer has its own error
	for _, reply := range replies {
		usage.Add(reply.Usage)
	}
	return answers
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
