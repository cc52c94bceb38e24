package suite

import (
	"maps"
	"slices"
)

// Whole stands for the suite itself in a [Comparison], where no test's name
// accounts for how it ended.
const Whole = "(the suite as a whole)"

// A Comparison sorts the tests that did not simply pass.
type Comparison struct {
	// Regressions failed, were skipped or vanished in every run after the patch,
	// and in none before it.
	Regressions []string `json:"regressions"`
	// Flaky tests changed their result on one and the same tree.
	Flaky []string `json:"flaky"`
	// AlreadyFailing tests failed in every run, before and after.
	AlreadyFailing []string `json:"already_failing"`
}

// Compare takes at least one run on each side. More runs can only turn
// regressions into flaky tests.
func Compare(before, after []Report) Comparison {
	c := Comparison{Regressions: []string{}, Flaky: []string{}, AlreadyFailing: []string{}}
	names := map[string]Status{}
	for _, report := range slices.Concat(before, after) {
		maps.Copy(names, report.Tests)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		// Some runners name only failures, so silence is bad only for a test
		// that was seen to pass.
		passed := slices.ContainsFunc(before, func(r Report) bool { return r.Tests[name] == Passed })
		bad := func(r Report) bool { return r.Tests[name] == Failed || passed && r.Tests[name] != Passed }
		c.sort(name, count(before, bad), count(after, bad), len(before), len(after))
	}
	// A limit, or a failure that no test owns up to, counts against the whole.
	unexplained := func(r Report) bool {
		return r.Stopped || !r.OK && !r.Any(Failed)
	}
	c.sort(Whole, count(before, unexplained), count(after, unexplained), len(before), len(after))
	return c
}

func (c *Comparison) sort(name string, badBefore, badAfter, runsBefore, runsAfter int) {
	switch {
	case badBefore == 0 && badAfter == runsAfter:
		c.Regressions = append(c.Regressions, name)
	case badBefore == runsBefore && badAfter == runsAfter:
		c.AlreadyFailing = append(c.AlreadyFailing, name)
	case badBefore%runsBefore != 0 || badAfter%runsAfter != 0:
		c.Flaky = append(c.Flaky, name)
	}
}

func count(reports []Report, is func(Report) bool) (n int) {
	for _, report := range reports {
		if is(report) {
			n++
		}
	}
	return n
}
