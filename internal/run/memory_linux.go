package run

import (
	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// physicalMemory returns the machine's memory, or zero if it is unknown.
func physicalMemory() sandbox.Size {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return sandbox.Size(info.Totalram) * sandbox.Size(info.Unit)
}
