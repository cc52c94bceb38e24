package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
)

// An Agent is a program that can call the hook.
type Agent struct {
	Name, Title string
	// Note is what its user has to know after installing.
	Note string

	folder, folderVariable, file string
	// matcher names the tools that the hook judges.
	matcher string
}

// Agents returns the agents that the hook serves.
func Agents() []Agent {
	return []Agent{
		{
			"claude", "Claude Code", "it takes effect in the next session",
			".claude", "CLAUDE_CONFIG_DIR", "settings.json", "Bash|Read|Grep|Write|Edit|MultiEdit|NotebookEdit",
		},
		{
			"codex", "Codex", "Codex skips a hook until you have trusted it: start codex and approve it",
			".codex", "CODEX_HOME", "hooks.json", "Bash|apply_patch|view_image",
		},
	}
}

// AgentNamed returns the agent that a user named.
func AgentNamed(name string) (Agent, error) {
	for _, agent := range Agents() {
		if agent.Name == name {
			return agent, nil
		}
	}
	return Agent{}, hint.Wrap(fmt.Errorf("there is no hook for %q", name), "use claude or codex")
}

// Settings returns the agent's settings file in a project, or with no project, the user's own.
func (a Agent) Settings(project string) (string, error) {
	if project != "" {
		return filepath.Join(project, a.folder, a.file), nil
	}
	if dir := os.Getenv(a.folderVariable); dir != "" {
		return filepath.Join(dir, a.file), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot find %s's settings: %w", a.Title, err), "set HOME")
	}
	return filepath.Join(home, a.folder, a.file), nil
}

// failClosed ends the hook's command. Agents run a command when its hook fails
// in any other way than by exit 2, as it would if the program were moved.
const failClosed = " || exit 2"

// Install makes the settings file call program with flags before each shell
// command and file tool, in place of any earlier Airlock hook. Every other byte of the file
// stays. It reports whether the file changed.
func (a Agent) Install(settings, program string, flags ...string) (bool, error) {
	command, err := shellLine(slices.Concat([]string{program, "hook", a.Name}, flags))
	if err != nil {
		return false, err
	}
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	}
	group := struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}{a.matcher, []handler{{"command", command + failClosed}}}
	return edit(settings, func(doc *document) error {
		if err := a.removeFrom(doc); err != nil {
			return err
		}
		return doc.appendTo([]string{"hooks", "PreToolUse"}, group)
	})
}

// Uninstall takes Airlock's hook out of a settings file, and reports whether it was there.
func (a Agent) Uninstall(settings string) (bool, error) { return edit(settings, a.removeFrom) }

func (a Agent) removeFrom(doc *document) error {
	for {
		trail, err := a.findIn(doc)
		if trail == nil {
			return err
		}
		// What the hook alone filled goes with it: its group, then the lists above.
		last := len(trail) - 1
		for last > 0 && (len(trail[last].parent.children) == 1 || last == len(trail)-2) {
			last--
		}
		doc.remove(trail[last])
	}
}

// findIn returns the way to Airlock's handler: hooks, PreToolUse, a group, its hooks, the handler.
func (a Agent) findIn(doc *document) ([]place, error) {
	trail, err := doc.follow([]string{"hooks", "PreToolUse"})
	if err != nil || len(trail) < 2 {
		return nil, err
	}
	for _, group := range doc.items(trail[1]) {
		for _, list := range doc.items(group) {
			if list.key() != "hooks" {
				continue
			}
			for _, handler := range doc.items(list) {
				var fields object
				if json.Unmarshal(doc.bytesOf(handler), &fields) == nil && a.isOwn(fields.text("command")) {
					return append(trail, group, list, handler), nil
				}
			}
		}
	}
	return nil, nil
}

// isOwn knows Airlock's handler by its program's name, so that another tool's
// "hook claude" stays.
func (a Agent) isOwn(command string) bool {
	program, _, found := strings.Cut(command+" ", " hook "+a.Name+" ")
	self, _ := os.Executable() // without it, only the usual name is known
	quoted, _ := shellLine([]string{self})
	return found && (strings.Contains(filepath.Base(program), "airlock") || program == quoted)
}

// linkTarget returns the file that a path leads to, even if it is yet to be made.
func linkTarget(path string) string {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

// edit changes a settings file in one step. A link to it stays a link.
func edit(path string, change func(*document) error) (bool, error) {
	path = linkTarget(path)
	before, mode, err := readSettings(path)
	if err != nil {
		return false, fmt.Errorf("cannot read the agent's settings: %w", err)
	}
	doc, err := parseDocument(before)
	if err != nil {
		return false, hint.Wrap(fmt.Errorf("%q was left as it is: %w", path, err), "mend the file and try again")
	}
	unchanged := slices.Clone(doc.data)
	if err := change(doc); err != nil {
		return false, hint.Wrap(fmt.Errorf("%q was left as it is: %w", path, err), "mend the file and try again")
	}
	if bytes.Equal(doc.data, unchanged) {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, atomicfile.Write(path, doc.data, mode)
}

func readSettings(path string) ([]byte, fs.FileMode, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0o600, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxSettings+1))
	if len(data) > maxSettings {
		err = fmt.Errorf("%q is larger than %d bytes", path, maxSettings)
	}
	return data, info.Mode().Perm(), err
}
