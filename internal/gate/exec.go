package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/gate/reason"
)

// WorkDir is an action's working folder inside its sandbox.
const WorkDir = "/work"

// SandboxPlace returns the place in which [Gate.Exec] runs code.
func SandboxPlace() Place { return Place{Project: WorkDir, Home: sandbox.Home} }

// A Gate runs actions. It may be used concurrently.
type Gate struct {
	Policy *Policy
	Tier   sandbox.Tier
	// Limits are filled from [DefaultLimits] where they are zero.
	Limits sandbox.Limits
	// Ledger opens the ledger. It is called while the sandbox is being built,
	// and nothing runs if it fails.
	Ledger func() (*ledger.Ledger, error)

	// Mounts and Env add to each sandbox, as for another Python and a PATH that finds it.
	Mounts []sandbox.Mount
	Env    []string
	// Python, if set, adds to those for code that may start Python; see [PythonOnPath].
	Python func(context.Context) (toolchain.Plan, error)
}

// An Action is proposed code.
type Action struct {
	Lang   Lang
	Code   string
	Inputs []File    // copied into the work folder
	Stdin  io.Reader // may be nil
	// Keep, if set, is a folder on the host in which the work folder is made, so
	// that the files which the code writes come back in [Outcome.Files].
	Keep string
	// Context is added to the receipt's context.
	Context map[string]any
	// Progress, if set, is told of each stage as it starts.
	Progress func(Stage)
	// Events, if set, receives what the code does in its sandbox.
	Events func(timeline.Event)
}

// A Stage is a step on an action's way through the gate.
type Stage string

// The stages, in order. A denied action goes from the first to the last.
const (
	StagePolicy   Stage = "policy"
	StageSandbox  Stage = "sandbox"
	StageVerifier Stage = "verifier"
	StageReceipt  Stage = "receipt"
)

func (a Action) enter(stage Stage) {
	if a.Progress != nil {
		a.Progress(stage)
	}
}

// The statuses of an [Outcome].
const (
	Blocked   = "blocked"   // the policy denied it, and no sandbox was started
	Contained = "contained" // it ran in a sandbox
)

// ExitBlocked is the exit code of blocked code, as a shell has it for what it cannot run.
const ExitBlocked = 126

// exitKilled is the exit code of code that was stopped for its output.
const exitKilled = 137

// An Outcome is what came of an action. Its output and files are hostile.
type Outcome struct {
	Status   string          `json:"status"`
	Reasons  []reason.Reason `json:"reasons"`
	ExitCode int             `json:"exit_code"`
	Stdout   string          `json:"stdout"`
	Stderr   string          `json:"stderr"`
	Files    []File          `json:"files,omitempty"`
	Sandbox  *sandbox.Result `json:"sandbox,omitempty"`
	Verifier []Finding       `json:"verifier,omitempty"`
	Receipt  ledger.Receipt  `json:"receipt"`
}

// Spec returns the walls of an action with at most a mebibyte of inputs that
// keeps no files. A pool can build such sandboxes ahead.
func (g *Gate) Spec() sandbox.Spec {
	work := sandbox.Mount{Target: WorkDir, Access: sandbox.Scratch}
	return sandbox.Spec{Mounts: slices.Concat([]sandbox.Mount{work}, g.Mounts), Limits: g.Limits.Or(DefaultLimits())}
}

// Exec takes an action through the policy, a sandbox, the verifier and the
// ledger. The only effect that an action can have is its output, and that is
// held back until the receipt is on disk: with an error there is no Outcome.
func (g *Gate) Exec(ctx context.Context, action Action) (Outcome, error) {
	if err := errors.Join(ctx.Err(), CheckInputs(action.Inputs)); err != nil {
		return Outcome{}, err
	}
	openLedger := sync.OnceValues(g.Ledger)
	var early sync.WaitGroup
	defer early.Wait()
	early.Go(func() {
		_, _ = openLedger() // its error is read where it is needed
		g.Policy.Digest()
	})

	action.enter(StagePolicy)
	action.Code = CleanCode(action.Code)
	place := SandboxPlace()
	for _, input := range action.Inputs {
		place.ReadOnly = append(place.ReadOnly, path.Join(WorkDir, input.Name))
	}
	verdict := g.Policy.Check(action.Lang, action.Code, place)
	outcome := Outcome{Status: Blocked, Reasons: verdict.Reasons, ExitCode: ExitBlocked}
	var failure error
	if verdict.Allowed() {
		action.enter(StageSandbox)
		failure = g.contain(ctx, action, &outcome, func() error {
			_, err := openLedger()
			return err
		})
		if outcome.Sandbox == nil {
			return Outcome{}, failure // nothing ran
		}
	}

	action.enter(StageReceipt)
	book, err := openLedger()
	if err == nil {
		outcome.Receipt, err = book.Append(g.entry(action, verdict, outcome, failure))
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("the action has no receipt, so its result is withheld: %w", err)
	}
	if failure != nil {
		return Outcome{}, failure
	}
	return outcome, nil
}

// contain runs allowed code, if mayRun agrees once the sandbox stands. It sets
// outcome.Sandbox if the code was started.
func (g *Gate) contain(ctx context.Context, action Action, outcome *Outcome, mayRun func() error) error {
	spec := g.Spec()
	if size := sandbox.Size(totalSize(action.Inputs)); size > sandbox.MiB {
		// The limits are for what the code uses, not for what it is given.
		spec.Limits.Disk += size
		spec.Limits.Memory += size
	}
	cmd := g.command(action)
	if g.Python != nil && (action.Lang == Python || strings.Contains(action.Code, "python")) {
		plan, err := g.Python(ctx)
		if err != nil {
			return err
		}
		spec.Mounts, cmd.Env = append(spec.Mounts, plan.Mounts...), append(cmd.Env, plan.Env...)
	}
	work, err := newWorkFolder(action.Keep, &spec.Mounts[0])
	if err != nil {
		return err
	}
	box, err := session.Start(ctx, session.Spec{Tier: g.Tier, Walls: spec, Dir: WorkDir})
	if err != nil {
		return errors.Join(err, work.remove())
	}
	if err := errors.Join(mayRun(), streamInputs(ctx, box, action.Inputs)); err != nil {
		return errors.Join(err, box.Close(), work.remove())
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &capped.Buffer{MaxHead: MaxOutput, Overflow: stop}, &capped.Buffer{MaxHead: MaxOutput,
		Overflow: stop}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	result, err := box.Run(running, cmd)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		err = nil // it was stopped for its output, which the verifier reports
	}

	action.enter(StageVerifier)
	seen := observations{stdout: stdout, stderr: stderr, survivors: result.Survivors, closeErr: box.Close(), work: work}
	outcome.Files, seen.filesErr = work.collect(action.Inputs)
	seen.removeErr = work.remove()
	outcome.Status, outcome.ExitCode, outcome.Sandbox = Contained, result.ExitCode, &result
	outcome.Stdout, outcome.Stderr, outcome.Verifier = string(stdout.Head()), string(stderr.Head()), seen.findings()
	if (stdout.Cut() || stderr.Cut()) && outcome.ExitCode == 0 {
		outcome.ExitCode = exitKilled // it ended before it could be stopped, and its output is no more whole for that
	}
	return err
}

func (g *Gate) command(action Action) sandbox.Command {
	// Python must not take a file of the work folder for a module of its library.
	env := slices.Concat([]string{
		"PYTHONSAFEPATH=1", "PYTHONDONTWRITEBYTECODE=1", "MPLBACKEND=Agg", "OPENBLAS_NUM_THREADS=2",
	}, g.Env)
	cmd := sandbox.Command{Env: env, Stdin: action.Stdin, Events: action.Events}
	for _, input := range action.Inputs {
		if input.onDisk == nil {
			file := sandbox.File{Path: path.Join(WorkDir, input.Name), Mode: input.mode(), Data: input.Data}
			cmd.Files = append(cmd.Files, file)
		}
	}
	if action.Lang == Bash && len(action.Code) <= maxArgument {
		cmd.Argv = []string{"bash", "--norc", "-c", "--", action.Code}
		return cmd
	}
	script := sandbox.File{Path: sandbox.Home + "/action.sh", Mode: 0o444, Data: []byte(action.Code)}
	cmd.Argv = []string{"bash", script.Path}
	if action.Lang == Python {
		// Unbuffered, so that what it printed before a time-out is not lost.
		script.Path = sandbox.Home + "/action.py"
		cmd.Argv = []string{"python3", "-E", "-B", "-u", script.Path}
	}
	cmd.Files = append(cmd.Files, script)
	return cmd
}

// Entry returns the record of a decision on some code, for the caller to add to.
func (p *Policy) Entry(kind string, lang Lang, code string, verdict Verdict) ledger.Entry {
	return ledger.Entry{
		Kind:     kind,
		Decision: verdict.Decision,
		Subject:  map[string]string{"code": ledger.Digest([]byte(code)), "policy": p.Digest()},
		Context:  map[string]any{"lang": string(lang), "policy": p.Name(), "reasons": verdict.Record()},
	}
}

func (g *Gate) entry(action Action, verdict Verdict, outcome Outcome, failure error) ledger.Entry {
	entry := g.Policy.Entry("exec", action.Lang, action.Code, verdict)
	facts := entry.Context
	facts["status"], facts["exit_code"] = outcome.Status, outcome.ExitCode
	nameFiles(entry.Subject, "input", action.Inputs)
	if result := outcome.Sandbox; result != nil {
		entry.Subject["stdout"], entry.Subject["stderr"] = ledger.Digest([]byte(outcome.Stdout)), ledger.Digest([]byte(outcome.Stderr))
		nameFiles(entry.Subject, "file", outcome.Files)
		maps.Copy(entry.Subject, result.Digests)
		facts["tier"], facts["network"], facts["duration_ms"] = result.Tier, "none", result.Duration.Milliseconds()
		facts["limits"], facts["mechanisms"], facts["verifier"] = g.Spec().Limits, result.Mechanisms, outcome.Verifier
		if result.Hit != "" {
			facts["limit_hit"] = result.Hit
		}
		if failure != nil {
			facts["interrupted"] = true
		}
	}
	// A caller may add to the facts, and cannot replace them.
	entry.Context = map[string]any{}
	maps.Copy(entry.Context, action.Context)
	maps.Copy(entry.Context, facts)
	return entry
}
