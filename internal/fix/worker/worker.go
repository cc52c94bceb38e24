// Package worker has someone untrusted work on a copy of a frozen tree: Airlock's
// own loop around a model, or a coding agent such as Claude Code.
//
// Whatever either does to the copy, it does from inside a sandbox.
package worker

import (
	"context"
	"encoding/json"

	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/frozen"
)

// A Worker does jobs. Each is a conversation that knows nothing of any other.
type Worker interface {
	// Name is the model's or the agent's.
	Name() string
	// Work leaves its changes in the job's copy. An error means that ctx ended
	// or Airlock failed.
	Work(ctx context.Context, job Job) (End, error)
}

// A Job is something to do in a copy.
type Job struct {
	Stage step.Stage
	Copy  *frozen.Copy
	// Instructions are Airlock's; Prompt holds what is untrusted.
	Instructions, Prompt string
	// Schema describes the answer to hand in. Empty means that the work is all.
	Schema string
	// Review looks at work that is said to be finished, and at its answer. It
	// returns what is wrong, for the worker to mend, or "".
	Review func(ctx context.Context, answer json.RawMessage) (string, error)
}

// An End says how a job ended.
type End struct {
	loop.End
	// Claim is the worker's closing words, which prove nothing.
	Claim string
}
