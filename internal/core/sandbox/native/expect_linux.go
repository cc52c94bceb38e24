package native

import (
	"sync"
	"sync/atomic"
)

// expected holds the start that [Expect] has begun, until a sandbox takes it.
var expected atomic.Pointer[func() (*process, error)]

// Expect says that a sandbox is about to be prepared. Its guest then starts
// while the caller is still working out the spec. A guest that is never used
// runs nothing, and ends with this process.
func Expect() {
	if start := sync.OnceValues(startGuest); expected.CompareAndSwap(nil, &start) {
		go start() //nolint:errcheck // the sandbox that takes it gets the error
	}
}

func nextGuest() (*process, error) {
	if start := expected.Swap(nil); start != nil {
		return (*start)()
	}
	return startGuest()
}
