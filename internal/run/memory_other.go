//go:build !linux

package run

import "github.com/airlock/airlock/internal/core/sandbox"

// physicalMemory returns zero, for unknown.
func physicalMemory() sandbox.Size { return 0 }
