package timeline

import (
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/airlock/airlock/internal/base/visible"
)

// A ToolCall is something that a model asked its agent to do.
type ToolCall struct {
	Tool string `json:"tool"`
	// Command is a shell's, and Path a file's. Input has the arguments of any other tool.
	Command string `json:"command,omitempty"`
	Path    string `json:"path,omitempty"`
	Input   string `json:"input,omitempty"`

	at   time.Time
	bare string // Command, or else Input, as [bare] leaves it
	ran  bool
}

// Event returns the call as it is stored.
func (c ToolCall) Event() Event {
	e := Event{Kind: Call, Path: c.Path, Reason: strings.TrimSpace(c.Tool + " " + c.Input)}
	if c.Command != "" {
		e.Argv = []string{c.Command}
	}
	return e
}

func callOf(e Event) *ToolCall {
	c := &ToolCall{Command: strings.Join(e.Argv, " "), Path: e.Path, at: e.Time}
	c.Tool, c.Input, _ = strings.Cut(e.Reason, " ")
	c.bare = bare(c.Command + c.Input)
	return c
}

// String returns the call on one line that is safe to show.
func (c *ToolCall) String() string {
	if c.Command != "" {
		return visible.Line(strings.TrimSpace(c.Command))
	}
	return visible.Line(strings.TrimSpace(c.Tool + " " + c.Path + c.Input))
}

// A transcript is what the model asked for in one sandbox, against which the
// kernel's events are matched.
type transcript struct {
	recent []*ToolCall // oldest first
}

func (t *transcript) add(c *ToolCall) {
	t.recent = append(t.recent[max(len(t.recent)+1-maxOpenCalls, 0):], c)
}

// beforeCommand is what stands before the model's command in a wrapper: Claude Code
// evaluates it, Gemini CLI sets a trap first, and others group it.
var beforeCommand = []string{"eval", "EXIT", "{", "("}

// wrapped returns the call that an agent carries out by starting argv, or nil.
// Each agent has its own wrapping and quoting around the command.
func (t *transcript) wrapped(argv []string) *ToolCall {
	if len(t.recent) == 0 {
		return nil
	}
	script, isScript := shellScript(argv)
	if !isScript {
		script = strings.Join(argv, " ")
	}
	script = bare(script)
	runs := func(c *ToolCall) bool {
		if c.Command == "" { // a tool that takes a program, in which the command is a string
			return isScript && script != "" && strings.Contains(c.bare, script)
		}
		wraps := func(before string) bool { return strings.Contains(script, before+c.bare) }
		return script == c.bare || isScript && slices.ContainsFunc(beforeCommand, wraps)
	}
	// Of "ls" and "ls -l" the longer is meant, and of two alike the one that is still due.
	var best *ToolCall
	for _, c := range t.recent {
		if runs(c) && (best == nil || len(c.Command) > len(best.Command) || c.Command == best.Command && best.ran) {
			best = c
		}
	}
	return best
}

// typed returns the command that a shell, kept open by the agent, was last given.
func (t *transcript) typed(at time.Time) *ToolCall {
	return t.latest(at, func(c *ToolCall) bool { return c.Command != "" })
}

// naming returns the last call that names a file, or the file for which it is a temporary one.
func (t *transcript) naming(e Event) *ToolCall {
	name := path.Base(e.Path)
	return t.latest(e.Time, func(c *ToolCall) bool {
		named := strings.TrimPrefix(path.Clean(c.Path), "/")
		return c.Path != "" && (strings.HasSuffix(e.Path, "/"+named) || strings.Contains(e.Path, "/"+named+".")) ||
			strings.Contains(c.Input, name) ||
			strings.HasPrefix(c.Command, "apply_patch") && strings.Contains(c.Command, name)
	})
}

// latest goes by time, since the guest's events come in batches and so after later calls.
func (t *transcript) latest(at time.Time, wanted func(*ToolCall) bool) *ToolCall {
	for _, c := range slices.Backward(t.recent) {
		if !c.at.After(at) && wanted(c) {
			return c
		}
	}
	return nil
}

// bare leaves of a command what quoting and wrapping do not change.
func bare(command string) string {
	command = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`'"\`, r) {
			return -1
		}
		return r
	}, command)
	return strings.ReplaceAll(command, "</dev/null", "")
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(program))
}

// shellScript returns the script in a command line like bash -lc SCRIPT.
func shellScript(argv []string) (string, bool) {
	operand := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) + 1
	takesScript := func(flag string) bool { return !strings.HasPrefix(flag, "--") && strings.Contains(flag, "c") }
	if !isShell(argv[0]) || operand == 0 || !slices.ContainsFunc(argv[1:operand], takesScript) {
		return "", false
	}
	return argv[operand], true
}

// readsCommands reports whether argv starts a shell with no script.
func readsCommands(argv []string) bool {
	return isShell(argv[0]) &&
		!slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}
