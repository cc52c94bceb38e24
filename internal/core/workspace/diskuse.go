package workspace

import (
	"io/fs"
	"path/filepath"
	"syscall"
)

// DiskUse returns the bytes that removing a folder would free, as far as it can
// be read. A file that has a name elsewhere too frees none.
func DiskUse(dir string) (total int64) {
	const blockSize = 512
	names := map[uint64]uint64{}
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			stat := info.Sys().(*syscall.Stat_t)
			if !entry.IsDir() && stat.Nlink > 1 {
				if names[stat.Ino]++; names[stat.Ino] < uint64(stat.Nlink) { //nolint:unconvert // its type differs between systems
					return nil
				}
			}
			total += stat.Blocks * blockSize
		}
		return nil
	})
	return total
}
