package guest

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
)

// A readWatch says which opens for reading are events.
type readWatch struct {
	all   bool
	names *nameTable // nil for none
}

// A nameTable holds the texts of sandbox.Spec.WatchNames by a hash of their first two
// bytes, so that a path is searched for all of them in one pass.
type nameTable [256][]string

func hashStart(text string) byte { return text[0]*31 + text[1] }

func newReadWatch(all bool, names []string) readWatch {
	r := readWatch{all: all}
	if len(names) > 0 {
		r.names = new(nameTable)
	}
	for _, name := range names {
		r.names[hashStart(name)] = append(r.names[hashStart(name)], name)
	}
	return r
}

// verdict is for an open that cannot write. A filter sees no path, so for names it
// lets pass what only walks a tree: there, a file that is absent is never asked for.
func (r readWatch) verdict(file pathArg) seccomp.Verdict {
	const notFile = unix.O_PATH | unix.O_DIRECTORY
	switch {
	case r.all:
		return seccomp.IfAny(file.name+1, notFile, seccomp.Allow(), seccomp.Notify())
	case r.names == nil:
		return seccomp.Allow()
	}
	verdict := seccomp.IfAny(file.name+1, notFile, seccomp.Allow(), seccomp.Notify())
	if file.dir == cwd {
		return verdict
	}
	const atCWD = 1<<32 + unix.AT_FDCWD
	return seccomp.IfEqual(file.dir, atCWD, verdict, seccomp.Allow())
}

// matches reports whether the path, as the caller spelt it, holds one of the names.
func (r readWatch) matches(c *caller, arg pathArg) bool {
	if r.names == nil {
		return false
	}
	spelt, _ := c.w.memory.text(c.args[arg.name], unix.PathMax) // what cannot be read matches nothing
	spelt = "/" + strings.ToLower(spelt) + "/"
	for ; len(spelt) > 1; spelt = spelt[1:] {
		for _, name := range r.names[hashStart(spelt)] {
			if strings.HasPrefix(spelt, name) {
				return true
			}
		}
	}
	return false
}
