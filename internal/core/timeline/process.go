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
	// Call is the tool call for which it acted, if any.
	Call *ToolCall `json:"call,omitempty"`

	asked   *transcript // of its sandbox, unless the user started it there
	wrapper bool        // it is the shell that the agent started for Call
}

// IsWrapper reports whether it is the shell that an agent started for its Call.
func (p Process) IsWrapper() bool { return p.wrapper }

// Unasked reports whether an agent that works by tool calls did this for none of them.
// It is right once the [Census] has seen every event.
func (p Process) Unasked() bool { return p.Call == nil && p.asked != nil && len(p.asked.recent) > 0 }

// String returns a short line that is safe to show: what the model asked for, or else the command line.
func (p Process) String() string {
	if p.Call != nil {
		return Shorten(p.Call.String(), 80)
	}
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
