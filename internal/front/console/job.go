package console

import (
	"context"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/approval"
)

// The states of a job.
const (
	running = "running"
	done    = "done" // the door gave a result, whatever its verdict
	failed  = "failed"
	stopped = "stopped"
)

// A jobSummary is a job without its steps and result.
type jobSummary struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Title   string    `json:"title"`
	State   string    `json:"state"`
	Started time.Time `json:"started"`
	// Revision grows with every change.
	Revision int `json:"revision"`
	// Waiting counts its requests that wait for a person.
	Waiting int `json:"waiting"`
}

// A jobState is a job at one moment. What it points to is never changed.
type jobState struct {
	jobSummary
	Steps []any `json:"steps"`
	// Form is the request that waits for a person.
	Form   *approval.Request `json:"form,omitempty"`
	Result any               `json:"result,omitempty"`
	Error  *problem          `json:"error,omitempty"`
}

// started is the answer to the request that began a job.
type started jobState

// A job is a door's work that outlasts its request.
type job struct {
	stop context.CancelFunc

	mu    sync.Mutex
	state jobState
	// changed is closed and replaced with every change.
	changed chan struct{}
	// answer takes the one answer to state.Form.
	answer chan<- approval.Approval
	// files are for download, and size counts their bytes.
	files map[string][]byte
	size  int
}

func (j *job) update(change func(*jobState)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.state)
	j.state.Revision++
	close(j.changed)
	j.changed = make(chan struct{})
}

func (j *job) step(step any) {
	j.update(func(state *jobState) {
		if len(state.Steps) < maxSteps {
			state.Steps = append(state.Steps, step)
		}
	})
}

func (j *job) keep(name string, content []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.files[name], j.size = content, j.size+len(content)
}

func (j *job) finish(result any, err error, interrupted bool) {
	j.update(func(state *jobState) {
		switch {
		case err == nil:
			state.State, state.Result = done, result
		case interrupted:
			state.State = stopped
		default:
			state.State, state.Error = failed, problemOf(err)
		}
	})
}

func (j *job) now() (jobState, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state, j.changed
}

// await returns the job once it has ended or satisfies enough, or as it is after [pollTime].
func (j *job) await(ctx context.Context, enough func(jobState) bool) jobState {
	ctx, cancel := context.WithTimeout(ctx, pollTime)
	defer cancel()
	for {
		state, changed := j.now()
		if state.State != running || enough(state) || ctx.Err() != nil {
			return state
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
