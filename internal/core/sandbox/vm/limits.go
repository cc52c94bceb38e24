package vm

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// What a machine is given.
const (
	// defaultMemory is for a sandbox with no limit, since a machine must have a size.
	defaultMemory = 2 * sandbox.GiB
	// systemMemory is for the kernel and init, beside the limit. The kernel's
	// tables take a further 1/64 of all memory, and twice that is added.
	systemMemory = 192 * sandbox.MiB
	// maxCPUs is far below what either kind of machine can have.
	maxCPUs = 64
)

// What QEMU may take on the host.
const (
	// translatedMiB holds the code that emulation has translated.
	translatedMiB = 256
	// qemuMemory is QEMU's own, beside the machine's.
	qemuMemory = 512 * sandbox.MiB
	// qemuThreads covers the CPUs, and the 64 workers that serve the shares.
	qemuThreads = maxCPUs + 128
	// diskSlack, and an eighth of the limit, let the count inside the machine end
	// a run in good order before the host's count ends QEMU.
	diskSlack = 16 * sandbox.MiB
)

// What the host puts up with.
const (
	// defaultPatience is sixty missed signs of life; minPatience is four.
	defaultPatience = 30 * time.Second
	minPatience     = 2 * time.Second
	maxPatience     = 24 * time.Hour
	// bootTime is the least that a boot is given. Emulation on a busy host is slow.
	bootTime = 3 * time.Minute
	// maxMessage holds a full batch of events and the largest single one.
	maxMessage = 256 << 10
	// A machine may report floodBurst bytes at once, which is more than a timeline
	// stores, and floodRate more each second. An event counts as at least
	// eventCost, as each takes the host's time.
	floodBurst = 256 * sandbox.MiB
	floodRate  = 2 * sandbox.MiB
	eventCost  = 64
	// clockStep is a jump of the host's clock that the machine is told of.
	clockStep = 2 * time.Second
	// consoleTail holds a kernel's panic with its trace.
	consoleTail = 32 << 10
	// maxQuoted bounds the machine's own words in a message.
	maxQuoted = 300
)
