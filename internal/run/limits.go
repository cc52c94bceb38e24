package run

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// idBytes gives ids of eight hex digits: short to type, and a clash is
	// noticed and drawn again.
	idBytes = 4
	// maxName keeps a name on one line of a listing.
	maxName = 64
	// maxNote does the same for the start of a prompt, by which a snapshot is known.
	maxNote = 60
	// lockPatience outlasts a look at the lock, even on a busy machine.
	lockPatience = 500 * time.Millisecond
	// dialPatience is how long a live run may be without its socket: it has none while it
	// sums up its changes. dialInterval is how often it is tried.
	dialPatience, dialInterval = 30 * time.Second, 10 * time.Millisecond
	// partingTime is how long a client is given to take the last of an ended session's output.
	partingTime = 5 * time.Second
	// StopGrace is how long a command has to end after it was told to.
	StopGrace = 5 * time.Second
	// viewerPatience is how long a detachable run waits for a terminal that takes no
	// output, before it goes on without; leavingTime, for one that is being dropped.
	viewerPatience, leavingTime = 30 * time.Second, time.Second
	// maxEarly is how much output a terminal keeps as it came, before it starts to emulate.
	maxEarly = 64 << 10
	// maxSignals and maxAnswers bound what waits for a command that is not listening.
	maxSignals, maxAnswers = 8, 64
	// maxPicture is above what any model takes, and maxPictures what one paste may name.
	maxPicture, maxPictures = 32 << 20, 20
	// minServerSecret is the length below which a value is a word that an MCP server's answers may need.
	minServerSecret = 8
	// maxServerError is how much is kept of what an MCP server writes to standard error.
	maxServerError = 600
	// maxSettings is far above any .airlock.toml or .gitconfig.
	maxSettings = 1 << 20
	// maxNamed is how many files or hosts a notice names, and maxHosts how many
	// an outcome holds. The timeline has them all.
	maxNamed, maxHosts = 8, 100
	// cacheLife is how long a project's caches outlast its last run.
	cacheLife = 30 * 24 * time.Hour
	// undoLife is how long gc spares an applied run, so that a fault which shows
	// only after some days of work can still be undone.
	undoLife = 7 * 24 * time.Hour
	// conversationLife is the same for an agent's run, and is what Claude Code
	// keeps its own conversations for.
	conversationLife = 30 * 24 * time.Hour
	// debrisAge is far longer than it takes to give a new folder its record.
	debrisAge = time.Minute
)

// defaultLimits stop a runaway before it stops the machine, and let any
// ordinary build through. Time and CPUs are open: agents work for hours, and
// the scheduler already shares out the cores.
func defaultLimits() sandbox.Limits {
	return sandbox.Limits{
		Memory: max(physicalMemory()/2/sandbox.GiB*sandbox.GiB, 2*sandbox.GiB),
		PIDs:   4096, // a browser or a JVM has hundreds of threads
		Disk:   20 * sandbox.GiB,
	}
}
