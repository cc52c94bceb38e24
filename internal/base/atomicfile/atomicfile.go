// Package atomicfile replaces a file so that readers see the old content or
// the new, never a part.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Write replaces path with data, and returns once that would survive a power cut.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Stream(path, mode, writing(data))
}

// Stream is [Write] for content that is made as it is written.
func Stream(path string, mode fs.FileMode, write func(io.Writer) error) error {
	if err := replace(path, write, mode, (*os.File).Sync); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// WriteUnsynced is [Write] without the wait for the disk. It survives the
// process being killed; after a power cut the file may be old or empty.
func WriteUnsynced(path string, data []byte, mode fs.FileMode) error {
	return replace(path, writing(data), mode, func(*os.File) error { return nil })
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Sweep removes what killed writers left in the folders that match a pattern.
func Sweep(folders string) {
	const longestWrite = 30 * time.Minute
	names, _ := filepath.Glob(filepath.Join(folders, ".*.tmp[0-9]*")) // a bad pattern matches nothing
	for _, name := range names {
		if info, err := os.Lstat(name); err == nil && time.Since(info.ModTime()) > longestWrite {
			os.Remove(name)
		}
	}
}

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func replace(path string, write func(io.Writer) error, mode fs.FileMode, sync func(*os.File) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Chmod(mode), sync(f), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return err
}
