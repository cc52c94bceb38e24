package gate

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/gate/bash"
)

const (
	// MaxCode is the longest code, in bytes, that a policy reads.
	MaxCode = bash.MaxSize
	// MaxOutput bounds each of an action's two streams. It is far more than a
	// model can read, and the sandbox is ended when it is passed.
	MaxOutput = 1 << 20

	// MaxInputBytes bounds what is copied into a sandbox, where it is held in memory.
	MaxInputBytes = 512 << 20
	// MaxInputFiles bounds the number of those files.
	MaxInputFiles = 10_000

	// MaxKeptBytes bounds the files that come back out.
	MaxKeptBytes = 64 << 20
	// MaxKeptFiles bounds their number.
	MaxKeptFiles = 256

	// maxPolicy is far above any policy that is written by hand.
	maxPolicy = 1 << 20
	// maxExtends is how many files may extend one another; it also ends a circle.
	maxExtends = 8
	// maxRow holds the longest code with every byte written as a \u escape.
	maxRow = 8 * MaxCode
	// maxArgument is below the 128 KiB that Linux allows one argument.
	maxArgument = 100 << 10
	// maxNamedInputs keeps a receipt small. Beyond it, one digest covers them all.
	maxNamedInputs = 32
)

// DefaultLimits returns what an action may use unless its caller says otherwise.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{
		Memory: sandbox.GiB, CPUs: 2, PIDs: 128, Disk: 256 * sandbox.MiB, Timeout: sandbox.Duration(30 * time.Second),
	}
}
