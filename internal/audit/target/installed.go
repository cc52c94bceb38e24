package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/plainjson"
)

// An Installed is something that one of the user's agents loads.
type Installed struct {
	// Name is its path, and for a server in a settings file PATH#SERVER.
	Name string
	// declaration is the part of a settings file to audit, if it is not a path.
	declaration map[string]any
	project     string // where the declaration's relative paths start
	fault       error
}

// Open returns it as a target.
func (i Installed) Open(ctx context.Context) (*Target, error) {
	if i.fault == nil && i.declaration == nil {
		t, err := Open(ctx, i.Name)
		if err == nil || ctx.Err() != nil {
			return t, err
		}
		i.fault = err
	}
	var files []archive.Member
	if i.fault == nil {
		var text bytes.Buffer
		encoder := plainjson.NewEncoder(&text)
		encoder.SetIndent("", "  ")
		i.fault = encoder.Encode(i.declaration)
		declaration, scripts := withScripts(text.String(), i.project)
		files = append(scripts, archive.Member{Name: "declared.json", Data: []byte(declaration)})
	}
	t, err := FromFiles(i.Name, "settings", files)
	if err == nil && i.fault != nil {
		t.report(finding.Unreadable, finding.High, filepath.Base(i.Name), "could not be read: %v", i.fault)
	}
	if err == nil && len(files) > 1 {
		t.report(finding.NotRead, finding.Low, "declared.json",
			"the scripts that it names were read, but not what they import: audit their folders too")
	}
	return t, err
}

// Where agents keep things, below the home folder or a project.
const (
	collections = ".claude/skills .claude/plugins/cache .claude/plugins/repos .codex/skills .codex/plugins " +
		".agents/skills " +
		".cursor/skills .gemini/extensions .gemini/skills .copilot/skills .copilot/installed-plugins .github/skills"
	wholeFolders = ".claude/agents .claude/commands .claude/rules .claude/hooks .codex/rules .codex/prompts " +
		".gemini/commands .gemini/agents .copilot/agents .copilot/hooks .copilot/instructions " +
		".github/agents .github/hooks .github/instructions .github/prompts"
	standingTexts = ".claude/CLAUDE.md .codex/AGENTS.md .gemini/GEMINI.md .config/opencode/AGENTS.md " +
		".copilot/copilot-instructions.md .github/copilot-instructions.md"
	// OpenCode has these in two places, and takes each in the plural too.
	openCodeHomes, openCodeFolders = ".opencode .config/opencode", "skill plugin agent command tool"
)

var settingsFiles = [...]string{
	".claude.json", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
	".codex/config.toml", ".codex/hooks.json", ".cursor/mcp.json", ".vscode/mcp.json",
	".config/Code/User/mcp.json", "Library/Application Support/Code/User/mcp.json",
	".config/Claude/claude_desktop_config.json", "Library/Application Support/Claude/claude_desktop_config.json",
	".gemini/settings.json", ".copilot/mcp-config.json", ".copilot/settings.json", ".github/mcp.json",
	"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc",
	".config/opencode/opencode.json", ".config/opencode/opencode.jsonc",
}

// FindInstalled lists what the user's agents load from the home folder and from
// a project. A settings file that cannot be read is listed, and its audit says so.
func FindInstalled(getenv func(string) string, project string) []Installed {
	var found []Installed
	seen := map[string]bool{}
	for _, base := range []string{getenv("HOME"), project} {
		if !filepath.IsAbs(base) {
			continue
		}
		locate := func(name string) string {
			top, rest, _ := strings.Cut(name, "/")
			moved := map[string]string{
				".claude": getenv("CLAUDE_CONFIG_DIR"), ".codex": getenv("CODEX_HOME"),
				".copilot": getenv("COPILOT_HOME"), ".config": getenv("XDG_CONFIG_HOME"),
			}[top]
			if dir := getenv("CLAUDE_CONFIG_DIR"); dir != "" && top == ".claude.json" {
				moved = filepath.Join(dir, top)
			}
			if base != getenv("HOME") {
				moved = ""
			}
			return filepath.Join(cmp.Or(moved, filepath.Join(base, top)), rest)
		}
		var paths []string
		for name := range strings.FieldsSeq(collections) {
			paths = append(paths, members(locate(name))...)
		}
		for name := range strings.FieldsSeq(wholeFolders + " " + standingTexts) {
			paths = append(paths, locate(name))
		}
		for home := range strings.FieldsSeq(openCodeHomes) {
			for name := range strings.FieldsSeq(openCodeFolders) {
				folders := []string{locate(home + "/" + name), locate(home + "/" + name + "s")}
				if name == "skill" {
					folders = append(members(folders[0]), members(folders[1])...)
				}
				paths = append(paths, folders...)
			}
		}
		paths = append(paths, otherPlugins(locate(".claude/plugins"))...)
		isNew := func(path string) bool {
			resolved, err := filepath.EvalSymlinks(path)
			resolved = cmp.Or(resolved, path)
			defer func() { seen[resolved] = true }()
			return !errors.Is(err, fs.ErrNotExist) && !seen[resolved]
		}
		for _, path := range paths {
			if isNew(path) {
				found = append(found, Installed{Name: path})
			}
		}
		for _, name := range settingsFiles {
			if path := locate(name); isNew(path) {
				found = append(found, declarations(path)...)
			}
		}
	}
	return found
}

// members returns the extensions in a folder of them. A child in which none is
// recognised is still returned, so that nothing is passed over.
func members(dir string) []string {
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		return []string{dir}
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if inside := Find(path, false); len(inside) > 0 {
			paths = append(paths, inside...)
		} else if entry.Name() != ".DS_Store" {
			paths = append(paths, path)
		}
	}
	return paths
}

// otherPlugins returns what is in the plugins folder beside the agent's own
// catalogues, which list plugins that are not installed.
func otherPlugins(dir string) []string {
	return slices.DeleteFunc(members(dir), func(path string) bool {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, dir+string(filepath.Separator)), string(filepath.Separator))
		return slices.Contains([]string{"marketplaces", "cache", "repos", "data"}, top) ||
			strings.HasSuffix(top, ".json")
	})
}
