// Package hook puts the gate in front of an agent that runs outside Airlock,
// as a PreToolUse hook of Claude Code or Codex.
//
// A hook is a seat belt and not a wall: it sees the shell commands and the
// file tools that the agent reports, and nothing of what they go on to do.
package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/gate"
)

// An Event is an agent's report of the tool that it is about to use.
type Event struct {
	Tool, Session string
	// IsShell says that the tool runs Command in Dir, and IsFileTool that it reads
	// or writes Files from there. Other tools are not judged.
	IsShell, IsFileTool bool
	Command, Dir        string
	Files               []gate.FileUse
}

// object is a JSON object whose keys match exactly, as the agent's own do.
type object map[string]json.RawMessage

func (o object) text(key string) string {
	var text string
	_ = json.Unmarshal(o[key], &text) // anything but a string counts as missing
	return text
}

// ReadEvent reads what an agent writes to a hook's standard input.
func ReadEvent(r io.Reader) (Event, error) {
	data, err := textfile.ReadFrom(r, "the hook's input", maxEvent)
	if err != nil {
		return Event{}, err
	}
	var top, input object
	if err := json.Unmarshal(data, &top); err != nil {
		return Event{}, hint.Wrap(fmt.Errorf("the hook's input is not a JSON object: %w", err),
			"the agent calls this command; to try one by hand, use airlock check --policy dev")
	}
	_ = json.Unmarshal(top["tool_input"], &input) // other tools may have any input
	event := Event{Tool: top.text("tool_name"), Session: top.text("session_id"), Dir: top.text("cwd")}
	event.IsShell = slices.Contains([]string{
		"", "bash", "shell", "local_shell", "shell_command", "exec_command",
	}, strings.ToLower(event.Tool))
	if event.Files, event.IsFileTool, err = filesOf(event.Tool, input); err != nil || !event.IsShell &&
		!event.IsFileTool {
		return event, err
	}
	if len(event.Files) > maxFiles ||
		slices.ContainsFunc(event.Files, func(use gate.FileUse) bool { return len(use.Path) > maxPath }) {
		return Event{}, hint.Wrap(fmt.Errorf("the call names more than %d files, or a path of more than %d bytes",
			maxFiles, maxPath),
			"split it up")
	}
	if dir := input.text("workdir"); filepath.IsAbs(dir) {
		event.Dir = dir
	} else {
		event.Dir = filepath.Join(event.Dir, dir)
	}
	if event.Dir, err = filepath.Abs(event.Dir); err != nil {
		return Event{}, err
	}
	if event.IsShell {
		event.Command, err = commandOf(input)
	}
	return event, err
}

// commandOf returns a shell tool's command, which is text or a list of arguments.
func commandOf(input object) (string, error) {
	raw, ok := input["command"]
	if !ok {
		raw = input["cmd"]
	}
	var command *string
	if json.Unmarshal(raw, &command) == nil && command != nil {
		return *command, nil
	}
	var argv []string
	if json.Unmarshal(raw, &argv) != nil || len(argv) == 0 {
		return "", hint.New("the hook's input has no tool_input.command",
			"the hook belongs under PreToolUse; airlock hook install puts it there")
	}
	return shellLine(argv)
}

func shellLine(argv []string) (string, error) {
	words := make([]string, len(argv))
	for i, arg := range argv {
		var err error
		if words[i], err = syntax.Quote(arg, syntax.LangBash); err != nil {
			return "", fmt.Errorf("%q cannot be an argument of a command: %w", arg, err)
		}
	}
	return strings.Join(words, " "), nil
}

// filesLang stands in a receipt for a file tool, whose code is its paths, one a line.
const filesLang gate.Lang = "paths"

// A Hook decides on an agent's commands.
type Hook struct {
	Agent  Agent
	Policy *gate.Policy
	// Strict blocks what is unknown as well as what is harmful.
	Strict bool
	// Home is the user's home, and Project, if known, the folder in which the agent was started.
	Home, Project string
	Ledger        func() (*ledger.Ledger, error)
}

// A Decision is the hook's answer. What it does not block is left to the
// agent's own prompts: a hook never approves.
type Decision struct {
	gate.Verdict
	Blocked bool           `json:"blocked"`
	Receipt ledger.Receipt `json:"receipt"`
}

// Decide judges a shell command or a file tool, and returns once the receipt is on disk. After
// an error the command must be blocked.
func (h Hook) Decide(event Event) (Decision, error) {
	var verdict gate.Verdict
	lang, subject := gate.Bash, event.Command
	if event.IsFileTool {
		lang, verdict = filesLang, h.checkFiles(event)
		for _, use := range event.Files {
			subject += use.Path + "\n"
		}
	} else {
		verdict = h.Policy.Check(gate.Bash, event.Command, gate.PlaceAt(event.Dir, h.Home))
	}
	// Padding must not carry a harmful command past the point where the policy stops reading.
	decision := Decision{
		Verdict: verdict, Blocked: verdict.Harmful() || verdict.Unread() || h.Strict && !verdict.Allowed(),
	}
	book, err := h.Ledger()
	if err != nil {
		return Decision{}, err
	}
	entry := h.Policy.Entry("hook", lang, subject, verdict)
	if event.IsFileTool {
		entry.Context["tool"] = event.Tool
	}
	if !verdict.Allowed() && !decision.Blocked {
		entry.Decision = "defer"
	}
	entry.Context["agent"], entry.Context["strict"], entry.Context["blocked"] = h.Agent.Name, h.Strict, decision.Blocked
	entry.Context["session"] = cmp.Or(event.Session[:min(len(event.Session), 128)], "none")
	decision.Receipt, err = book.Append(entry)
	return decision, err
}
