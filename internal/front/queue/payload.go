package queue

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
)

// A payload is what travels with a job, as a tar archive.
type payload struct {
	// parts are held in memory, by name.
	parts map[string][]byte
	// tree is a folder whose content goes along, without the paths in leftOut.
	tree    string
	leftOut []string
}

const partPrefix, treePrefix = "part/", "tree/"

var errPayloadLimit = hint.Wrap(fmt.Errorf("a job may carry %d files and %d MiB", maxPayloadFiles, maxPayloadBytes>>20),
	"send less, or leave out --remote")

// budget is what a payload may still hold.
type budget struct{ files, bytes int64 }

func (r *budget) take(header *tar.Header) error {
	const perEntry = 2 << 10 // headers and padding, but for very long names
	r.files--
	r.bytes -= min(header.Size, maxPayloadBytes) + perEntry + int64(len(header.Name)+len(header.Linkname))
	if r.files < 0 || r.bytes < 0 {
		return errPayloadLimit
	}
	return nil
}

func (p payload) pack(w io.Writer) error {
	buffer := bufio.NewWriter(w)
	archive, left := tar.NewWriter(buffer), budget{maxPayloadFiles, maxPayloadBytes}
	add := func(header *tar.Header) error {
		if err := left.take(header); err != nil {
			return err
		}
		return archive.WriteHeader(header)
	}
	for _, name := range slices.Sorted(maps.Keys(p.parts)) {
		if err := add(&tar.Header{Name: partPrefix + name, Size: int64(len(p.parts[name]))}); err != nil {
			return err
		}
		if _, err := archive.Write(p.parts[name]); err != nil {
			return err
		}
	}
	if p.tree != "" {
		root, err := os.OpenRoot(p.tree)
		if err != nil {
			return err
		}
		defer root.Close()
		if err := p.packFolder(root, ".", add, archive); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffer.Flush())
}

// packFolder follows no link and waits for no FIFO, since the tree may be hostile.
func (p payload) packFolder(root *os.Root, name string, add func(*tar.Header) error, content io.Writer) error {
	info, err := root.Lstat(name)
	if err != nil || slices.Contains(p.leftOut, filepath.Join(p.tree, name)) {
		return err
	}
	header := &tar.Header{Name: treePrefix + name, Mode: int64(info.Mode().Perm())}
	if info.Mode().Type() == fs.ModeSymlink {
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = root.Readlink(name); err != nil {
			return err
		}
		return add(header)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return hint.Wrap(fmt.Errorf("cannot send %q, which is not a file, a folder or a link", name),
			"remove it, or leave out --remote")
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if !info.IsDir() {
		header.Size = info.Size()
		if err = add(header); err == nil {
			_, err = io.CopyN(content, file, header.Size)
		}
		return err
	}
	header.Typeflag = tar.TypeDir
	children, err := file.Readdirnames(-1)
	if err := errors.Join(err, add(header)); err != nil {
		return err
	}
	for _, child := range slices.Sorted(slices.Values(children)) {
		if err := p.packFolder(root, filepath.Join(name, child), add, content); err != nil {
			return err
		}
	}
	return nil
}

// unpack returns a payload's parts, and writes its tree into dir and nowhere else.
func unpack(r io.Reader, dir string) (parts map[string][]byte, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	parts = map[string][]byte{}
	archive := tar.NewReader(bufio.NewReader(r))
	left, memory := budget{maxPayloadFiles, maxPayloadBytes}, int64(maxPartBytes)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return parts, nil
		}
		if err == nil {
			err = left.take(header)
		}
		if err != nil {
			return nil, err
		}
		if name, ok := strings.CutPrefix(header.Name, partPrefix); !ok {
			err = unpackEntry(root, header, archive)
		} else if memory -= header.Size; memory < 0 {
			err = errPayloadLimit
		} else {
			parts[name], err = io.ReadAll(archive)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot unpack %q: %w", header.Name, err)
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name, ok := strings.CutPrefix(header.Name, treePrefix)
	switch {
	case !ok:
	case header.Typeflag == tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case header.Typeflag == tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case header.Typeflag == tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Chmod(0o644|fs.FileMode(header.Mode&0o111)), file.Close())
	}
	return errors.New("a payload holds no such entry")
}
