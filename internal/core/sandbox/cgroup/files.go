package cgroup

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// open is os.OpenFile without the poller, which a cgroup's files have no use for.
func open(path string, flags int) (*os.File, error) {
	fd, err := syscall.Open(path, flags|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// read returns a file's text, or "" if there is none.
func read(dir, name string) string {
	f, err := open(filepath.Join(dir, name), syscall.O_RDONLY)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(f)
	return string(text)
}

func write(dir, name, value string) error {
	f, err := open(filepath.Join(dir, name), syscall.O_WRONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(value)
	return err
}
