// Package task has a model do general work: offline analysis of given files, or
// research and forms on given sites. It joins three doors: the loop of package
// fix, the gate for each action, and a run to hold the timeline and the results.
//
// A task has files or the web and never both, so a page cannot talk the model
// into sending the files anywhere.
package task

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/run"
)

// How a task can end.
const (
	Answered   = "answered"
	Unfinished = "unfinished"
)

// A Request says what to do.
type Request struct {
	// Dir is where applying the run puts its files; empty means the current
	// folder. Nothing in it is read.
	Dir  string
	Goal string

	// Inputs are for analysis, whose actions must pass Policy. Nil means the gate's default.
	Inputs []gate.File
	Policy *gate.Policy

	// Allow and HostPorts, if set, give the task a browser that reaches only these.
	Allow, HostPorts []string
	// Approve is asked about each request that may change something. Nil refuses
	// them all. Expiry is how long it has; zero means [approval.DefaultExpiry].
	Approve approval.Approver
	Expiry  time.Duration

	// Model is taken from the environment if it is nil.
	Model  *model.Client
	Budget loop.Budget
	Tier   sandbox.Tier
	// Limits are for each sandbox.
	Limits sandbox.Limits
	OnStep step.Listener
}

func (r Request) browses() bool { return len(r.Allow)+len(r.HostPorts) > 0 }

// A Result is what came of a task. Its texts and files are hostile.
type Result struct {
	Status string `json:"status"`
	Answer string `json:"answer"`
	// Reason says why a task is unfinished.
	Reason    string              `json:"reason,omitempty"`
	Notes     []string            `json:"notes"`
	Citations []Citation          `json:"citations"`
	Forms     []approval.Decision `json:"forms"`
	// Files wait in the run, and applying it puts them into the new folder Folder.
	Files  []File `json:"files"`
	Folder string `json:"folder"`
	Run    string `json:"run"`
	loop.Spent
	Tier    string         `json:"tier"`
	Receipt ledger.Receipt `json:"receipt"`
}

// A trade is one kind of work.
type trade interface {
	// brief fills in the instructions and the tools.
	brief(c *loop.Conversation)
	// finish ends its sandboxes, and adds to the result and to the receipt's facts.
	finish(facts map[string]any) error
}

// A job is one request on its way.
type job struct {
	Request
	journal *loop.Journal
	// scratch is an empty folder in state.
	state, scratch string
	result         Result
}

// Run does a task. After an error, what it had made by then is still in its run.
func Run(ctx context.Context, request Request) (_ *Result, err error) {
	j := &job{Request: request}
	if err := j.check(); err != nil {
		return nil, err
	}
	work, err := scratch.InState(j.state)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.Close()) }()
	j.scratch = work.Dir
	session := run.Session{Argv: []string{"task", j.Goal}, Tier: j.Tier.Name(), Network: "none", Limits: j.Limits}
	if j.browses() {
		session.Network = "locked"
	}
	record, err := run.BeginJob(j.Dir, session)
	if err != nil {
		return nil, err
	}
	r := &j.result
	*r = Result{
		Status: Unfinished, Notes: []string{}, Citations: []Citation{}, Forms: []approval.Decision{},
		Files: []File{}, Folder: "task-" + record.ID, Run: record.ID, Tier: session.Tier,
	}
	j.journal.Subject, j.journal.Events = map[string]string{
		"run": record.ID, "goal": ledger.Digest([]byte(j.Goal)),
	}, record.Events.Add

	ending := run.Ending{Deliver: r.deliver}
	if ending.Failure = j.work(ctx); ending.Failure != nil {
		return nil, breakOff(ctx, record, ending)
	}
	if ending.Receipts = []int64{r.Receipt.Index}; r.Status != Answered {
		ending.ExitCode = 1
	}
	if err := record.End(ctx, ending); err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("the run does not hold all the files: %v", err))
	}
	return r, nil
}

// check finds the user's mistakes before any work is done.
func (j *job) check() (err error) {
	switch j.Goal = strings.TrimSpace(j.Goal); {
	case j.Goal == "" || len(j.Goal) > maxGoal || strings.Contains(j.Goal, "\x00"):
		return hint.Wrap(fmt.Errorf("a task needs a goal, as text of at most %d KiB", maxGoal>>10),
			"airlock task --input sales.csv 'Plot the revenue by month'")
	case j.browses() && len(j.Inputs) > 0:
		return hint.New("a task cannot have both files and the web, since an address can carry data out",
			"run two tasks: one with --allow, and one with --input")
	case j.Expiry < 0:
		return hint.New("the time for an approval cannot be below zero", "write --approval-time 5m")
	}
	if err := errors.Join(j.Budget.Check(), j.network().Check()); err != nil {
		return err
	}
	if j.Model == nil {
		if j.Model, err = model.FromEnv(os.Getenv); err != nil {
			return err
		}
	}
	if j.state, err = state.Dir(); err != nil {
		return err
	}
	j.journal = &loop.Journal{OnStep: j.OnStep}
	j.journal.Ledger, err = ledger.OpenUser()
	return err
}

// work holds the conversation, and signs whatever came of it.
func (j *job) work(ctx context.Context) error {
	begin := newAnalysis
	if j.browses() {
		begin = newResearch
	}
	t, err := begin(ctx, j)
	if err != nil {
		return err
	}
	c := loop.Conversation{
		Model: j.Model, Budget: j.Budget.OrDefault(), Journal: j.journal, Stage: step.Task, Prompt: j.Goal,
	}
	t.brief(&c)
	c.System += fmt.Sprintf("\nYou have %d steps, one for each call of a tool.", c.Budget.Steps)
	end, failure := c.Run(ctx)
	facts := map[string]any{
		"model": j.Model.Name(), "tier": j.result.Tier, "budget": c.Budget, "steps": end.Steps, "usage": end.Usage,
	}
	if failure = errors.Join(failure, t.finish(facts)); failure == nil && end.Steps == 0 {
		failure = end.Failure
	}
	r := &j.result
	if r.Spent, r.Reason = end.Spent, end.Cut; failure == nil && end.Cut == "" {
		r.Status = Answered
		r.addAnswer()
	}
	subject := r.digests()
	maps.Copy(subject, tiers.Digests(j.Tier))
	r.Receipt, err = j.journal.Sign(ledger.Entry{Kind: "task", Decision: r.Status, Subject: subject, Context: facts})
	return errors.Join(failure, err)
}
