package ledger

import "time"

const (
	// MaxReceipt bounds one line. Receipts hold digests and not content, so
	// real ones are a few hundred times smaller.
	MaxReceipt = 256 << 10

	// MaxProof bounds a file that holds one receipt or one proof, which carries
	// a receipt for each rotation of the key.
	MaxProof = 4 << 20

	// MaxKeys bounds a key file, with room for a rotation a day for 25 years.
	MaxKeys = 2 << 20

	// MaxCheckpoint bounds a checkpoint. A signed note has at most 100
	// signatures, of about 150 bytes each.
	MaxCheckpoint = 64 << 10

	// MaxWitnesses keeps a cosigned checkpoint well within those 100.
	MaxWitnesses = 32

	// maxDepth bounds the nesting of a context, and so a verifier's recursion.
	maxDepth = 16

	// maxInteger is the largest integer that every JSON reader keeps exactly.
	maxInteger = 1<<53 - 1

	// envelopeSize is more than the members that the ledger adds to an entry.
	envelopeSize = 1 << 10

	// maxCommit bounds the bytes that go to disk with one sync, and so how far
	// back from the end of the log a crash can have left a hole.
	maxCommit = 16 << 20

	// lockPatience is how long to wait for the ledger. A commit takes
	// milliseconds and rebuilding a large index seconds; a holder that takes
	// longer has been stopped. A hook must fail, and so block, before its agent
	// tires of it and goes ahead.
	lockPatience = 20 * time.Second

	// defaultPage and maxPage bound the receipts that one search returns.
	defaultPage = 50
	maxPage     = 1000
)
