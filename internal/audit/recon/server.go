package recon

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

// A Server is an MCP server that the artifact declares or is. One with Argv is
// also among the entry points; one with a URL runs somewhere else.
type Server struct {
	Name string            `json:"name"`
	Path string            `json:"path"`
	Line int               `json:"line"`
	Argv []string          `json:"argv,omitempty"`
	URL  string            `json:"url,omitempty"`
	Env  map[string]string `json:"-"` // values may be the user's secrets
	// Headers are sent to URL.
	Headers map[string]string `json:"-"`
	// Own is set if it is a program of the package, and not an entry of some settings.
	Own bool `json:"-"`
	// Elsewhere says why its code is not in the artifact, if it is not. Source is
	// then the target that holds it, if that is certain, and Launch how it is started.
	Elsewhere string  `json:"-"`
	Source    string  `json:"-"`
	Launch    *Launch `json:"-"`
	// Followed is set once Source has been audited in its place.
	Followed bool `json:"-"`
}

// Withheld stands in a server's declaration for a value of the user's.
const Withheld = "withheld"

// NotExamined returns the finding for a server whose code is elsewhere.
func (s *Server) NotExamined() finding.Finding {
	return finding.Finding{
		Rule: finding.NotExamined, Severity: finding.High, Path: s.Path, Line: s.Line,
		Message: fmt.Sprintf("the server %.60q %s", s.Name, s.Elsewhere),
	}
}

func (s *survey) addServer(file *File, server *Server) {
	server.Path = file.Path
	s.Servers = append(s.Servers, server)
	if len(server.Argv) > 0 {
		s.addEntry(file, Entry{
			Kind: MCP, Name: server.Name, Line: server.Line, Argv: server.Argv, Env: server.Env, Server: server,
		})
	}
}

// readServers reads a map from names to servers.
func (s *survey) readServers(file *File, servers *node) {
	for _, declared := range servers.children() {
		server := &Server{
			Name: declared.key, Line: declared.line, Argv: declared.argv(),
			// Gemini CLI and Windsurf have names of their own for the URL.
			URL:     cmp.Or(declared.text("url"), declared.text("httpUrl"), declared.text("serverUrl")),
			Env:     cmp.Or(declared.get("env"), declared.get("environment")).strings(),
			Headers: declared.get("headers").strings(),
		}
		if command := declared.get("command"); command != nil {
			server.Line = command.line
		}
		if server.URL != "" || len(server.Argv) > 0 {
			s.addServer(file, server)
		}
	}
}

// servesMCP reports whether a script starts a stdio server, by the calls with
// which the official SDKs do so or by answering the protocol itself.
func servesMCP(file *File) bool {
	has := func(text string) bool { return strings.Contains(file.Text, text) }
	if file.Language == Shell {
		return false
	}
	return has("new StdioServerTransport(") || has("stdio_server(") || has("FastMCP(") && has(".run(") ||
		has("tools/list") && has("serverInfo") && has("stdin")
}
