// Package judge decides whether a patch does what some checks ask.
//
// The patch, and all code that runs once it is applied, is hostile. So the
// checks, the tree and the patch are each read once; expected values stay
// outside every sandbox; and only the comparison made here can grant a pass.
// Where tests are the evidence, what is compared is their runner's report, and
// tests that must fail are slipped in among them to show up one that lies.
package judge

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/suite"
)

// The verdicts. Invalid is about the checks, and says nothing of the patch.
const (
	Pass    = checks.Pass
	Fail    = checks.Fail
	Invalid = "invalid"
)

// What a verdict rests on.
const (
	// ByOutputs is cases, whose outputs are compared outside.
	ByOutputs = "outputs"
	// ByTests is what a runner inside has reported.
	ByTests = "tests"
)

// NotRun is a case's result on a side that was never reached.
const NotRun = "not run"

// A Request names a patch and what judges it.
type Request struct {
	// Dir is the unpatched project; empty means the current folder.
	Dir string
	// Checks and Patch are the files' bytes. ChecksName is for messages.
	Checks, Patch []byte
	ChecksName    string
	Evidence
	Tier   sandbox.Tier
	Limits sandbox.Limits
	Setup
	OnStep step.Listener
}

// Evidence says which tests, beside the checks, must show the fix. With any, the checks may be nil.
type Evidence struct {
	// TestPatch is a patch that adds or corrects them, or nil.
	TestPatch []byte
	// TestsFromPatch takes them from the patch that is judged.
	TestsFromPatch bool
}

func (e Evidence) given() bool { return e.TestPatch != nil || e.TestsFromPatch }

// Setup says what goes into the frozen tree, and how it is prepared.
type Setup struct {
	// Hide lists paths that are left out of it.
	Hide []string
	// KeepSecrets leaves in the files that look like secrets.
	KeepSecrets bool
	// NoPrepare installs no dependencies.
	NoPrepare bool
	// Allow and HostPorts open more than the package registries while they are installed.
	Allow, HostPorts []string
}

// Preparation returns how to prepare for checks whose own commands, if any, are given.
func (s Setup) Preparation(commands *[][]string) frozen.Preparation {
	if s.NoPrepare {
		commands = &[][]string{}
	}
	return frozen.Preparation{Commands: commands, Allow: s.Allow, HostPorts: s.HostPorts}
}

// A Result is a verdict with its grounds. Its texts may quote the patch and its output.
type Result struct {
	Verdict string `json:"verdict"`
	// Evidence is [ByOutputs] or [ByTests].
	Evidence string `json:"evidence"`
	// Reasons says why the verdict is not a pass.
	Reasons []string     `json:"reasons"`
	Cases   []CaseResult `json:"cases"`
	Suite   *SuiteResult `json:"suite,omitempty"`
	Tests   *TestsResult `json:"tests,omitempty"`
	// Notes says what the verdict does not cover.
	Notes   []string       `json:"notes"`
	Digests Digests        `json:"digests"`
	Tier    string         `json:"tier"`
	Receipt ledger.Receipt `json:"receipt"`
}

// Digests name what was judged, as the receipt does.
type Digests struct {
	Tree      string `json:"tree"`
	Checks    string `json:"checks,omitempty"`
	Patch     string `json:"patch,omitempty"`
	TestPatch string `json:"test_patch,omitempty"`
}

// A CaseResult holds [Pass], [Fail] or [NotRun] for each side.
type CaseResult struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Why says how the case failed on the last side that it ran on.
	Why string `json:"why,omitempty"`
}

// A SuiteResult says what the project's own tests did.
type SuiteResult struct {
	suite.Comparison
	// Tests counts those that the unpatched tree named, and Runs the runs on each side.
	Tests int `json:"tests"`
	Runs  int `json:"runs"`
	// Changed lists the tests that no longer pass, as the checks allow.
	Changed []string `json:"changed,omitempty"`
}

// A TestsResult says what the tests that are evidence have shown.
type TestsResult struct {
	Files   []string `json:"files"`
	Command []string `json:"command"`
	// Runner names the report that was read.
	Runner string `json:"runner"`
	// Fixed lists the tests that fail before the patch and pass after it.
	Fixed []string `json:"fixed"`
	// Changed lists the old tests that were edited or removed.
	Changed []string `json:"changed"`
	// Canaries counts the tests that Airlock slipped in and that were reported as failed.
	Canaries int `json:"canaries"`
}

// object adds a reason about some names, and remark a note, if there are any.
func (r *Result) object(what string, names []string) {
	if len(names) > 0 {
		r.Reasons = append(r.Reasons, what+": "+Some(names))
	}
}

func (r *Result) remark(what string, names []string) {
	if len(names) > 0 {
		r.Notes = append(r.Notes, what+": "+Some(names))
	}
}

func (r *Result) objectToBuild(failure string) {
	if failure != "" {
		r.Reasons = append(r.Reasons, "the build fails after the patch: "+failure)
	}
}

// ParseChecks returns the request's checks, or what is wrong with it before any work is done.
func (r Request) ParseChecks() (*checks.Checks, error) {
	name := cmp.Or(r.ChecksName, "the checks")
	switch {
	case r.TestPatch != nil && r.TestsFromPatch:
		return nil, hint.New("the tests cannot come from two places", "leave out --test-patch, or --tests-from-patch")
	case r.given():
		return checks.ParseBesideTests(name, r.Checks)
	}
	return checks.Parse(name, r.Checks)
}

// Run judges a patch. An error means that there is no verdict.
func Run(ctx context.Context, request Request) (_ *Result, err error) {
	request.Checks, request.TestPatch = bytes.Clone(request.Checks), bytes.Clone(request.TestPatch)
	text, sealed, evidence := request.Checks, bytes.Clone(request.Patch), request.Evidence
	parsed, err := request.ParseChecks()
	if err != nil {
		return nil, err
	}
	book, err := ledger.OpenUser()
	if err != nil {
		return nil, err
	}
	tree, err := frozen.Freeze(ctx, frozen.Options{
		Dir: request.Dir, Tier: request.Tier, Limits: request.Limits, Env: parsed.Env, OnStep: request.OnStep,
		Hide: request.Hide, Withhold: [][]byte{text, sealed, evidence.TestPatch}, KeepSecrets: request.KeepSecrets,
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	if err := tree.Prepare(ctx, request.Preparation(parsed.Prepare)); err != nil {
		return nil, err
	}
	basis := Basis{Checks: parsed, Evidence: evidence}
	if text != nil {
		basis.Digest = ledger.Digest(text)
	}
	baseline, err := Establish(ctx, tree, basis, request.OnStep)
	if err != nil {
		return nil, err
	}
	return baseline.Judge(ctx, book, sealed)
}
