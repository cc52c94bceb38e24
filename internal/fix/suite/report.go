// Package suite knows test runners: how to find a project's, how to have it
// name every test, how to read its report, and how to slip failing tests into
// its files. It reads a project through an [io/fs.FS], and runs nothing.
//
// Patched code shares a process with the runner, so every report is hostile.
package suite

import (
	"maps"
	"slices"
	"strings"
)

// A Status is how a test ended. A later one is worse; zero is not having run.
type Status int

// The ways to end.
const (
	Passed Status = iota + 1
	Skipped
	Failed
)

// A Report is one run of a suite.
type Report struct {
	// OK says that it exited with 0, and Stopped that it ran into a limit.
	OK, Stopped bool
	Tests       map[string]Status
}

// AnyPassed reports whether the suite or one of its tests passed.
func (r *Report) AnyPassed() bool { return r.OK || r.Any(Passed) }

// Any reports whether a test ended with status.
func (r *Report) Any(status Status) bool {
	return slices.Contains(slices.Collect(maps.Values(r.Tests)), status)
}

// With returns the names of the tests that ended with status, in order.
func (r *Report) With(status Status) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Tests)), func(name string) bool {
		return r.Tests[name] != status
	})
}

// note joins the parts of a name, and keeps the worst status of tests that share it.
func (r *Report) note(status Status, parts ...string) {
	if r.Tests == nil {
		r.Tests = map[string]Status{}
	}
	name := strings.TrimSpace(strings.Join(parts, " "))
	r.Tests[name] = max(r.Tests[name], status)
}

func statusOf(word string) Status {
	switch strings.ToLower(word) {
	case "pass", "passed", "ok", "✓", "✔":
		return Passed
	case "skip", "skipped", "ignored", "todo", "pending", "disabled":
		return Skipped
	}
	return Failed
}
