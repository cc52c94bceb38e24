// Package finding is what the stages of an audit have in common: a [Finding]
// cites one place in the artifact, and an [Outcome] is all that a stage has to
// say.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Stage names one of the five steps of an audit.
type Stage string

// The stages, in order.
const (
	Recon Stage = "recon"
	Scan  Stage = "scan"
	Judge Stage = "judge"
	Trial Stage = "trial"
	Trust Stage = "trust"
)

// Severity says how much a finding weighs.
type Severity int

// The severities, lightest first.
const (
	Info     Severity = iota // worth knowing; never changes a grade
	Low                      // common in honest extensions
	Medium                   // honest sometimes; several kinds together quarantine
	High                     // a person must look: quarantines
	Critical                 // no honest reading: blocks
)

var severityNames = [...]string{"info", "low", "medium", "high", "critical"}

func (s Severity) String() string {
	if s < Info || s > Critical {
		return fmt.Sprintf("severity(%d)", int(s))
	}
	return severityNames[s]
}

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error {
	i := slices.Index(severityNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a severity: use one of %s", text, strings.Join(severityNames[:], ", "))
	}
	*s = Severity(i)
	return nil
}

// A Signal marks a finding that blocks whatever its severity.
type Signal string

// The signals.
const (
	CanaryTouch        Signal = "canary-touch"        // the trial saw a planted secret read, shown or sent
	JudgedExfiltration Signal = "judged-exfiltration" // the model cited text that sends private data away
)

// A Place is a line of a file in the artifact. Line 0 means the whole file.
type Place struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// A Finding is one thing that a stage saw. Its strings may hold the artifact's
// text, so they are hostile.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Path     string   `json:"path"`
	Line     int      `json:"line"`
	// Excerpt is the cited text. If a stage leaves it empty, the audit fills it
	// in from Path and Line.
	Excerpt string `json:"excerpt"`
	// Message is one clause in lower case. It is part of the digest, so it must
	// not hold anything that changes from run to run.
	Message string `json:"message"`
	// Source is where the data came from, when the finding is the end of a flow.
	Source *Place `json:"source,omitempty"`
	Signal Signal `json:"signal,omitempty"`

	// Content is the digest of what is cited, if that is no file of the artifact's.
	Content string `json:"-"`

	// The audit sets the rest.
	Stage    Stage  `json:"stage"`
	Digest   string `json:"digest"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Place returns what the finding cites.
func (f Finding) Place() Place { return Place{f.Path, f.Line} }

// Blocks reports whether the finding blocks by itself, always.
func (f Finding) Blocks() bool { return f.Severity >= Critical || f.Signal != "" }

// Sort puts the gravest findings first, and the rest in the order of the files.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message),
		)
	})
}
