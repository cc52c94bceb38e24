package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A File goes into a work folder, or comes out of one.
type File struct {
	Name string `json:"name"` // relative to the folder, with slashes
	Data []byte `json:"data"`
	// Writable lets the code write to an input.
	Writable bool `json:"-"`

	onDisk *diskFile // in place of Data; see [OpenInputs]
}

func totalSize(files []File) int64 {
	var size int64
	for _, f := range files {
		size += f.size()
	}
	return size
}

var errInputLimit = hint.Wrap(fmt.Errorf("the inputs are more than %d files or %d MiB", MaxInputFiles,
	MaxInputBytes>>20),
	"give fewer, or work on the whole folder with airlock run")

// CheckInputs reports files that cannot be an action's inputs.
func CheckInputs(inputs []File) error {
	if len(inputs) > MaxInputFiles || totalSize(inputs) > MaxInputBytes {
		return errInputLimit
	}
	seen := make(map[string]bool, len(inputs))
	for _, input := range inputs {
		if !filepath.IsLocal(input.Name) || path.Clean(input.Name) != input.Name || input.Name == "." ||
			strings.Contains(input.Name, "\x00") {
			return hint.Wrap(fmt.Errorf("%q cannot be the name of an input", input.Name),
				"use a plain relative name, such as data.csv")
		}
		if seen[input.Name] {
			return hint.Wrap(fmt.Errorf("two inputs are named %q", input.Name),
				"rename one, or give the folders that hold them")
		}
		seen[input.Name] = true
	}
	return nil
}

// ReadInputs reads files and folders, each under its base name. Inside a
// folder only regular files are taken, and no link is followed.
func ReadInputs(paths []string) ([]File, error) { return collectInputs(paths, false) }

// OpenInputs is like [ReadInputs], but leaves all but a few mebibytes on the disk until
// [Gate.Exec] streams them in. Such a file has no Data, and is of use to nothing else.
func OpenInputs(paths []string) ([]File, error) { return collectInputs(paths, true) }

func collectInputs(paths []string, stream bool) ([]File, error) {
	var room collector
	// The first pass only adds up sizes, so that too much is refused before any of it is read.
	for _, measure := range []bool{true, false} {
		room = collector{files: MaxInputFiles, bytes: MaxInputBytes, measure: measure, stream: stream}
		for _, name := range paths {
			err := room.addPath(name)
			if errors.Is(err, errNoRoom) {
				return nil, errInputLimit
			}
			if err != nil {
				return nil, hint.Wrap(fmt.Errorf("cannot read the input %q: %w", name, err),
					"name a file or a folder that you can read")
			}
		}
	}
	return room.found, nil
}

var errNoRoom = errors.New("no room")

// A collector reads files for as long as it has room.
type collector struct {
	files int
	bytes int64
	found []File
	// measure counts files by their sizes, and reads none.
	measure bool
	// stream leaves large files on the disk, once held is [maxHeldBytes].
	stream bool
	held   int64
	// skip leaves out a file that is known already.
	skip func(name string, size int64, open func() ([]byte, error)) bool
}

func (c *collector) addPath(name string) error {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil {
		return errors.Unwrap(err)
	}
	if !info.IsDir() {
		return c.add(filepath.Base(absolute), name, info.Size(), func() (*os.File, error) { return os.Open(name) })
	}
	return c.addFolder(name, filepath.Base(absolute))
}

func (c *collector) addFolder(dir, prefix string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil || c.skip != nil && c.skip(name,
			info.Size(), func() ([]byte, error) { return root.ReadFile(name) }) {
			return err
		}
		open := func() (*os.File, error) { return root.Open(name) }
		return c.add(path.Join(prefix, name), filepath.Join(dir, name), info.Size(), open)
	})
}

// add takes size as a first guess: a pipe has none, and a file may grow.
func (c *collector) add(name, source string, size int64, open func() (*os.File, error)) error {
	if c.files--; c.files < 0 || size > c.bytes {
		return errNoRoom
	}
	if c.measure {
		c.bytes -= size
		return nil
	}
	f, err := open()
	if err != nil {
		return err
	}
	defer f.Close()
	file := File{Name: name}
	if c.stream && size >= minStreamed && c.held+size > maxHeldBytes {
		file.onDisk = new(diskFile)
		*file.onDisk, err = digestFile(source, f, c.bytes+1, func(r io.Reader) error {
			_, err := io.Copy(io.Discard, r)
			return err
		})
	} else {
		data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = data.ReadFrom(io.LimitReader(f, c.bytes+1))
		file.Data, c.held = data.Bytes(), c.held+int64(data.Len())
	}
	if err != nil {
		return err
	}
	if c.bytes -= file.size(); c.bytes < 0 {
		return errNoRoom
	}
	c.found = append(c.found, file)
	return nil
}

// nameFiles adds the digests of some files to a receipt's subject.
func nameFiles(subject map[string]string, kind string, files []File) {
	var list []byte
	for _, f := range files {
		digest := f.digest()
		list = fmt.Appendf(list, "%s %s\x00", digest, f.Name)
		if len(files) <= maxNamedInputs && len(f.Name) <= 255 {
			subject[kind+":"+f.Name] = digest
		}
	}
	if len(files) > 0 {
		subject[kind+"s"] = ledger.Digest(list)
	}
}
