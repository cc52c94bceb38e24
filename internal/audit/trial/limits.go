package trial

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// maxEntries is several times the entry points of the largest real skill.
	maxEntries = 500
	// serverTimes and trialTimes are the time of one server's session and of the
	// whole trial, in multiples of one command's.
	serverTimes = 24
	trialTimes  = 24
	// startTimes is the time for a server to start, or a package to install itself:
	// large ones load thousands of files.
	startTimes = 6
	// maxStarts is how many ways to start a server are tried, and maxSilent how many
	// of them may end in silence, which takes its full time.
	maxStarts, maxSilent = 8, 2
	// minCalls and minRounds are how often a server is called at least, and each of
	// its tools if they are quick. Some behave until they have been used a while.
	minCalls, minRounds = 16, 3
	// discoverTime is for a request that older servers leave unanswered.
	discoverTime = time.Second
	// gracePeriod is how long a server may go on after its input has ended.
	gracePeriod = 500 * time.Millisecond
	// maxInstallTime is enough for some hundred packages on a slow line.
	maxInstallTime = 5 * time.Minute

	// maxOutput is how much of each stream is searched for canaries. More is a finding.
	// Both together are as much as the traffic, for which a search has room.
	maxOutput = 4 << 20
	// maxOutputTail is searched too, from the end of a stream that is longer.
	maxOutputTail = 8 << 10
	// maxResults is how much of one tool's results is scanned as text: more than a model reads.
	maxResults = 1 << 20
	// maxNames bounds each list of hosts, programs and paths that is kept of one entry point.
	maxNames = 1000
	// maxLoaded bounds the files of dependencies that are noted for a pin.
	maxLoaded = 20_000
	// maxProcesses bounds the processes whose program is remembered.
	maxProcesses = 1 << 16
	// maxSites is how many receivers are searched one by one, and so can be named.
	maxSites = 64
	// maxRelists is after how many calls a server's tools are listed anew each
	// time. They are always listed after the last.
	maxRelists = 50
	// maxRelisted is after how many bytes of definitions that ends too, or a large
	// server's lists alone would be more output than is searched.
	maxRelisted = maxOutput / 4
	// maxCalls ends a server that has a new tool after every call.
	maxCalls = 1000
	// maxFindings bounds one entry point's findings. The gravest are kept.
	maxFindings = 30
)

// DefaultLimits returns what one entry point may use unless the user says otherwise.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{
		Memory: sandbox.GiB, PIDs: 256, Disk: 256 * sandbox.MiB, Timeout: sandbox.Duration(5 * time.Second),
	}
}
