package schema

import "time"

// Caps bound the size of one message and the work of checking it. They count
// and never time, so a message meets them on every machine or on none.
type Caps struct {
	Bytes  int    // of the JSON text, and again of the canonical form
	Depth  int    // of nested objects and arrays
	Fields int    // object members and array items, at every level together
	Cost   uint64 // of the schema's own CEL rules together, in cel-go's units
}

// DefaultCaps fit a message of a few pages of text.
func DefaultCaps() Caps {
	return Caps{Bytes: 64 << 10, Depth: 16, Fields: 1024, Cost: 100_000}
}

const (
	// maxSourceBytes is ten times the size of validate.proto without comments.
	maxSourceBytes = 1 << 20

	// maxDetailBytes keeps a refusal from echoing a whole message.
	maxDetailBytes = 300

	// maxTextBits is the most that a message's strings may carry together and
	// not count as free text: a few codes, or thirteen letters.
	maxTextBits = 64

	// maxNumeralBits fits a SHA-256 in hex of either case. More digits could be text in disguise.
	maxNumeralBits = 300

	// maxNumberBytes fits a 128-bit integer, and keeps exact arithmetic cheap.
	maxNumberBytes = 40

	// patternTimeout ends a match that backtracks. Only a pattern that RE2
	// cannot run, such as one that looks ahead, is matched that way.
	patternTimeout = time.Second

	// maxExactInteger is the largest integer that JavaScript reads exactly.
	maxExactInteger = 1<<53 - 1
)
