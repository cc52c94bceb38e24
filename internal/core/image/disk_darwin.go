package image

import (
	"io/fs"
	"syscall"
)

func flush(string) error { return syscall.Sync() }

func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }
