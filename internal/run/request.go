package run

import (
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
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

	// Detach starts the command in the background, on a terminal of its own, and
	// returns at once. The streams are not the command's.
	Detach bool

	Observer Observer

	// In the process that owns the run for another, terminal stands for the streams,
	// and typing is what atTerminal returned there.
	terminal *terminal
	typing   bool
}

func (r Request) streams() sandbox.Command {
	return sandbox.Command{Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr, Interactive: r.Interactive}
}

// direct reports whether the command has the user's terminal to itself.
func (r Request) direct() bool {
	streams := stdio.Streams(r.streams())
	return streams[0] == wire.Terminal && streams[1] == wire.Terminal
}

// screen returns the terminal of a request that is direct.
func (r Request) screen() *os.File { return r.Stdout.(*os.File) }

// size returns that of the user's terminal, or zero.
func (r Request) size() sandbox.WindowSize {
	var start wire.Start
	if r.streams().HasTerminal() {
		stdio.Describe(r.streams(), &start)
	}
	return sandbox.WindowSize(start.Size)
}

// atTerminal reports whether a person can type to the command.
func (r Request) atTerminal() bool {
	return r.typing || stdio.Streams(r.streams())[0] == wire.Terminal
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
	// Detached says that it has not: it goes on in the background, and only Run is set.
	Detached bool
	// Output is the text that a detached session's terminal showed. It is hostile.
	Output string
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
		o.Allow, o.Grants = nil, nil
	}
	if more.Secrets != "" {
		o.Secrets = more.Secrets
	}
	o.Allow, o.HostPorts = add(o.Allow, more.Allow), add(o.HostPorts, more.HostPorts)
	o.Env, o.Mounts = add(o.Env, more.Env), add(o.Mounts, more.Mounts)
	o.Grants, o.ApprovalTime = add(o.Grants, more.Grants), cmp.Or(more.ApprovalTime, o.ApprovalTime)
	o.Reads = o.Reads || more.Reads
	return o
}
