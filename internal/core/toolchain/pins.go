package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/textfile"
)

// A pin is a project's wish for a version of a language.
type pin struct {
	language *language
	text     string // as written
	file     string
	fits     versionRange
}

func (p pin) String() string { return strings.TrimSpace(p.language.name + " " + p.text) }

// A pinFile is a kind of file that names versions. Its reader returns the
// version's text by language; an empty text means any version.
type pinFile struct {
	name string
	read func(data []byte) (map[string]string, error)
}

// pinFiles is in order of authority: files made to choose a version come
// before manifests, which only set bounds.
var pinFiles = []pinFile{
	{"mise.toml", readMise},
	{".mise.toml", readMise},
	{".tool-versions", readToolVersions},
	{".nvmrc", readOneLine("node")},
	{".node-version", readOneLine("node")},
	{".python-version", readOneLine("python")},
	{"rust-toolchain.toml", readRustToolchain},
	{"rust-toolchain", readRustToolchain},
	{"go.mod", readGoMod},
	{"package.json", readPackageJSON},
	{"pyproject.toml", readPyproject},
}

// readPins returns one pin for each language that the project names, looking
// in dir and then upwards to root, and notes on what it could not read.
func readPins(root, dir string) (pins []pin, notes []string) {
	project, err := os.OpenRoot(root)
	if err != nil {
		return nil, nil // the copy reports this
	}
	defer project.Close()
	relative, _ := filepath.Rel(root, dir)
	settled := make(map[string]bool)
	var open []pin // of files that name a language and no version
	for _, kind := range pinFiles {
		for folder, more := relative, true; more; folder, more = filepath.Dir(folder), folder != "." {
			file := filepath.Join(folder, kind.name)
			wishes, err := kind.readIn(project, file)
			if err != nil {
				notes = append(notes, fmt.Sprintf("cannot read the language version in %s, so it is ignored: %v",
					file, err))
			}
			for i := range languages {
				l := &languages[i]
				text, wanted := wishes[l.name]
				if !wanted || settled[l.name] {
					continue
				}
				if text == "" {
					open = append(open, pin{l, text, file, anyVersion})
					continue
				}
				settled[l.name] = true
				if fits, err := l.parse(text); err != nil {
					notes = append(notes, fmt.Sprintf("cannot choose %s for %s, so the one on PATH is used: %v",
						l.name, file, err))
				} else if fits != nil {
					pins = append(pins, pin{l, text, file, fits})
				}
			}
		}
	}
	for _, p := range open {
		if !settled[p.language.name] {
			settled[p.language.name], pins = true, append(pins, p)
		}
	}
	return pins, notes
}

// readIn reads a file of the project. A link cannot lead it outside, and a
// FIFO cannot stall it.
func (kind pinFile) readIn(project *os.Root, name string) (map[string]string, error) {
	file, err := project.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	data, err := textfile.ReadFrom(file, name, maxPinFile)
	if err != nil {
		return nil, err
	}
	return kind.read(data)
}
