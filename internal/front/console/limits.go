package console

import (
	"runtime"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

const (
	// maxBody holds the longest code or report, and a few megabytes of inputs.
	maxBody = 8 << 20
	// maxHeader leaves room for the cookies that other servers on localhost have set.
	maxHeader = 64 << 10
	// minToken keeps a token of the user's own from being guessed.
	minToken = 24
	// MaxToken bounds a token of the user's own.
	MaxToken = 512

	// readTime bounds the arrival of a request's head, and then of its body.
	readTime = 30 * time.Second
	idleTime = 2 * time.Minute
	// stopTime is how long interrupted requests get to write their receipts.
	stopTime = 10 * time.Second
	// queueTime is how long a request waits for a sandbox before it is refused.
	queueTime = 30 * time.Second
	// pollTime is how long a request waits for news of a job.
	pollTime = 20 * time.Second

	// keptJobs and keptFiles bound the jobs that are remembered, and the bytes of their files.
	keptJobs, keptFiles = 50, 256 << 20
	// maxSteps bounds one job's steps. The doors' budgets end a job long before.
	maxSteps = 5000
	// maxTitle is how much of a report or a goal names its job, in characters.
	maxTitle = 100

	// keptViews bounds the runs whose timeline and diff are held in memory.
	keptViews = 4
	// maxPatch bounds a patch, which is made in memory.
	maxPatch = 64 << 20
	// pageOfList and pageOfLines bound one answer.
	pageOfList, pageOfLines = 100, 1000
)

// Capacity says how much a console takes on at once.
type Capacity struct {
	// Parallel bounds the requests that have a sandbox, and Queue those that wait for one.
	Parallel int `json:"parallel"`
	Queue    int `json:"queue"`
	// Pool is how many sandboxes are built ahead.
	Pool int `json:"pool"`
	// Jobs bounds the audits, fixes, tasks and live demos under way.
	Jobs int `json:"jobs"`
	// Rate bounds the requests a second. As many may come at once.
	Rate int `json:"rate"`
}

// DefaultCapacity keeps the machine busy and no more. A sandbox spends part of
// its life waiting for the kernel and the disk, so there are two for each core.
func DefaultCapacity() Capacity {
	return Capacity{Parallel: max(4, 2*runtime.NumCPU()), Queue: 128, Pool: 4, Jobs: 4, Rate: 2000}
}

// Check reports a capacity with which a console could not work.
func (c Capacity) Check() error {
	const most, mostPooled = 100_000, 256
	if min(c.Parallel, c.Jobs, c.Rate) < 1 || min(c.Queue, c.Pool) < 0 ||
		max(c.Parallel, c.Jobs, c.Rate, c.Queue) > most || c.Pool > mostPooled {
		return hint.New("a limit of the console is out of range",
			"--parallel, --jobs and --rate take 1 to 100000, --queue 0 to 100000, and --pool 0 to 256")
	}
	return nil
}
