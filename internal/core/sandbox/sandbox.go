// Package sandbox is the one interface to every isolation tier: a [Spec] and a
// [Command] go in, a [Result] and events come out.
//
// Every sandbox has the system's programs read-only, a minimal /dev and /etc,
// its own /proc, an empty writable /tmp and [Home], and nothing else but the
// Spec's mounts. It runs any number of commands, and dies with the process that
// built it.
package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/airlock/airlock/internal/core/timeline"
)

// Home is the home folder inside, unless the Spec names another.
const Home = "/home/sandbox"

// ErrUnsupported is wrapped by errors from a tier that cannot work on this
// operating system.
var ErrUnsupported = errors.New("not supported")

// ErrClosed is wrapped by errors from a sandbox that has ended.
var ErrClosed = errors.New("the sandbox has ended")

// A Tier builds sandboxes of one kind.
type Tier interface {
	// Name is the value of --isolation that selects the tier.
	Name() string
	// Prepare builds the walls and runs nothing. The caller must close the sandbox.
	Prepare(ctx context.Context, spec Spec) (Sandbox, error)
}

// A Sandbox runs commands, which share its files, processes, loopback device,
// limits and events. Its methods may be called concurrently.
type Sandbox interface {
	// Run runs the command with which the sandbox ends. It returns when every
	// process inside is gone and all output and events have been delivered.
	// Cancelling ctx kills the sandbox, and Run returns the Result so far with
	// the context's error. Any other error means that the sandbox itself
	// failed, never the command.
	Run(ctx context.Context, cmd Command) (Result, error)
	// Exec runs a command and leaves the sandbox standing. It returns when the
	// command has exited, and its output and events until then have been
	// delivered. What it left in the background goes on, and what that writes to
	// the command's streams is dropped. Cancelling ctx, or a time-out, kills the
	// command's session and its descendants, and nothing else.
	Exec(ctx context.Context, cmd Command) (Result, error)
	// Observe has the events of all processes delivered to a function, in order
	// and one call at a time, until stop. The function must not call the sandbox.
	Observe(func(timeline.Event)) (stop func())
	// Pause returns once every process stands still and its writes have reached
	// the host. New commands wait for resume; file operations do not. It is no
	// wall: a process can arrange to be woken.
	Pause(ctx context.Context) (resume func(), err error)
	FileSystem
	// Close kills whatever is left and frees everything. It may be called twice.
	Close() error
}

// Spec describes a sandbox's walls.
type Spec struct {
	// Mounts may come in any order; a parent is mounted before its children.
	Mounts []Mount
	// Home is the home folder's path inside; empty means [Home]. It is scratch
	// space unless a mount has it as its target.
	Home string
	// User names the user inside.
	User Account
	// Root is a host folder, such as an unpacked image, that is shown read-only
	// in place of the system's programs.
	Root   string
	Limits Limits
	// WatchReads adds an event for each file opened for reading.
	WatchReads bool
	// WatchNames does so only for a path that, in lower case and between two slashes,
	// holds one of these texts, of two bytes or more. If there is no such file, the event is Refused.
	WatchNames []string
	// Network receives all traffic. Without one there is only a loopback device.
	Network Network
	// Devices are more of the host's device files to show, such as /dev/kvm for
	// a hypervisor. They are for the native tier, and never for a workload.
	Devices []string
	// Terminal says that the command of [Sandbox.Run] will have a terminal. Under
	// gVisor that gets it a better one, which must be there from the boot.
	Terminal bool
}

// Access says what a [Mount] puts at its target.
type Access int

// The kinds of mount.
const (
	// ReadOnly shows the host's file or folder.
	ReadOnly Access = iota
	// Writable shows a host folder that Airlock made for this sandbox, and
	// counts its growth against the disk limit. All of it must belong to [Owner].
	Writable
	// Scratch is an empty writable folder that vanishes with the sandbox.
	Scratch
	// Hidden covers what another mount has at the target, if anything, with an
	// empty read-only file or folder.
	Hidden
)

// A Mount places something at the absolute path Target inside.
type Mount struct {
	Source string // on the host; for ReadOnly and Writable
	Target string
	Access Access
	// Lower lists host folders, topmost first, whose files a Writable mount starts
	// with. They never change: every write goes to Source. It takes an empty folder
	// beside Source, named with ".work" added.
	Lower []string
	// NeedsLower fails the sandbox where the host has no overlays. Otherwise the mount starts empty there.
	NeedsLower bool
}

// Command is what a sandbox runs.
type Command struct {
	// Argv[0] is looked up in Env's PATH. If it cannot be run, the result is
	// 127 or 126 with a message on Stderr, as in a shell.
	Argv []string
	// Env is the whole environment; see [Environ].
	Env []string
	// Dir is the working folder; empty means the home folder.
	Dir string
	// Files are written, with their folders, before the command starts.
	Files []File

	// A nil stream is /dev/null. The command gets pipes, never these files
	// themselves. Stdout and Stderr are written one call at a time if they are
	// the same writer.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Interactive gives the command a pseudo-terminal of its own for each of
	// the streams above that is a terminal, and relays keys and size changes.
	Interactive bool
	// Terminal, if set, is all three of the command's streams, whatever they are
	// out here: Stdin holds its keys, and Stdout gets what it shows.
	Terminal *Terminal
	// Signals are passed on to the command's process group.
	Signals <-chan os.Signal
	// Timeout, if set, replaces the one in the sandbox's limits.
	Timeout Duration
	// Started, if set, is told the id that the command's process has inside. It must not block.
	Started func(pid int)
	// Idle makes [Sandbox.Run] start no process, and only keep the sandbox for those of
	// [Sandbox.Exec]. Any of the Signals then ends it, with the exit code 0.
	Idle bool

	// Events is given to [Sandbox.Observe] for as long as the command runs.
	Events func(timeline.Event)
}

// HasTerminal reports whether the command gets a pseudo-terminal.
func (c Command) HasTerminal() bool {
	return c.Terminal != nil ||
		c.Interactive && slices.ContainsFunc([]any{c.Stdin, c.Stdout, c.Stderr}, func(stream any) bool {
			f, ok := stream.(*os.File)
			return ok && term.IsTerminal(int(f.Fd()))
		})
}

// A Terminal is a pseudo-terminal that is not tied to one of this process's own.
type Terminal struct {
	Size WindowSize
	// Resized delivers later sizes.
	Resized <-chan WindowSize
	// Mode, if set, is its termios, as Linux lays that out. Cooked says that the
	// terminal which shows it echoes and ends lines itself.
	Mode   []byte
	Cooked bool
	// Stdin, Stdout and Stderr, if set, are pipes in its place as that stream.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Stopped, if set, is called when the command is suspended, which goes on when it returns.
	Stopped func(context.Context)
}

// Piped returns the command with only the streams that its Terminal does not stand for.
func (c Command) Piped() Command {
	if t := c.Terminal; t != nil {
		c.Stdin, c.Stdout, c.Stderr = t.Stdin, t.Stdout, t.Stderr
	}
	return c
}

// WindowSize is a terminal's size in characters.
type WindowSize struct{ Rows, Columns uint16 }

// A File is written inside a sandbox, at a path that is writable there.
type File struct {
	Path string
	Mode fs.FileMode
	Data []byte
}

// Result says how a command ended and what really held it.
type Result struct {
	// ExitCode is the command's, 128+n after signal n, and 124 after a time-out.
	ExitCode int `json:"exit_code"`
	// Hit names the limit that the sandbox ran into, if any.
	Hit Limit `json:"limit_hit,omitempty"`
	// Tier is the name of the tier.
	Tier string `json:"tier"`
	// Mechanisms says how each limit was held: "cgroup2", "watchdog" and so on.
	Mechanisms map[Limit]string `json:"mechanisms,omitempty"`
	// Digests identifies what the tier booted, such as a kernel.
	Digests map[string]string `json:"digests,omitempty"`
	// Survivors counts the sandbox's processes that the host still saw after
	// the end of [Sandbox.Run]. Anything but zero is a fault.
	Survivors int           `json:"survivors"`
	Duration  time.Duration `json:"duration_ns"`
}

// ExitTimeout is the exit code after a time-out, as timeout(1) has it.
const ExitTimeout = 124

// Run builds a sandbox, runs one command in it, and removes it.
func Run(ctx context.Context, tier Tier, spec Spec, cmd Command) (Result, error) {
	spec.Terminal = cmd.HasTerminal()
	box, err := tier.Prepare(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	result, err := box.Run(ctx, cmd)
	return result, errors.Join(err, box.Close())
}
