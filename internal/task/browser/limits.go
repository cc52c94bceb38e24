package browser

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// maxSaid is how much of what a failing browser printed is kept.
	maxSaid = 2000
	// maxMessage bounds one message from the browser; a screenshot is the largest.
	maxMessage = 32 << 20
	// maxText bounds what is read of a page, in characters, and maxElements the
	// links and controls that are listed.
	maxText, maxElements = 500_000, 2000
	// maxTracked bounds the requests that are awaited, and maxDialogs the dialogs
	// that a tab may open before it is left hanging.
	maxTracked, maxDialogs = 1000, 100
	// A screenshot is of the page's top, this large at most.
	width, height, maxHeight = 1280, 800, 3200

	// startPatience covers a start on an emulated processor, and patience any
	// other command. Time in which a request is held does not count.
	startPatience, patience = 3 * time.Minute, 45 * time.Second
	// A page has settled once it has loaded and made no request for quiet, or
	// lingerTime after it has loaded, or else after loadTime.
	quiet, lingerTime, loadTime = 300 * time.Millisecond, 5 * time.Second, 20 * time.Second
	poll                        = 20 * time.Millisecond
)

// DefaultLimits returns what a browser may use unless the user says otherwise.
func DefaultLimits() sandbox.Limits {
	return sandbox.Limits{Memory: 4 * sandbox.GiB, PIDs: 1024, Disk: sandbox.GiB}
}
