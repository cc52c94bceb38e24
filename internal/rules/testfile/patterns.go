package testfile

import "slices"

// Patterns returns the globs by which [Is] goes, in lower case.
func Patterns() []string { return slices.Clone(usual) }
