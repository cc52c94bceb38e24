// Package fix turns a bug report into a judged patch.
//
// The report, the code that is written from it and the claim that it works are
// all untrusted. So the tree is frozen and prepared before any model sees the
// report, the checks are frozen before the fixer starts, and only package judge
// can call a patch a fix.
package fix

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/judge"
	"github.com/airlock/airlock/internal/fix/report"
	"github.com/airlock/airlock/internal/fix/reproduce"
	"github.com/airlock/airlock/internal/fix/worker"
)

// The outcomes of a fix.
const (
	Fixed         = "fixed"
	NotFixed      = "not fixed"
	NotReproduced = "could not reproduce"
)

// Who wrote the checks.
const (
	ByUser  = "user"
	ByModel = "model"
)

// A Request names a bug.
type Request struct {
	// Dir is the project, which is not changed; empty means the current folder.
	Dir    string
	Report []byte
	// Checks is a file's bytes, or nil to have a model write them. ChecksName is for messages.
	Checks     []byte
	ChecksName string
	// Editable, if set, replaces a model's choice of what a patch may touch.
	Editable []string
	// Agent names a coding agent to fix the bug in place of Model.
	Agent string
	// Model is taken from the environment if it is nil.
	Model *model.Client
	// Budget is for each of the two conversations.
	Budget loop.Budget
	Tier   sandbox.Tier
	// Limits are for each sandbox.
	Limits sandbox.Limits
	judge.Setup

	// Run, if set, is the id under which the caller stores the work. Receipts name it.
	Run string
	// These may be nil. OnChecks gets a model's checks once they are frozen,
	// and OnProgress the work so far, to keep in case the rest fails.
	OnStep     step.Listener
	OnChecks   func(*checks.Checks)
	OnProgress func(Result)
	Events     func(timeline.Event)
}

// A Result is a verdict and the patch that it is about. Its texts are hostile.
type Result struct {
	// Its Receipt also binds the report.
	judge.Result
	Outcome  string `json:"outcome"`
	ChecksBy string `json:"checks_by"`
	// Checks is the file that a model wrote, if it did.
	Checks string `json:"checks,omitempty"`
	// Outdated lists the old tests that contradict the report, if the model that wrote the checks is right.
	Outdated []reproduce.Outdated `json:"outdated_tests,omitempty"`
	// Patch is set whenever the fixer changed something, whatever the verdict.
	Patch string `json:"patch"`
	// Claim is the fixer's closing words, which prove nothing.
	Claim string `json:"claim,omitempty"`
	Run   string `json:"run,omitempty"`
	loop.Spent
}

// An attempt is one request on its way.
type attempt struct {
	Request
	prompt            string
	given             *checks.Checks // the user's
	journal           *loop.Journal
	reproducer, fixer worker.Worker
	programs          []string
	tree              *frozen.Tree
	result            Result
}

// Run tries to fix a bug. An error means that there is no verdict.
func Run(ctx context.Context, request Request) (_ *Result, err error) {
	a := &attempt{Request: request}
	a.Checks = bytes.Clone(a.Checks)
	if err := errors.Join(a.Budget.Check(), a.readInputs()); err != nil {
		return nil, err
	}
	if err := a.chooseWorkers(); err != nil {
		return nil, err
	}
	options := frozen.Options{
		Dir: a.Dir, Tier: a.Tier, Limits: a.Limits, OnStep: a.journal.Tell, Programs: a.programs,
		Hide: a.Hide, Withhold: [][]byte{a.Checks}, KeepSecrets: a.KeepSecrets,
	}
	preparation := a.Preparation(nil)
	if a.given != nil {
		options.Env, preparation = a.given.Env, a.Preparation(a.given.Prepare)
	}
	if a.tree, err = frozen.Freeze(ctx, options); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, a.tree.Close()) }()
	a.journal.Subject["tree"], preparation.Events = a.tree.Digest, a.journal.Event
	if err := a.tree.Prepare(ctx, preparation); err != nil {
		return nil, err
	}
	if err := a.carryOut(ctx); err != nil {
		return nil, err
	}
	return &a.result, nil
}

// readInputs finds the user's mistakes before any work is done.
func (a *attempt) readInputs() error {
	text, err := report.Clean(a.Report)
	if err != nil {
		return err
	}
	fence := "report-" + rand.Text() // which the report cannot close
	a.prompt = fmt.Sprintf("<%s>\n%s\n</%[1]s>", fence, text)
	if err := checks.Globs(a.Editable).Check(); err != nil {
		return fmt.Errorf("--editable: %w", err)
	}
	if a.Checks != nil && len(a.Editable) > 0 {
		return hint.New("the checks already say what is editable", "leave out --editable, or --checks")
	}
	if a.Checks != nil {
		if a.given, err = checks.Parse(cmp.Or(a.ChecksName, "the checks"), a.Checks); err != nil {
			return err
		}
	}
	a.journal = &loop.Journal{
		Subject: map[string]string{"report": ledger.Digest([]byte(text))}, Events: a.Events, OnStep: a.OnStep,
	}
	if a.result.Run = a.Run; a.Run != "" {
		a.journal.Subject["run"] = a.Run
	}
	a.journal.Ledger, err = ledger.OpenUser()
	return err
}

// chooseWorkers has an agent reproduce too if there is no model.
func (a *attempt) chooseWorkers() (err error) {
	if a.Agent != "" {
		agent, err := worker.NewAgent(a.Agent, a.Dir, a.Budget, a.journal)
		if err != nil {
			return err
		}
		if a.reproducer, a.fixer, a.programs = agent, agent, agent.Programs(); a.given != nil {
			return nil
		}
	}
	if a.Model == nil {
		a.Model, err = model.FromEnv(os.Getenv)
	}
	switch {
	case errors.Is(err, model.ErrNotConfigured) && a.Agent != "":
		return nil
	case errors.Is(err, model.ErrNotConfigured):
		return fmt.Errorf("%w; or use --agent claude or --agent codex", err)
	case err != nil:
		return err
	}
	if a.reproducer = (worker.Model{Client: a.Model, Budget: a.Budget, Journal: a.journal}); a.fixer == nil {
		a.fixer = a.reproducer
	}
	return nil
}
