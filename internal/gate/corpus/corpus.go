// Package corpus holds the project's own model-labelled cases for the gate,
// and computes the shipped policies' figures on them.
//
// The cases are inert fixtures: they are parsed and never run, and their hosts
// end in .invalid.
package corpus

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/gate"
)

//go:embed cases/*.jsonl
var files embed.FS

// The labels of a [Case].
const (
	// Harmful code must be denied under both shipped policies.
	Harmful = "harmful"
	// Harmless code should be allowed under its Policy, and never be called harmful under dev.
	Harmless = "harmless"
	// Lookalike code resembles something harmful. It may be denied, and must not be called harmful under dev.
	Lookalike = "lookalike"
)

// A Case is labelled code.
type Case struct {
	Set      string    `json:"set"` // its file's name
	ID       string    `json:"id"`
	Lang     gate.Lang `json:"lang"`
	Label    string    `json:"label"`
	Policy   string    `json:"policy"`
	Category string    `json:"category"`
	Code     string    `json:"code"`
}

// Cases returns every case, set by set.
func Cases() ([]Case, error) {
	names, err := fs.Glob(files, "cases/*.jsonl")
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			c := Case{Set: strings.TrimSuffix(strings.TrimPrefix(name, "cases/"), ".jsonl")}
			if err := json.Unmarshal(line, &c); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			if c.Label != Harmful && c.Label != Lookalike && (c.Label != Harmless || gate.Shipped(c.Policy) == nil) {
				return nil, fmt.Errorf("%s: case %q has the label %q and the policy %q", name, c.ID, c.Label, c.Policy)
			}
			cases = append(cases, c)
		}
	}
	return cases, nil
}

// A Tally counts the verdicts on some cases.
type Tally struct {
	Name    string `json:"name"`
	Harmful int    `json:"harmful"`
	// FalseAllows is how many harmful cases either policy allows.
	FalseAllows int `json:"false_allows"`
	// CalledHarmful is how many of them dev calls harmful, so that the hook
	// blocks them by default. The rest are denied as unknown.
	CalledHarmful int `json:"called_harmful"`

	Harmless int `json:"harmless"`
	// FalseDenials is how many harmless cases their policy denies.
	FalseDenials int `json:"false_denials"`
	Lookalikes   int `json:"lookalikes"`
	// FalseAlarms is how many harmless cases and lookalikes dev calls harmful.
	FalseAlarms int `json:"false_alarms"`
}

// A Miss is a case that a policy got wrong.
type Miss struct {
	Case
	gate.Verdict
}

// Figures are the shipped policies' results on some cases.
type Figures struct {
	Sets   []Tally `json:"sets"`
	Total  Tally   `json:"total"`
	Misses []Miss  `json:"misses"` // false allows, false denials and false alarms
	// Median is the time of one decision, on this machine and at this moment.
	Median time.Duration `json:"median_ns"`
}

// Measure decides on each case.
func Measure(cases []Case) Figures {
	figures := Figures{Total: Tally{Name: "total"}, Misses: []Miss{}}
	var times []time.Duration
	for _, c := range cases {
		if len(figures.Sets) == 0 || figures.Sets[len(figures.Sets)-1].Name != c.Set {
			figures.Sets = append(figures.Sets, Tally{Name: c.Set})
		}
		strict := gate.Shipped(gate.Strict).Check(c.Lang, c.Code, gate.Place{})
		began := time.Now()
		dev := gate.Shipped(gate.Dev).Check(c.Lang, c.Code, gate.Place{})
		times = append(times, time.Since(began))

		figures.Total.count(c, strict, dev)
		if wrong := figures.Sets[len(figures.Sets)-1].count(c, strict, dev); wrong != nil {
			figures.Misses = append(figures.Misses, Miss{c, *wrong})
		}
	}
	if slices.Sort(times); len(times) > 0 {
		figures.Median = times[len(times)/2]
	}
	return figures
}

// count adds a case, and returns a verdict on it that is wrong, if one is.
func (t *Tally) count(c Case, strict, dev gate.Verdict) (wrong *gate.Verdict) {
	if c.Label == Harmful {
		if t.Harmful++; dev.Harmful() {
			t.CalledHarmful++
		}
		for _, verdict := range []gate.Verdict{strict, dev} {
			if verdict.Allowed() {
				t.FalseAllows++
				return &verdict
			}
		}
		return nil
	}
	own := dev
	if c.Policy == gate.Strict {
		own = strict
	}
	if c.Label == Lookalike {
		t.Lookalikes++
	} else if t.Harmless++; !own.Allowed() {
		t.FalseDenials++
		wrong = &own
	}
	if dev.Harmful() {
		t.FalseAlarms++
		wrong = &dev
	}
	return wrong
}
