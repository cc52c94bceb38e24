// Package gvisor builds sandboxes on gVisor, a kernel in user space, so that a
// workload's system calls never reach the host's.
//
// It nests two sandboxes. The outer is a native one: it has the file system and
// the limits, and its command is runsc. The inner is gVisor's: its root is the
// outer's, and its first process is Airlock's guest, which starts and watches
// the workload. Whoever breaks out of gVisor is still in the outer.
package gvisor

// Tier is the gVisor tier.
type Tier struct{}

// Name returns "gvisor".
func (Tier) Name() string { return "gvisor" }
