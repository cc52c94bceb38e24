//go:build !linux

package store

import "os"

// shareBlocks shares nothing: only Linux can clone a part of a file.
func shareBlocks(*os.File, int64, *os.File, int64, int64) int64 { return 0 }
