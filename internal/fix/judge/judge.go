// Package judge decides whether a patch does what some checks ask.
//
// The patch, and all code that runs once it is applied, is hostile. So the
// checks, the tree and the patch are each read once; expected values stay
// outside every sandbox; and only the comparison made here can grant a pass.
package judge

import (
	"bytes"
	"cmp"
	"context"
	"errors"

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

// NotRun is a case's result on a side that was never reached.
const NotRun = "not run"

// A Request names a patch and what judges it.
type Request struct {
	// Dir is the unpatched project; empty means the current folder.
	Dir string
	// Checks and Patch are the files' bytes. ChecksName is for messages.
	Checks, Patch []byte
	ChecksName    string
	Tier          sandbox.Tier
	Limits        sandbox.Limits
	Setup
	OnStep step.Listener
}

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
	// Reasons says why the verdict is not a pass.
	Reasons []string     `json:"reasons"`
	Cases   []CaseResult `json:"cases"`
	Suite   *SuiteResult `json:"suite,omitempty"`
	// Notes says what the verdict does not cover.
	Notes   []string       `json:"notes"`
	Digests Digests        `json:"digests"`
	Tier    string         `json:"tier"`
	Receipt ledger.Receipt `json:"receipt"`
}

// Digests name what was judged, as the receipt does.
type Digests struct {
	Tree   string `json:"tree"`
	Checks string `json:"checks,omitempty"`
	Patch  string `json:"patch,omitempty"`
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
}

// Run judges a patch. An error means that there is no verdict.
func Run(ctx context.Context, request Request) (_ *Result, err error) {
	text, sealed := bytes.Clone(request.Checks), bytes.Clone(request.Patch)
	parsed, err := checks.Parse(cmp.Or(request.ChecksName, "the checks"), text)
	if err != nil {
		return nil, err
	}
	book, err := ledger.OpenUser()
	if err != nil {
		return nil, err
	}
	tree, err := frozen.Freeze(ctx, frozen.Options{
		Dir: request.Dir, Tier: request.Tier, Limits: request.Limits, Env: parsed.Env, OnStep: request.OnStep,
		Hide: request.Hide, Withhold: [][]byte{text, sealed}, KeepSecrets: request.KeepSecrets,
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	if err := tree.Prepare(ctx, request.Preparation(parsed.Prepare)); err != nil {
		return nil, err
	}
	baseline, err := Establish(ctx, tree, parsed, ledger.Digest(text), request.OnStep)
	if err != nil {
		return nil, err
	}
	return baseline.Judge(ctx, book, sealed)
}
