// Package native builds sandboxes from the host kernel's namespaces, seccomp
// and Landlock.
package native

// Tier is the native tier.
type Tier struct{}

// Name returns "native".
func (Tier) Name() string { return "native" }
