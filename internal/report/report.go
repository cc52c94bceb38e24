// Package report answers "what should I worry about?" for a run, by plain rules
// over its timeline and its changes. It joins a run with the gate's knowledge of
// commands. It only reads, and prints nothing.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/run"
)

// Kind names the rule behind a [Concern].
type Kind string

// The kinds of concern.
const (
	Secret      Kind = "secret"      // a try at a file that holds one
	Placeholder Kind = "placeholder" // what stands for a secret was sent to a host that it is not for
	Harmful     Kind = "harmful"     // a command that the gate calls so
	Request     Kind = "request"     // one that a grant refused, or sent only after approval
	Host        Kind = "host"        // one that is unusual, or was refused
	Test        Kind = "test"        // deleted or skipped
	RunsLater   Kind = "runs-later"  // a file that something on the user's machine would run
	Dependency  Kind = "dependency"  // a new one
	Mismatch    Kind = "mismatch"    // the kernel saw a change that no tool call asked for
	Incomplete  Kind = "incomplete"  // something could not be looked at
)

// gravest orders the kinds.
var gravest = []Kind{Secret, Placeholder, Harmful, Request, Host, Test, RunsLater, Dependency, Mismatch, Incomplete}

// A Concern is one thing that deserves a look.
type Concern struct {
	Kind Kind `json:"kind"`
	// Message is one line that is safe to show.
	Message string `json:"message"`
}

// A Report lists a run's concerns, the gravest kind first. After ordinary work it has none.
type Report struct {
	Concerns []Concern `json:"concerns"`
}

// Of examines a run, which may be live. What it cannot read is a concern itself.
func Of(ctx context.Context, r *run.Run) Report {
	x := NewExaminer(r)
	err := timeline.Events(r.TimelinePath(), func(e timeline.Event) error {
		x.Observe(e)
		return ctx.Err()
	})
	x.failed(err)
	x.addNamedSecrets()
	x.addTraffic()
	if last := r.Last().Changes; last == nil || !last.Empty() {
		diff, err := r.Diff(ctx)
		if x.failed(err); err == nil {
			x.examineChanges(diff)
		}
	}
	return x.report()
}

// First returns up to n concerns, in their order. Every kind has its turn before
// any has a second, so that a flood of one hides no other.
func (r Report) First(n int) []Concern {
	turns, order := make([]int, len(r.Concerns)), make([]int, len(r.Concerns))
	for i, c := range r.Concerns {
		if order[i] = i; i > 0 && r.Concerns[i-1].Kind == c.Kind {
			turns[i] = turns[i-1] + 1
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turns[a], turns[b]) })
	var first []Concern
	for _, i := range slices.Sorted(slices.Values(order[:min(n, len(order))])) {
		first = append(first, r.Concerns[i])
	}
	return first
}

// findings collects concerns, one for each subject of a kind.
type findings struct {
	byKind  map[Kind][]string
	places  map[Concern]int // with the subject for a message
	surplus map[Kind]int
}

// add keeps the last message for a subject.
func (f *findings) add(kind Kind, subject, format string, args ...any) {
	if f.byKind == nil {
		f.byKind, f.places, f.surplus = map[Kind][]string{}, map[Concern]int{}, map[Kind]int{}
	}
	message := visible.Line(fmt.Sprintf(format, args...))
	if i, known := f.places[Concern{kind, subject}]; known {
		f.byKind[kind][i] = message
	} else if len(f.byKind[kind]) < maxPerKind {
		f.places[Concern{kind, subject}] = len(f.byKind[kind])
		f.byKind[kind] = append(f.byKind[kind], message)
	} else {
		f.surplus[kind]++
	}
}

func (f *findings) has(kind Kind, subject string) bool {
	_, known := f.places[Concern{kind, subject}]
	return known
}

func (f *findings) failed(err error) {
	if err != nil {
		f.add(Incomplete, err.Error(), "%s", strings.ReplaceAll(hint.Text(err), "\n", "; "))
	}
}

func (f *findings) report() Report {
	r := Report{Concerns: []Concern{}}
	for _, kind := range gravest {
		for _, message := range f.byKind[kind] {
			r.Concerns = append(r.Concerns, Concern{kind, message})
		}
		if more := f.surplus[kind]; more > 0 {
			r.Concerns = append(r.Concerns, Concern{kind, fmt.Sprintf("and up to %d more of this kind", more)})
		}
	}
	return r
}

// some names the first few of a list.
func some(names []string) string {
	shown := make([]string, min(len(names), maxNamed))
	for i := range shown {
		shown[i] = brief(names[i])
	}
	if more := len(names) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

func brief(text string) string { return timeline.Shorten(text, maxQuoted) }
