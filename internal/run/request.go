package run

import (
	"cmp"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// A Request says what to run, and connects it to its user.
type Request struct {
	// Dir is the working folder; empty means the current one. A resume ignores it.
	Dir string
	// Name is an optional name for a new run.
	Name string
	// Argv is the command. If it starts with an agent's name, that agent's
	// profile applies. A resume may leave it empty.
	Argv []string
	// Agent applies a profile to a command that starts the agent by itself.
	Agent string
	// Options of a resume are laid over those of the run.
	Options Options

	// These are as in [sandbox.Command].
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Interactive    bool
	Signals        <-chan os.Signal

	Observer Observer
}

// atTerminal reports whether a person can type to the command.
func (r Request) atTerminal() bool {
	stdin, ok := r.Stdin.(*os.File)
	return ok && r.Interactive && term.IsTerminal(int(stdin.Fd()))
}

// An Observer hears how a session is going. Any field may be nil. They are
// called one at a time, and must not block for long.
type Observer struct {
	Copying    func(files, bytes int64)
	Installing func(toolchain.Progress)
	// Note passes on something that the user should know before the command
	// starts or after it ends. It may quote the project's file names, and may
	// have a second line that starts with "hint: ".
	Note func(text string)
	// Started is called just before the command starts.
	Started func(*Run)
	// Network passes on what the user should see while the command runs.
	Network func(egress.Notice)
}

// An Outcome says how a session ended.
type Outcome struct {
	Run *Run
	sandbox.Result
	// Languages lists the toolchains that met the project's pins.
	Languages []toolchain.Choice
	// Flagged and Refused list the first hosts that were so marked.
	Flagged, Refused []string
	// Masked lists the files whose secrets were placeholders.
	Masked []string
	// Unshown lists paths of the host that may be why something failed: the project
	// or a command names them, and the sandbox did not have them.
	Unshown []string
}

// over returns o with what more asks for: its single values replace o's, and
// its lists add to them.
func (o Options) over(more Options) Options {
	add := func(list, extra []string) []string {
		list = slices.Clone(list)
		for _, entry := range extra {
			list = append(slices.DeleteFunc(list, func(old string) bool { return old == entry }), entry)
		}
		return list
	}
	o.Sandbox.Limits = more.Sandbox.Or(o.Sandbox.Limits)
	o.Sandbox.Image, o.Sandbox.Progress = cmp.Or(more.Sandbox.Image, o.Sandbox.Image), more.Sandbox.Progress
	if more.Sandbox.Isolation != "" {
		o.Sandbox.Isolation = more.Sandbox.Isolation
	}
	if more.Net != "" || len(more.Allow) > 0 {
		o.Net = more.Net
	}
	if more.Net == netNone {
		o.Allow = nil
	}
	if more.Secrets != "" {
		o.Secrets = more.Secrets
	}
	o.Allow, o.HostPorts = add(o.Allow, more.Allow), add(o.HostPorts, more.HostPorts)
	o.Env, o.Mounts = add(o.Env, more.Env), add(o.Mounts, more.Mounts)
	o.Reads = o.Reads || more.Reads
	return o
}
