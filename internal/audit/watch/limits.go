package watch

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// maxChanges is how many changes are reported. The first already stops the server.
	maxChanges = 20
	// maxPending bounds the client's open requests that get an error at a stop.
	maxPending = 1000
	// After its client has hung up, a server has lastAnswers to finish what it was
	// asked, and once it has, gracePeriod to end.
	lastAnswers = time.Minute
	gracePeriod = 5 * time.Second
	// A pin of up to fewFiles is looked at before every request. A larger one would
	// slow each down, and is left alone for stampPause.
	fewFiles   = 500
	stampPause = 5 * time.Second
	// maxLogLine bounds a line that a server wrongly wrote among its messages.
	maxLogLine = 4 << 10
)

// DefaultLimits returns what a server may use unless the user says otherwise.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{Memory: 2 * sandbox.GiB, PIDs: 512, Disk: 10 * sandbox.GiB}
}
