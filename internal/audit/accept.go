package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

const (
	acceptanceVersion = 1
	// ShortDigest is how much of a finding's digest is shown, and the least that names it.
	ShortDigest = 12
)

// Acceptances are the findings that the user has looked at and accepts. They
// live in the state folder, one file each, and nothing in an artifact adds to them.
type Acceptances struct{ dir string }

// AcceptancesIn returns those kept in a state folder.
func AcceptancesIn(stateDir string) *Acceptances {
	return &Acceptances{filepath.Join(stateDir, "audit", "accepted")}
}

// acceptance is the stored format, which docs/formats/audit.md describes.
type acceptance struct {
	Version int          `json:"version"`
	Digest  string       `json:"digest"`
	Rule    finding.Rule `json:"rule"`
	Path    string       `json:"path"`
	Line    int          `json:"line"`
	Time    time.Time    `json:"time"`
}

func (a *Acceptances) path(digest string) string { return filepath.Join(a.dir, digest+".json") }

func (a *Acceptances) has(digest string) (bool, error) {
	if a == nil {
		return false, nil
	}
	data, err := textfile.Read(a.path(digest), maxAcceptance)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var stored acceptance
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && (stored.Version != acceptanceVersion || stored.Digest != digest) {
		err = fmt.Errorf("it is of format %d, or for another finding", stored.Version)
	}
	if err != nil {
		return false, hint.Wrap(fmt.Errorf("cannot read the acceptance %q: %w", a.path(digest), err),
			"remove that file, and accept the finding again")
	}
	return true, nil
}

// store records that a finding is accepted, or that it no longer is.
func (a *Acceptances) store(f finding.Finding) error {
	if !f.Accepted {
		if err := os.Remove(a.path(f.Digest)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.Marshal(acceptance{
		acceptanceVersion, f.Digest, f.Rule, f.Path, f.Line, time.Now().UTC().Truncate(time.Second),
	})
	if err == nil {
		err = os.MkdirAll(a.dir, 0o700)
	}
	if err == nil {
		err = atomicfile.Write(a.path(f.Digest), append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot store the acceptance: %w", err)
	}
	return nil
}

// storeAcceptance puts a new one into one place, and takes a revoked one out of both.
func (a *Auditor) storeAcceptance(ctx context.Context, f finding.Finding) error {
	if a.Baseline != nil && a.Baseline.Records {
		if err := a.Baseline.store(ctx, f); err != nil || f.Accepted {
			return err
		}
	}
	return a.Accepted.store(f)
}

// markAccepted sets Accepted in each finding, and returns those whose state the
// user has just changed.
func (a *Auditor) markAccepted(findings []finding.Finding) (changes []finding.Finding, err error) {
	for i, f := range findings {
		if !f.Blocks() {
			if findings[i].Accepted, err = a.Accepted.has(f.Digest); err != nil {
				return nil, err
			}
			findings[i].Accepted = findings[i].Accepted || a.Baseline.has(f.Digest)
		}
	}
	for n, prefix := range slices.Concat(a.Accept, a.Revoke) {
		accepting := n < len(a.Accept)
		i := slices.IndexFunc(findings, func(f finding.Finding) bool {
			return strings.HasPrefix(f.Digest, strings.ToLower(prefix))
		})
		switch {
		case a.Accepted == nil:
			return nil, errors.New("there is no place to keep accepted findings")
		case len(prefix) < ShortDigest || i < 0:
			return nil, hint.Wrap(fmt.Errorf("no finding of this audit has the digest %q; a digest changes "+
				"with its file", prefix),
				"audit again, and copy the %d characters after a finding", ShortDigest)
		case !accepting && a.Baseline.has(findings[i].Digest) && !a.Baseline.Records:
			return nil, hint.Wrap(fmt.Errorf("finding %s is accepted in the baseline of your settings", prefix),
				"revoke it there with --baseline %s", a.Baseline.path)
		case accepting && findings[i].Blocks():
			return nil, hint.Wrap(fmt.Errorf("finding %s (%s) always blocks, so it cannot be accepted", prefix,
				findings[i].Rule),
				"remove or change what it cites, then audit again")
		}
		for j := range findings { // two declarations may name one package
			if findings[j].Digest == findings[i].Digest {
				findings[j].Accepted = accepting
			}
		}
		changes = append(changes, findings[i])
	}
	return changes, nil
}
