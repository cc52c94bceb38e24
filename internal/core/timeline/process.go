package timeline

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/base/visible"
)

// Process names the program behind an event. A process that forked and ran no
// program of its own has its parent's arguments.
type Process struct {
	PID  int      `json:"pid"`
	Argv []string `json:"argv,omitempty"`
}

// String returns a short line that is safe to show.
func (p Process) String() string {
	if len(p.Argv) == 0 {
		return fmt.Sprintf("pid %d", p.PID)
	}
	return fmt.Sprintf("%s (pid %d)", Shorten(CommandLine(p.Argv), 80), p.PID)
}

// Program returns the base name of the program, safe to show.
func (p Process) Program() string {
	if len(p.Argv) == 0 {
		return "?"
	}
	return Shorten(visible.Line(path.Base(p.Argv[0])), 40)
}

// CommandLine returns argv on one line that is safe to show, quoted as a
// shell would need it.
func CommandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words[i] = visible.Line(arg)
	}
	return strings.Join(words, " ")
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=,+@%", r)
}

// Shorten cuts the middle out of s to leave at most width characters. The end
// stays, since that is where a command's operands are.
func Shorten(s string, width int) string {
	if len(s) <= width {
		return s
	}
	runes := []rune(s)
	if len(runes) <= width {
		return s
	}
	tail := width / 3
	return string(runes[:max(width-tail-1, 0)]) + "…" + string(runes[len(runes)-tail:])
}

// A Census knows which program each process is running. Its zero value is
// ready for the first event.
type Census struct {
	seen map[int]resident
}

type resident struct {
	ppid int
	argv []string
}

// Observe takes the next event and returns the process behind it.
func (c *Census) Observe(e Event) Process {
	if c.seen == nil || e.Kind == Step && !e.Live { // a new sandbox counts from 1 again
		c.seen = make(map[int]resident)
	}
	known, ok := c.seen[e.PID]
	switch {
	case e.PID == 0:
	case e.Kind == Exec:
		known = resident{e.PPID, argvOf(e)}
		c.seen[e.PID] = known
	case !ok || reused(known.ppid, e):
		known = resident{e.PPID, c.seen[e.PPID].argv}
		c.seen[e.PID] = known
	}
	return Process{e.PID, known.argv}
}

// reused reports whether e comes from a new process with an old id. A parent
// changes otherwise only when an orphan passes to init.
func reused(ppid int, e Event) bool {
	return e.PPID != ppid && e.PPID > 1
}

func argvOf(e Event) []string {
	if len(e.Argv) == 0 {
		return []string{e.Path}
	}
	return e.Argv
}
