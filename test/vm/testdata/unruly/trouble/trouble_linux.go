// Package trouble stands in for a workload that has become root in its machine.
// It does nothing anywhere else. It has few imports, so that it is initialised
// before the machine's init takes over.
package trouble

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

func init() {
	if os.Getenv("AIRLOCK_ROLE") == "airlock-vm-init" && os.Getpid() == 1 {
		go func() { cause(await()) }()
	}
}

// await returns the word in the file named trouble, in a writable share.
func await() string {
	for ; ; time.Sleep(200 * time.Millisecond) {
		shares, _ := os.ReadDir("/host/rw")
		for _, share := range shares {
			if word, _ := os.ReadFile("/host/rw/" + share.Name() + "/trouble"); len(word) > 0 {
				return strings.TrimSpace(string(word))
			}
		}
	}
}

func cause(trouble string) {
	switch trouble {
	case "panic":
		_ = os.WriteFile("/proc/sysrq-trigger", []byte("c"), 0)
	case "hang":
		_ = os.WriteFile("/proc/sys/kernel/panic", []byte("0"), 0)
		_ = os.WriteFile("/proc/sysrq-trigger", []byte("c"), 0) // and now the kernel spins for ever
	case "flood":
		batch := &wire.Events{Encoded: bytes.Repeat(wire.Append(nil, &wire.Event{Kind: "read", PID: 2, Path: "/"}), 10_000)}
		for guest, sent := asGuest(), 0; sent < 1<<30 && guest.Send(wire.KindEvents, batch) == nil; {
			sent += len(batch.Encoded)
		}
	}
}

// asGuest returns the socket on which the sandbox's first process reports.
func asGuest() *wire.Conn {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		if name, _ := os.ReadFile("/proc/" + process.Name() + "/cmdline"); string(name) == wire.InitName+"\x00" {
			pid, _ := strconv.Atoi(process.Name())
			handle, _ := unix.PidfdOpen(pid, 0)
			socket, _ := unix.PidfdGetfd(handle, wire.InitSocket, 0)
			return wire.NewConn(socket)
		}
	}
	panic("there is no guest")
}
