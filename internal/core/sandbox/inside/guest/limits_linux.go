package guest

import "time"

const (
	// maxBatchDelay keeps a followed timeline live.
	maxBatchDelay = 20 * time.Millisecond
	// maxBatchBytes makes a busy build cost one message for hundreds of events.
	maxBatchBytes = 32 << 10

	// maxArgs and maxArgBytes bound one exec event. A linker's line fits.
	maxArgs     = 1024
	maxArgBytes = 64 << 10

	// identityAge bounds how long a thread id is taken to mean the same
	// process. Ids come round again only after many thousands of forks.
	identityAge = 250 * time.Millisecond
	// maxKnown bounds the processes remembered as already reported.
	maxKnown = 1 << 16

	// maxLinkHops is how many links Linux follows in one path.
	maxLinkHops = 40
	// maxOpenLinks is more than the threads that take turns at changing files in a busy build.
	maxOpenLinks = 32

	// highDescriptor gives a runtime a table of 1,024, under the usual RLIMIT_NOFILE.
	highDescriptor = 512

	// maxHints bounds the hints that wait for their call, and hintLife ends
	// one whose call never reached the host's kernel.
	maxHints = 1024
	hintLife = 2 * time.Second

	// maxScreenBacklog is more than a pseudo-terminal holds when its command ends.
	maxScreenBacklog = 1 << 20
	// maxLine is Linux's limit on a line that is typed in canonical mode.
	maxLine = 4095
	// listBatch is how many entries of a folder may hold up the start of a command.
	listBatch = 256
	// A pause looks at the processes every pausePoll, and gives up after maxPausing.
	pausePoll  = 200 * time.Microsecond
	maxPausing = 30 * time.Second

	// minPatrol and maxPatrol bound the watchdog's pause, which shrinks as
	// usage nears a limit.
	minPatrol = 5 * time.Millisecond
	maxPatrol = 200 * time.Millisecond
	// fastestFill and fastestForks are per second: what one core can reach.
	fastestFill  = 4 << 30
	fastestForks = 20_000
	// maxDepth bounds the descriptors that measuring a folder holds open. A
	// deeper tree could hide any amount, so it counts as over the disk limit.
	maxDepth = 900
)
