// Package nofile remembers the limit on open files with which this program was
// started. Package syscall raises that limit as it initialises, and does not
// tell what it was. This package imports nothing, so it comes first.
package nofile

import _ "unsafe" // for go:linkname

// Original is struct rlimit for RLIMIT_NOFILE: the soft limit and the hard one.
var Original [2]uint64

// Package syscall keeps this function for golang.org/x/sys/unix to link to.
//
//go:linkname prlimit syscall.prlimit
func prlimit(pid, resource int, next, old *[2]uint64) error

func init() {
	const rlimitNofile = 7
	_ = prlimit(0, rlimitNofile, nil, &Original) // reading one's own limit cannot fail
}
