//go:build !amd64

package vm

// emulatedClock has nothing to say: an Arm timer states its own frequency.
func emulatedClock() []string { return nil }
