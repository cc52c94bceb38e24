package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// shareBlocks makes dst share the whole blocks at the start of a range of src
// (a reflink), and returns how many bytes that covered: none, on most file systems.
func shareBlocks(dst *os.File, dstOffset int64, src *os.File, srcOffset, size int64) int64 {
	if size < chunkSize {
		return 0
	}
	size -= size % blockSize
	request := unix.FileCloneRange{
		Src_fd:      int64(src.Fd()),
		Src_offset:  uint64(srcOffset),
		Src_length:  uint64(size),
		Dest_offset: uint64(dstOffset),
	}
	if unix.IoctlFileCloneRange(int(dst.Fd()), &request) != nil {
		return 0
	}
	return size
}
