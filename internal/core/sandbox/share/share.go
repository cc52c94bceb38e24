// Package share checks what a user asks to hand into a sandbox: paths of the
// host, and variables.
package share

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
)

// Beside is the cure for a folder that holds something forbidden.
const Beside = "mount the folders beside it one by one"

// A Forbidden folder is never mounted: not itself, not as part of a folder
// above it, and no part of it.
type Forbidden struct{ Path, What, Hint string }

// Source returns what an absolute path leads to, if that may be mounted at the
// path in a sandbox with this home folder. Airlock's state folder never may.
func Source(path, home, state string, more ...Forbidden) (string, error) {
	source, err := filepath.EvalSymlinks(path)
	if err != nil {
		cure := "--mount takes a file or folder that exists"
		if strings.Contains(path, ":") {
			cure = "--mount takes one path, which has the same name inside and is always read-only"
		}
		return "", hint.Wrap(err, "%s", cure)
	}
	forbidden := append(slices.Clone(more), Forbidden{state, "Airlock's state, with its signing key", Beside})
	for _, dir := range []string{"/proc", "/sys", "/dev"} { // through /proc/PID/root, all of the host
		forbidden = append(forbidden, Forbidden{dir, "the kernel's " + dir, "the sandbox has what it needs of that"})
	}
	for _, f := range forbidden {
		switch {
		case source == f.Path:
			return "", hint.Wrap(fmt.Errorf("it is %s", f.What), "%s", f.Hint)
		case layout.Within(source, f.Path):
			return "", hint.Wrap(fmt.Errorf("it is part of %s", f.What), "%s", f.Hint)
		case source == "/" || layout.Within(f.Path, source):
			return "", hint.Wrap(fmt.Errorf("it holds %s", f.What), "%s", f.Hint)
		}
	}
	if layout.Within(home, path) {
		return "", hint.New("it would cover the sandbox's own home folder",
			"mount the folders in it that are needed")
	}
	info, err := os.Stat(source)
	if err != nil {
		return "", err
	}
	// Read-only does not stop a connection to a socket, nor a write to a FIFO.
	if !info.IsDir() && !info.Mode().IsRegular() || source == "/run" || source == "/var" {
		return "", hint.New("it is or holds a socket, pipe or device, which would be a way out",
			"--host-port opens one port of a service on the host")
	}
	return source, nil
}

// maxSearched bounds the entries that [Channels] looks at, at about 20 ms.
const maxSearched = 20_000

// Channels returns the sockets and FIFOs in a folder, as relative paths, for its
// mount to cover. It looks from the top down, and not at all of a large tree.
func Channels(dir string) []string {
	var found []string
	for queue, left := []string{"."}, maxSearched; len(queue) > 0 && left > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, queue[0])) // nor could the sandbox list it
		left -= len(entries)
		for _, entry := range entries {
			if name := filepath.Join(queue[0], entry.Name()); entry.IsDir() {
				queue = append(queue, name)
			} else if entry.Type()&(os.ModeSocket|os.ModeNamedPipe) != 0 {
				found = append(found, name)
			}
		}
	}
	return found
}
