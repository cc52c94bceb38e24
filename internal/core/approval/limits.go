package approval

import "time"

const (
	// DefaultExpiry is long enough to read a form, and short enough that what
	// is approved is still what the work is about.
	DefaultExpiry = 2 * time.Minute
	// maxBody bounds what a person can be asked to read.
	maxBody = 256 << 10
)

// Limits bound what a sandbox can do with a [Queue].
type Limits struct {
	// AtOnce is how many questions may be open together.
	AtOnce int
	// Asked keeps it from wearing a person down, and Held from filling the ledger
	// and memory. Further requests are refused and only counted.
	Asked, Held int
}
