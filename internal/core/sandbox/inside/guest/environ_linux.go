package guest

import (
	"runtime"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

const (
	// TimerSlack is in nanoseconds, and is for the thread that starts a guest, which inherits it.
	// Go's monitor thread naps for 20 µs at a time whenever any other thread is in a
	// system call, and on a busy machine that is much of what a start costs.
	TimerSlack = 500_000
	// usualTimerSlack is Linux's default, which the commands get.
	usualTimerSlack = 50_000
)

// Environ returns the environment with which a guest must be started.
func Environ() []string {
	debug := "GODEBUG=updatemaxprocs=0,decoratemappings=0"
	if runtime.GOARCH == "amd64" {
		// With SSE 4.2, zstd's initialisation builds large tables for a checksum that no guest uses.
		debug += ",cpu.sse42=off"
	}
	// With four processors, a goroutine seldom waits for the monitor to take one back from a system call.
	return []string{"AIRLOCK_ROLE=" + wire.InitName, "GOMAXPROCS=4", "GOGC=off", "GOMEMLIMIT=24MiB", debug}
}
