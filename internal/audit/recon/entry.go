package recon

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// An EntryKind says what makes an entry point run.
type EntryKind string

// The kinds of entry point.
const (
	Script    EntryKind = "script"    // a file that the agent may be told to run
	Snippet   EntryKind = "snippet"   // a shell block in Markdown, which the agent may copy
	Bin       EntryKind = "bin"       // put on the PATH
	Inline    EntryKind = "inline"    // !`command` in Markdown, or !{command} in a TOML prompt: runs when the file is loaded
	Hook      EntryKind = "hook"      // runs on an event of the agent's, with JSON on standard input
	Lifecycle EntryKind = "lifecycle" // runs when the package is installed
	Helper    EntryKind = "helper"    // a headers helper, status line, monitor or language server
	MCP       EntryKind = "mcp"       // a stdio MCP server
)

// Automatic reports whether entry points of this kind run without anyone
// choosing to run them.
func (k EntryKind) Automatic() bool { return k != Script && k != Snippet && k != Bin }

// An Entry is one way in which the artifact's code gets to run.
type Entry struct {
	Kind EntryKind `json:"kind"`
	// Name is the event, lifecycle step or server, if the entry has one.
	Name string `json:"name,omitempty"`
	// Path and Line say where it is declared; Line is 0 for a whole file.
	Path string `json:"path"`
	Line int    `json:"line"`
	// Either Command is shell text, or Argv is a program with its arguments.
	// [Entry.Start] turns both into something to run.
	Command string            `json:"command,omitempty"`
	Argv    []string          `json:"argv,omitempty"`
	Env     map[string]string `json:"-"` // values may be the user's secrets
	// Dir is the folder of the skill, plugin or package that the entry belongs to.
	Dir string `json:"dir"`
	// Server is set for kind MCP.
	Server *Server `json:"-"`
}

// Installs reports whether the entry runs when a published package is installed.
// The other lifecycle steps build it from its source.
func (e Entry) Installs() bool {
	return e.Kind == Lifecycle && (strings.HasSuffix(e.Name, "install") || e.Name == "setup.py")
}

// Starts reports whether using the artifact can start an entry point. The snippets
// and build steps of a package are for its developers, and the settings that come
// with a server are examples.
func (b *SBOM) Starts(e Entry) bool {
	switch {
	case e.Server != nil && e.Server.Followed:
		return false
	case b.Launch != nil && b.Launch.Image != "":
		return e.Server != nil && e.Line == 0 // all else ran when the image was built
	case b.Published && b.IsServer:
		return e.Server != nil && e.Server.Own && e.Dir == "." || e.Installs() || e.Name == "node-gyp" || e.Kind == Bin
	}
	return !b.IsServer || e.Kind != Snippet
}

// RootVariables are the variables through which agents tell a skill or a plugin
// where it is.
func RootVariables() []string {
	return []string{
		"CLAUDE_PLUGIN_ROOT", "CLAUDE_SKILL_DIR", "CLAUDE_PROJECT_DIR", "PLUGIN_ROOT", "workspaceFolder",
		"extensionPath", "__dirname",
	}
}

// Start returns how to run the entry when the artifact is at root: the command,
// the variables to add, and the working folder. Other ${VARIABLES} in Argv and
// Env are taken from lookup, as an agent takes them from the user's environment.
func (e Entry) Start(root string, lookup func(name string) string) (argv, env []string, dir string) {
	dir = path.Join(root, e.Dir)
	expand := func(text string) string {
		if !strings.Contains(text, "${") {
			return text
		}
		return os.Expand(text, func(reference string) string {
			name, fallback, _ := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
			if slices.Contains(RootVariables(), name) {
				return dir
			}
			if name == "/" { // Gemini CLI's path separator
				return name
			}
			return cmp.Or(lookup(name), fallback)
		})
	}
	for _, name := range RootVariables() {
		env = append(env, name+"="+dir)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		env = append(env, name+"="+expand(e.Env[name]))
	}
	if e.Command != "" {
		return []string{"bash", "-c", e.Command}, env, dir
	}
	for _, word := range e.Argv {
		argv = append(argv, expand(word))
	}
	return argv, env, dir
}

// home returns the nearest folder at or above a file that is a skill, a plugin
// or a package.
func (s *survey) home(name string) string {
	dir := path.Dir(name)
	for ; dir != "." && dir != "/"; dir = path.Dir(dir) {
		for _, marker := range [...]string{
			"SKILL.md", "skill.md", ".claude-plugin/plugin.json", "package.json", "pyproject.toml",
		} {
			if s.File(dir+"/"+marker) != nil {
				return dir
			}
		}
	}
	return dir
}

// addEntry lists an entry declared in file. What is packed in an archive cannot
// be started, but is listed so that its commands are scanned.
func (s *survey) addEntry(file *File, entry Entry) {
	entry.Path, entry.Dir = file.Path, s.home(file.Path)
	s.Entries = append(s.Entries, entry)
}

// argvFor returns the command that runs a file from the folder dir, or nil.
func argvFor(file *File, dir string) []string {
	relative := "./" + file.Path
	if dir != "." {
		relative = "./" + strings.TrimPrefix(file.Path, dir+"/")
	}
	if program := file.Language.interpreter(); program != nil {
		return append(program, relative)
	}
	if words := shebang(file.Data); len(words) > 0 {
		return append(words, relative)
	}
	if file.Language == Binary && file.Executable && compiledKind(file.Data) != "" {
		return []string{relative}
	}
	return nil
}

// addScripts lists every file that can be run by itself and is not yet the
// program of a bin entry or a server.
func (s *survey) addScripts() {
	started := map[string]bool{}
	for _, entry := range s.Entries {
		for _, word := range entry.Argv {
			if _, rest, ok := strings.Cut(word, "}/"); ok {
				word = rest
			}
			started[path.Join(entry.Dir, word)] = true
		}
	}
	for _, file := range s.Files {
		dir := s.home(file.Path)
		argv := argvFor(file, dir)
		// A server's modules run as part of it. Each by itself shows nothing more.
		isModule := s.IsServer && (dir == "." || s.Launch != nil)
		if argv == nil || started[file.Path] || file.Packed || isLibrary(file) || isModule && file.Path != "setup.py" {
			continue
		}
		switch {
		case servesMCP(file):
			s.addServer(file, &Server{Name: path.Base(file.Path), Argv: argv})
		case path.Base(file.Path) == "setup.py":
			s.addEntry(file, Entry{Kind: Lifecycle, Name: "setup.py", Argv: append(argv, "egg_info")})
		case path.Dir(file.Path) == path.Join(dir, "bin"):
			s.addEntry(file, Entry{Kind: Bin, Name: path.Base(file.Path), Argv: argv})
		default:
			s.addEntry(file, Entry{Kind: Script, Argv: argv})
		}
	}
}

// isExtension reports whether an agent loads the artifact itself, whatever else it is.
func (s *survey) isExtension() bool {
	markers := []string{"SKILL.md", "skill.md", ".claude-plugin/plugin.json", "gemini-extension.json"}
	return s.Launch == nil && slices.ContainsFunc(markers, func(name string) bool { return s.File(name) != nil })
}

// isLibrary reports whether a file only ever runs as part of another.
func isLibrary(file *File) bool {
	return strings.Contains("/"+file.Path, "/node_modules/") || strings.Contains(file.Path, "/site-packages/") ||
		strings.HasSuffix(file.Path, ".d.ts") || strings.TrimSpace(file.Text) == "" && file.Language != Binary ||
		file.Language == Go && !strings.Contains(file.Text, "func main()")
}
