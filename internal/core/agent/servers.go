package agent

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/egress"
)

// Servers says where a [Config] lists the user's MCP servers.
type Servers struct {
	// Field holds a table of them by name.
	Field string `toml:"field"`
	// Remote is how the agent writes a server that it reaches by HTTP at {{url}}.
	Remote map[string]any `toml:"remote"`
}

// httpServers is the form that most agents read.
var httpServers = Servers{"mcpServers", document{"type": "http", "url": "{{url}}"}}

// A Server is an MCP server of the user's whose secret stays outside. The agent
// reaches it at its Provider's BaseURL.
type Server struct {
	Name     string
	Provider egress.Provider
	// Local is set for one that must be started, in a sandbox of its own.
	Local *LocalServer
}

// launchKeys are those of a server's entry, in any agent's form, that say how it is reached.
var launchKeys = []string{
	"type", "command", "args", "cwd", "env", "environment", "env_vars",
	"url", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var",
}

// loginKeys choose a way to log in to a remote server that Airlock cannot follow.
var loginKeys = []string{"headersHelper", "http_headers_helper", "oauth", "authProviderType"}

// carryServers returns a table of MCP servers as the agent inside is to read it.
func (d *draft) carryServers(form Servers, servers document, place string) document {
	inside := make(document)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		entry, _ := servers[name].(document)
		var carried document
		var trouble string
		switch {
		case entry["enabled"] == false || entry["disabled"] == true:
			continue
		case !d.WithServers:
			trouble = "this command starts none"
		case entry["command"] != nil:
			carried, trouble = d.carryLocal(form, name, entry)
		default:
			carried, trouble = d.carryRemote(form, name, entry)
		}
		if trouble != "" {
			d.leaveOut(fmt.Sprintf("the MCP server %s (%s)", name, trouble), place)
			continue
		}
		for key, value := range entry {
			if !slices.Contains(launchKeys, key) {
				if value, ok := d.scrub(form.Field+"."+name+"."+key, value, place); ok {
					carried[key] = value
				}
			}
		}
		inside[name] = carried
	}
	return inside
}

// launchOf returns the parts of an entry that say how it is reached.
func launchOf(entry document, less ...string) document {
	launch := maps.Clone(entry)
	maps.DeleteFunc(launch, func(key string, _ any) bool {
		return !slices.Contains(launchKeys, key) || slices.Contains(less, key)
	})
	return launch
}

func (d *draft) carryRemote(form Servers, name string, entry document) (_ document, trouble string) {
	address, hidden := d.expandVariables(cmp.Or(textAt(entry, "httpUrl"), textAt(entry, "url")))
	server, err := url.Parse(address)
	if err != nil || server.Host == "" {
		return nil, "it has neither a command nor a URL"
	}
	isSet := func(key string) bool { return entry[key] != nil && entry[key] != false }
	if i := slices.IndexFunc(loginKeys, isSet); i >= 0 {
		return nil, "Airlock cannot follow its " + loginKeys[i]
	}
	headers := d.serverHeaders(name, entry)
	isToken := func(part string) bool { return len(part) >= minPathToken }
	secretURL := hidden || server.User != nil || server.RawQuery != "" ||
		slices.ContainsFunc(strings.Split(server.Path, "/"), isToken)
	switch grant := "mcp:" + name; {
	case slices.Contains(d.Grants, grant) && entry["type"] == "sse":
		return nil, "a grant needs Streamable HTTP, not SSE"
	case slices.Contains(d.Grants, grant):
		return d.lendServer(form, name, server, headers), ""
	case secretURL || len(headers) > 0 && !slices.Contains(d.GrantedHosts, server.Host) &&
		!slices.Contains(d.GrantedHosts, hostAndPort(server)):
		return nil, "it has a login, which --grant " + grant + " lends"
	case slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, server.Hostname()):
		d.note("the MCP server %s is on this machine, and is reached only with --host-port %s",
			visible.Line(name), cmp.Or(server.Port(), "80"))
	default:
		d.setup.Expected = append(d.setup.Expected, server.Host)
	}
	// If it has headers, the grant for its host adds the real ones.
	return launchOf(entry, "headers", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var"), ""
}

// serverHeaders returns all that the agent would add to a remote server's requests.
func (d *draft) serverHeaders(name string, entry document) http.Header {
	headers := http.Header{}
	for _, key := range []string{"headers", "http_headers"} {
		for header, value := range tableAt(entry, key) {
			text, _ := d.expandVariables(fmt.Sprint(value))
			headers.Set(header, text)
		}
	}
	for header, variable := range tableAt(entry, "env_http_headers") {
		headers.Set(header, d.getenv(fmt.Sprint(variable)))
	}
	if variable := textAt(entry, "bearer_token_env_var"); variable != "" || entry["bearer_token"] != nil {
		headers.Set("Authorization", "Bearer "+cmp.Or(d.getenv(variable), textAt(entry, "bearer_token")))
	}
	if token := d.serverLogin(name); token != "" && headers.Get("Authorization") == "" {
		headers.Set("Authorization", "Bearer "+token)
	}
	return headers
}

// serverLogin returns the access token that Claude Code has stored for a server, if any.
func (d *draft) serverLogin(name string) string {
	if d.profile.Name != "claude" {
		return ""
	}
	logins, _ := readDocument(d.source(claudeCredentials)) // connect reports a file that it cannot read
	for _, login := range tableAt(logins, "mcpOAuth") {
		if login, _ := login.(document); textAt(login, "serverName") == name {
			return textAt(login, "accessToken")
		}
	}
	return ""
}

// lendServer has the gateway add a remote server's login, for its one path.
func (d *draft) lendServer(form Servers, name string, server *url.URL, headers http.Header) document {
	base, last := *server, ""
	// The gateway puts a slash after a base, so the end of the path is asked for inside, unless it is a token.
	if folder, file := path.Split(server.Path); len(file) < minPathToken {
		base.Path, base.RawPath, last = folder, "", file
	}
	return d.addServer(form, last, Server{Name: name, Provider: egress.Provider{
		Upstream: base.String(), Paths: []string{path.Join("/", server.Path)},
		Headers:   func() (http.Header, error) { return headers.Clone(), nil },
		LoginHint: "log in to the MCP server " + visible.Line(name) + " outside Airlock, and resume the run",
	}})
}

// addServer returns the entry with which the agent reaches a server through the gateway.
func (d *draft) addServer(form Servers, path string, server Server) document {
	// The name comes from the entry's alone: a resumed agent reads the settings of its first start.
	server.Provider.Name = fmt.Sprintf("mcp-%s-%08x", strings.TrimSuffix(label(server.Name), "model"),
		crc32.ChecksumIEEE([]byte(server.Name)))
	address := server.Provider.BaseURL()
	server.Provider.Upstream = cmp.Or(server.Provider.Upstream, address)
	replaced := func(s Server) bool { return s.Name == server.Name }
	d.setup.Servers = append(slices.DeleteFunc(d.setup.Servers, replaced), server)
	return merge(nil, form.Remote, strings.NewReplacer("{{url}}", address+"/"+path).Replace).(document)
}

// checkServerGrants fails for a grant that names no server.
func (d *draft) checkServerGrants() error {
	for _, grant := range d.Grants {
		name, isServer := strings.CutPrefix(grant, "mcp:")
		if isServer && d.needsLogin &&
			!slices.ContainsFunc(d.setup.Servers, func(s Server) bool { return s.Name == name }) {
			return hint.Wrap(fmt.Errorf("%s has no remote MCP server %q to lend a login to", d.profile.Name, name),
				"run without that grant, and Airlock names the servers that it leaves out")
		}
	}
	return nil
}
