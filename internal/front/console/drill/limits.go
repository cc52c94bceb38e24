package drill

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// maxCommand is below the 128 KiB that Linux allows one argument.
	maxCommand = 64 << 10
	// maxOutput is as much as a person reads. The rest is counted and dropped.
	maxOutput = 16 << 10
	// answerTime is how long the neighbour gets to start, and then to answer.
	answerTime = time.Minute
)

// defaultLimits are tight, since a drill is meant to run into them.
func defaultLimits() sandbox.Limits {
	return sandbox.Limits{
		Memory: 256 * sandbox.MiB, CPUs: 1, PIDs: 64, Disk: 64 * sandbox.MiB,
		Timeout: sandbox.Duration(10 * time.Second),
	}
}
