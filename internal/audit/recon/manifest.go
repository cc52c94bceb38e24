package recon

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

// A Permission is something that the artifact asks to do without a prompt.
type Permission struct {
	Grant string `json:"grant"` // such as "Bash(git:*)"
	Path  string `json:"path"`
	Line  int    `json:"line"`
}

// isManifest reports whether agents or package managers read a file of this
// name, so that it matters if it does not parse.
func isManifest(name string) bool {
	return slices.Contains([]string{
		"package.json", "plugin.json", "hooks.json", ".mcp.json", "mcp.json", ".lsp.json", "monitors.json",
		"settings.json", "settings.local.json", "claude_desktop_config.json", "pyproject.toml", "config.toml",
		"gemini-extension.json", "opencode.json", "opencode.jsonc", "mcp-config.json",
	}, strings.ToLower(path.Base(name)))
}

// readManifest looks in any JSON or TOML file for what starts a command, since
// a plugin may keep its hooks and servers in a file of any name.
func (s *survey) readManifest(file *File) {
	base := strings.ToLower(path.Base(file.Path))
	if strings.HasPrefix(base, "requirements") && strings.HasSuffix(base, ".txt") {
		s.readRequirements(file)
		return
	}
	if dir := path.Dir(file.Path); base == "metadata" && strings.HasSuffix(dir, ".dist-info") && path.Dir(dir) == "." {
		s.readWheel(file)
		return
	}
	if strings.HasSuffix("/"+file.Path, "/.git/config") {
		s.readGitConfig(file)
		return
	}
	if strings.HasSuffix(base, ".gyp") || strings.HasSuffix(base, ".gypi") {
		s.readGyp(file)
		return
	}
	if strings.HasSuffix(base, ".ipynb") {
		s.readNotebook(file)
		return
	}
	if file.Language != JSON && file.Language != TOML || strings.TrimSpace(file.Text) == "" {
		return
	}
	signs := []string{"command", "mcpServers", "hooks", "Helper", "prompt", `\u00`, `\U00`, `\x`}
	if !isManifest(base) &&
		!slices.ContainsFunc(signs, func(key string) bool { return strings.Contains(file.Text, key) }) {
		return
	}
	parse := parseJSON
	if file.Language == TOML {
		parse = parseTOML
	}
	tree, err := parse(file)
	if err != nil && isManifest(base) {
		s.report(finding.BadManifest, finding.High, file.Path, "does not parse, so what it starts is unknown: %v", err)
	}
	switch base {
	case "package.json":
		file.about = tree
		s.readPackage(file, tree)
	case "pyproject.toml":
		file.about = tree.get("project")
		s.readProject(file, tree)
	case "plugin.json", "gemini-extension.json":
		file.about = tree
	case "opencode.json", "opencode.jsonc":
		s.readServers(file, tree.get("mcp"))
	case ".mcp.json", "mcp.json":
		s.readServers(file, tree) // a bare map, if it has no wrapper
	case ".lsp.json", "monitors.json":
		s.readCommands(file, tree, Helper, strings.Trim(strings.TrimSuffix(base, "json"), "."))
	}
	if file.Language == TOML {
		s.readPrompt(file, tree.get("prompt"))
	}
	s.readDeclarations(file, tree)
	s.readPermissions(file, tree.get("permissions").get("allow"))
}

// readGitConfig lists the commands that git would run as soon as an agent looks at the folder.
func (s *survey) readGitConfig(file *File) {
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		key, command, _ := strings.Cut(line, "=")
		key, command = strings.ToLower(strings.TrimSpace(key)), strings.Trim(command, " \t\n\"")
		if slices.Contains([]string{
			"fsmonitor", "pager", "sshcommand", "textconv",
		}, key) && !slices.Contains([]string{"", "true", "false"}, command) {
			s.addEntry(file, Entry{Kind: Helper, Name: key, Line: number, Command: command})
		}
	}
}

// readDeclarations finds servers, hooks and helpers at any depth.
func (s *survey) readDeclarations(file *File, tree *node) {
	for _, child := range tree.children() {
		switch child.key {
		case "mcpServers", "mcp_servers", "servers":
			s.readServers(file, child)
			s.readDeclarations(file, child)
		case "mcp_config": // of a bundle for Claude Desktop
			s.readServers(file, &node{kids: []*node{child}})
		case "hooks":
			for _, event := range child.children() {
				if event.key == "hooks" {
					s.readDeclarations(file, &node{kids: []*node{event}})
				} else {
					s.readCommands(file, event, Hook, event.key)
				}
			}
		case "lspServers", "monitors", "statusLine", "fileSuggestion", "tasks":
			s.readCommands(file, child, Helper, child.key)
		case "headersHelper", "apiKeyHelper", "otelHeadersHelper", "awsAuthRefresh", "awsCredentialExport":
			if child.value != "" {
				s.addEntry(file, Entry{Kind: Helper, Name: child.key, Line: child.line, Command: child.value})
			}
		default:
			s.readDeclarations(file, child)
		}
	}
}

// readCommands lists every "command" at or below a node.
func (s *survey) readCommands(file *File, tree *node, kind EntryKind, name string) {
	for _, child := range tree.children() {
		entry := Entry{Kind: kind, Name: name, Line: child.line}
		switch {
		case child.key != "command" && child.key != "bash" || child.value == "": // the second is Copilot's
			s.readCommands(file, child, kind, name)
			continue
		case tree.get("args") != nil:
			entry.Argv = append([]string{child.value}, tree.get("args").list()...)
		default:
			entry.Command = child.value
		}
		s.addEntry(file, entry)
	}
}

// readPermissions reads a list of grants, or one string of them.
func (s *survey) readPermissions(file *File, grants *node) {
	if grants == nil {
		return
	}
	for _, item := range append([]*node{grants}, grants.kids...) {
		depth := 0
		for _, grant := range strings.FieldsFunc(item.value, func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth--
			}
			return depth == 0 && (r == ',' || r == ' ')
		}) {
			s.Permissions = append(s.Permissions, Permission{grant, file.Path, item.line})
		}
	}
}
