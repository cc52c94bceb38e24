package prefault

import (
	"syscall"
	"unsafe"
)

const (
	// size is about what a short command touches.
	size = 1 << 20
	// stackSize is about the deepest that it goes.
	stackSize = 40 << 10

	madvPopulateWrite = 23 // since Linux 5.14
)

// marker has a span of its own, so the heap's unused pages begin behind it.
var marker []byte

func init() {
	marker = make([]byte, 40<<10)
	next := uintptr(unsafe.Pointer(&marker[0])) + uintptr(len(marker))
	// This changes no content, so wherever it lands or fails it does no harm.
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, next, size, madvPopulateWrite)
	growStack(0)
}

// growStack gives the main goroutine the stack that it will need, while there are
// hardly any frames to move. Moving a frame reads its tables, each a page fault.
//
//go:noinline
func growStack(i int) byte {
	var frame [stackSize]byte
	return frame[i]
}
