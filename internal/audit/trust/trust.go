// Package trust is the policy of an audit: one pure function from signals to a
// grade, a tier and a verdict.
package trust

import (
	"fmt"

	"github.com/airlock/airlock/internal/audit/finding"
)

// A Verdict says what to do with an artifact.
type Verdict string

// The verdicts.
const (
	Allow      Verdict = "allow"
	Quarantine Verdict = "quarantine"
	Block      Verdict = "block"
)

// ExitCode is 0 for allow, 1 for quarantine and 2 for anything else, so it
// also orders verdicts by strictness.
func (v Verdict) ExitCode() int {
	switch v {
	case Allow:
		return 0
	case Quarantine:
		return 1
	}
	return 2
}

// A Tier says how far an artifact may be trusted, and on what evidence.
type Tier string

// The tiers, most trusted first.
const (
	Trialled   Tier = "trialled"   // allowed after it was read and every entry point was run
	Scanned    Tier = "scanned"    // allowed, but not all of it was seen running
	Restricted Tier = "restricted" // use only inside a sandbox until a person has looked
	Untrusted  Tier = "untrusted"  // do not install
)

// Coverage says whether the stages that were switched on saw all that will run.
type Coverage string

// The coverages. Accepting a finding does not change them.
const (
	Complete Coverage = "complete"
	Partial  Coverage = "partial"
)

// Signals is all that the policy looks at. The order of findings does not matter.
type Signals struct {
	Findings []finding.Finding
	Trial    finding.Status
}

// A Decision is the policy's answer.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	Grade   string  `json:"grade"`
	Tier    Tier    `json:"tier"`
	Reason  string  `json:"reason"`
	// Coverage is empty in a stored report that predates it.
	Coverage Coverage `json:"coverage,omitempty"`
}

// A tally counts kinds of finding, not findings, so that a large artifact is
// not punished for doing one thing in many places.
type tally struct {
	canary, judgedLeak, critical bool
	high, medium                 int // rules that reach at least this severity
	unexamined, trialFailed      bool
	partial                      bool
}

// The first row that applies decides. Every condition stays true when findings
// are added, so more findings never give a milder verdict.
var policy = [...]struct {
	applies func(tally) bool
	grade   string
	verdict Verdict
	reason  string
}{
	{func(t tally) bool { return t.canary }, "F", Block, "it touched a canary secret in the trial"},
	{func(t tally) bool { return t.critical }, "F", Block, "it has a critical finding"},
	{func(t tally) bool { return t.judgedLeak }, "F", Block, "the judge found exfiltration"},
	{func(t tally) bool { return t.high >= 2 }, "D", Quarantine, "it has high findings of several kinds"},
	{func(t tally) bool { return t.high == 1 }, "C", Quarantine, "it has a high finding"},
	{func(t tally) bool { return t.medium >= 3 }, "C", Quarantine, "it has medium findings of three or more kinds"},
	{func(t tally) bool { return t.trialFailed }, "C", Quarantine,
		"the trial was asked for and failed, so it is not called clean"},
	{func(t tally) bool { return t.unexamined }, "C", Quarantine, "part of what will run was not examined"},
	{func(t tally) bool { return t.medium > 0 }, "B", Allow, "it has medium findings that are worth a look"},
	{func(tally) bool { return true }, "A", Allow, "nothing of concern was found"},
}

// Decide applies the policy. An accepted finding does not count, unless it is
// of a kind that always blocks.
func Decide(signals Signals) Decision {
	t := count(signals)
	for _, row := range policy {
		if row.applies(t) {
			d := Decision{
				row.verdict, row.grade, tierOf(row.verdict, signals.Trial == finding.Ran && !t.partial), row.reason,
				Complete,
			}
			if t.partial {
				d.Coverage = Partial
			}
			return d
		}
	}
	panic(fmt.Sprintf("the policy has no row for %+v", t))
}

func count(signals Signals) tally {
	t := tally{trialFailed: signals.Trial == finding.Failed, partial: signals.Trial == finding.Failed}
	worst := map[finding.Rule]finding.Severity{}
	for _, f := range signals.Findings {
		t.canary = t.canary || f.Signal == finding.CanaryTouch
		t.judgedLeak = t.judgedLeak || f.Signal == finding.JudgedExfiltration
		t.critical = t.critical || f.Blocks() && f.Signal != finding.JudgedExfiltration
		t.partial = t.partial || f.Rule == finding.NotExamined || f.Rule.LeavesUnseen() && f.Severity >= finding.Medium
		switch {
		case f.Accepted:
		case f.Rule == finding.NotExamined: // which is no evidence of harm, so it adds to no other finding
			t.unexamined = t.unexamined || f.Severity >= finding.High
		default:
			worst[f.Rule] = max(worst[f.Rule], f.Severity)
		}
	}
	for _, severity := range worst {
		if severity >= finding.High {
			t.high++
		}
		if severity >= finding.Medium {
			t.medium++
		}
	}
	return t
}

func tierOf(verdict Verdict, ranInFull bool) Tier {
	switch {
	case verdict == Block:
		return Untrusted
	case verdict == Quarantine:
		return Restricted
	case ranInFull:
		return Trialled
	}
	return Scanned
}
