package ledger

import (
	"crypto/sha256"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// A frontier is all that it takes to extend a Merkle tree and find its root:
// the roots of its complete subtrees, one for each bit set in its size.
type frontier struct {
	size  int64
	peaks []tlog.Hash // largest first
}

// push adds a leaf. It calls completed with the leaf, and then with each node
// above it that the leaf completes.
func (f *frontier) push(node tlog.Hash, completed func(tlog.Hash)) {
	completed(node)
	for n := f.size; n%2 == 1; n /= 2 {
		last := len(f.peaks) - 1
		node = tlog.NodeHash(f.peaks[last], node)
		f.peaks = f.peaks[:last]
		completed(node)
	}
	f.peaks = append(f.peaks, node)
	f.size++
}

func (f *frontier) root() Hash {
	if f.size == 0 {
		return sha256.Sum256(nil)
	}
	last := len(f.peaks) - 1
	root := f.peaks[last]
	for _, peak := range slices.Backward(f.peaks[:last]) {
		root = tlog.NodeHash(peak, root)
	}
	return Hash(root)
}
