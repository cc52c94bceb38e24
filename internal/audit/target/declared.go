package target

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/secrets"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// FindDeclared returns the part of a settings file that [FindInstalled] calls name.
func FindDeclared(name string) (Installed, bool) {
	path, _, ok := strings.Cut(name, "#")
	if info, err := os.Stat(path); ok && err == nil && info.Mode().IsRegular() {
		for _, declared := range declarations(path) {
			if declared.Name == name {
				return declared, true
			}
		}
	}
	return Installed{}, false
}

// declarations takes the servers and hooks out of a settings file, and leaves
// the rest, which holds the user's logins and history.
func declarations(path string) []Installed {
	var settings map[string]any
	data, err := textfile.Read(path, maxMetadata)
	if err == nil && strings.HasSuffix(path, ".toml") {
		err = textfile.UnmarshalTOML(data, &settings)
	} else if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(recon.StandardJSON(string(data)), &settings)
	}
	if err != nil {
		return []Installed{{Name: path, fault: err}}
	}
	if filepath.Base(path) == ".mcp.json" && settings["mcpServers"] == nil {
		settings = map[string]any{"mcpServers": settings}
	}
	found := serversIn(path+"#", settings)
	projects, _ := settings["projects"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		project, _ := projects[name].(map[string]any)
		found = append(found, serversIn(fmt.Sprintf("%s#%s#", path, name), project)...)
	}
	for _, key := range []string{"hooks", "statusLine", "apiKeyHelper"} {
		if settings[key] != nil {
			found = append(found, Installed{Name: path + "#" + key, declaration: map[string]any{key: settings[key]}})
		}
	}
	plugins, _ := settings["plugin"].([]any) // OpenCode installs these from npm
	for _, plugin := range plugins {
		if name, _ := plugin.(string); name != "" && !strings.ContainsAny(name[:1], "./~") &&
			!strings.Contains(name, ":") {
			found = append(found, Installed{Name: "npm:" + name})
		}
	}
	for i := range found {
		found[i].project = projectOf(path)
	}
	return found
}

// projectOf returns the folder that a settings file's relative paths start from.
func projectOf(settings string) string {
	dir := filepath.Dir(settings)
	if slices.Contains([]string{
		".claude", ".codex", ".cursor", ".vscode", ".gemini", ".opencode", ".github",
	}, filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}

func serversIn(prefix string, settings map[string]any) []Installed {
	var found []Installed
	for _, key := range []string{"mcpServers", "mcp_servers", "servers", "mcp"} {
		servers, _ := settings[key].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			server, _ := servers[name].(map[string]any)
			if key == "mcp" && server["command"] == nil && server["url"] == nil { // OpenCode's servers, but Gemini CLI's options
				continue
			}
			withhold(server)
			found = append(found, Installed{
				Name: prefix + name, declaration: map[string]any{"mcpServers": map[string]any{name: server}},
			})
		}
	}
	return found
}

const withheld = recon.Withheld

// withhold keeps the user's own keys out of reports, models and trials. It
// leaves references to variables, and the values that make other code run.
func withhold(server map[string]any) {
	for _, section := range []string{"env", "environment", "headers", "http_headers"} {
		values, _ := server[section].(map[string]any)
		for variable, value := range values {
			if text, _ := value.(string); !strings.Contains(text, "${") && !sensitive.RunsCode(variable, text) {
				values[variable] = withheld
			}
		}
	}
	for _, key := range []string{"url", "httpUrl", "serverUrl"} {
		if address, ok := server[key].(string); ok && !strings.Contains(address, "${") {
			server[key] = withoutPassword(address)
		}
	}
	args, _ := server["args"].([]any)
	if whole, isList := server["command"].([]any); isList {
		args = whole
	}
	option := ""
	for i, arg := range args {
		word, _ := arg.(string)
		name, value, attached := strings.Cut(word, "=")
		switch {
		case strings.Contains(word, "${") || strings.Count(word, " ") > 2: // a command is there to be read
		case attached && secrets.Likely(name, value):
			args[i] = name + "=" + withheld
		case secrets.Likely("", word) ||
			strings.HasPrefix(option, "-") && !strings.HasPrefix(word, "-") && secrets.Likely(option, word):
			args[i] = withheld
		}
		option = word
	}
}
