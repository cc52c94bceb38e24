package gvisor

import (
	"math"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// bootTime ends a runsc that hangs. It needs a fraction of a second.
	bootTime = time.Minute
	// maxStderr is how much of what runsc prints is kept for an error.
	maxStderr = 2 << 10

	// ownMemory is added to the memory limit, for gVisor's kernel and its file server.
	ownMemory = 96 * sandbox.MiB
	// ownTasks and hostTasksEach bound gVisor's threads on the host. It keeps
	// one in each of the workload's processes for each of its own that ran there.
	ownTasks      = 4096
	hostTasksEach = 32
	maxHostTasks  = 1 << 21
)

// outerLimits returns the limits on runsc as a whole. The exact number of
// processes and a fraction of a core are held inside, and time by the client.
func outerLimits(inner sandbox.Limits) sandbox.Limits {
	outer := sandbox.Limits{CPUs: math.Ceil(inner.CPUs), Disk: inner.Disk}
	if inner.Memory > 0 {
		outer.Memory = inner.Memory + ownMemory
	}
	if inner.PIDs > 0 {
		outer.PIDs = min(ownTasks+hostTasksEach*inner.PIDs, maxHostTasks)
	}
	return outer
}
