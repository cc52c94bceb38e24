package timeline

import "time"

const (
	// maxText is PATH_MAX. No name that the kernel accepts is longer.
	maxText = 4096
	// maxArgv keeps whole nearly every compiler line and inline script, while
	// the kernel would allow megabytes.
	maxArgv = 32 << 10
	// maxLine is above any clipped event, even with every byte escaped.
	maxLine = 512 << 10
	// minSecret is the shortest secret that is redacted: a shorter one is part of
	// too many words. minPiece of a longer one are unlikely to meet by chance.
	minSecret, minPiece = 4, 12
	// followEvery is quick to the eye and costs nothing while a run is quiet.
	followEvery = 50 * time.Millisecond
	// defaultPage and maxPage bound the events in one [Page].
	defaultPage, maxPage = 200, 5000
	// maxDepth bounds a [Tree]'s indentation. Deeper processes stand beside
	// their parents.
	maxDepth = 32
	// maxOpenCalls is how many tool calls a process may still belong to. Agents run ten at once.
	maxOpenCalls = 64
)

// These keep a printed tree to a few screens, whatever its size.
const (
	smallTree       = 60  // programs; a tree this small is never folded
	foldAbove       = 4   // siblings of one program that still get a line each
	maxApart        = 20  // flagged siblings that are kept out of their group
	maxContacts     = 30  // hosts named under one line
	maxNamedInside  = 10  // project files named under one line, of each kind
	maxNamedOutside = 3   // the same for other files, which are mostly caches
	maxCallText     = 400 // characters of a prompt or a tool call
	maxFolders      = 3   // folders named in a sum
)

// These keep one piece of an [Outline] to what a page shows at once.
const (
	maxBranches  = 200 // after which no more children are listed
	maxChildren  = 50  // of one branch
	maxTouches   = 12  // files of one branch, and contacts
	maxBriefArgv = 600 // bytes of one command line
)

// A class is a group of events with a budget of its own, so that a flood of
// one kind cannot push another out of the record.
type class int

const (
	processes class = iota
	changes
	reads
	traffic
	alarms
	classCount
)

type budget struct {
	name  string
	bytes int64
}

// budgets says how much one [Writer] may store: 1 GiB in all. A long working day
// makes 500,000 events, and they fit even if all are of one class.
var budgets = [classCount]budget{
	processes: {"process", 384 << 20},     // with 650 bytes of arguments each
	changes:   {"file change", 256 << 20}, // with two paths of 200 bytes each
	reads:     {"file read", 192 << 20},
	traffic:   {"network", 96 << 20},
	alarms:    {"flagged", 96 << 20}, // kept even when all else is full
}

func classOf(e Event) class {
	switch {
	case e.Flagged:
		return alarms
	case e.Kind == Read:
		return reads
	case e.Kind == Write || e.Kind == Delete || e.Kind == Rename:
		return changes
	case e.Kind == DNS || e.Kind == Connect || e.Kind == Listen || e.Kind == Request || e.Kind == Sent:
		return traffic
	}
	return processes
}
