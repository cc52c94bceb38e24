package frozen

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// preparedLife is how long dependencies outlast their last use.
	preparedLife = 30 * 24 * time.Hour
	// prepareTime outlasts a cold download and build of a large project.
	prepareTime = sandbox.Duration(30 * time.Minute)
	// maxManifest bounds a file that lists dependencies.
	maxManifest = 16 << 20
	// maxMembers bounds the Python packages of one tree, which all go on PYTHONPATH.
	maxMembers = 256
	// maxNamed is how many files a note names.
	maxNamed = 8
	// maxSaid is how much of a failed command's output an error quotes.
	maxSaid = 1000
	// clockPoll and clockPatience bound the wait for file times to move on.
	// Most file systems tick within 4 ms, and a few once in 2 s.
	clockPoll, clockPatience = 500 * time.Microsecond, 5 * time.Second
)

// DefaultLimits returns what one command may use unless the user says otherwise:
// enough to compile a project and run its tests.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{
		Memory: 4 * sandbox.GiB, PIDs: 1024, Disk: 4 * sandbox.GiB, Timeout: sandbox.Duration(5 * time.Minute),
	}
}
