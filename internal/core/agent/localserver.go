package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/lazyregexp"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// A LocalServer is how to start an MCP server, with its secrets.
type LocalServer struct {
	Argv, Env []string
	Dir       string
	// Scripts are as in [Setup]. Shown are its own folder and the files that hold its secrets.
	Scripts, Shown []string
	// Secrets are the values that it must not pass on.
	Secrets []string
}

// carryLocal brings in a server that needs nothing of the user's but its program.
// Any other runs apart, where the agent can neither read its secret nor change its code.
func (d *draft) carryLocal(form Servers, name string, entry document) (_ document, trouble string) {
	server := d.readLocal(entry)
	if len(server.Argv) == 0 {
		return nil, "its command is empty"
	}
	switch program := server.Argv[0]; {
	case slices.Contains([]string{"docker", "podman"}, filepath.Base(program)):
		return nil, "a sandbox cannot start containers"
	case !d.canRun(program, server.Dir):
		return nil, "its program is not installed"
	}
	unshown := d.findCode(&server)
	apart := len(server.Secrets)+len(server.Shown) > 0
	if apart && slices.ContainsFunc(server.Argv, func(arg string) bool { return d.isProjectCode(arg, server.Dir) }) {
		return nil, "it has a secret, and its code is the project's, which the agent can change"
	}
	if len(unshown) > 0 {
		d.note("the MCP server %s sees %s only with --mount", visible.Line(name), d.short(strings.Join(unshown, ", ")))
	}
	if !apart {
		d.setup.Scripts = append(d.setup.Scripts, server.Scripts...)
		return launchOf(entry), ""
	}
	if _, inProject := under(d.Project, server.Dir); inProject {
		server.Dir = ""
	}
	d.note("the MCP server %s runs in a sandbox of its own, without the project", visible.Line(name))
	return d.addServer(form, "", Server{Name: name, Local: &server}), ""
}

// readLocal reads an entry in any agent's form.
func (d *draft) readLocal(entry document) (server LocalServer) {
	words := slices.Concat(texts(entry["command"]), texts(entry["args"]))
	if command := textAt(entry, "command"); command != "" {
		words = slices.Insert(words, 0, command)
	}
	for i, word := range words {
		arg, hidden := d.expandVariables(word)
		flag, value, isPair := strings.Cut(arg, "=")
		if !isPair {
			flag, value = words[max(i-1, 0)], arg
		}
		if !isPair && !strings.HasPrefix(flag, "-") || strings.HasPrefix(value, "-") {
			flag = ""
		}
		if hidden || d.isSecret(flag, value) || d.isSecret("", arg) || isRandom(value) || secrets.InText(arg) {
			server.Secrets = append(server.Secrets, value)
		}
		server.Argv = append(server.Argv, arg)
	}
	variables := overlay(maps.Clone(tableAt(entry, "env")), tableAt(entry, "environment"))
	for _, name := range texts(entry["env_vars"]) {
		variables[name] = "${" + name + "}"
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value, hidden := d.expandVariables(fmt.Sprint(variables[name]))
		if hidden || d.isSecret(name, value) || !isSetting(name, value) {
			server.Secrets = append(server.Secrets, value)
		}
		server.Env = append(server.Env, name+"="+value)
	}
	server.Dir, _ = d.expandVariables(textAt(entry, "cwd"))
	if !filepath.IsAbs(server.Dir) {
		server.Dir = filepath.Join(d.Dir, server.Dir)
	}
	return server
}

// findCode fills in what a server must be shown, and returns the host's other paths that it names.
func (d *draft) findCode(server *LocalServer) (unshown []string) {
	if _, inProject := under(d.Project, server.Dir); !inProject && !fspath.Within(d.Home, server.Dir) {
		server.Shown = append(server.Shown, server.Dir)
	}
	for _, secret := range server.Secrets {
		if filepath.IsAbs(secret) && isRegular(secret) { // such as a service account's key
			server.Shown = append(server.Shown, secret)
		}
	}
	for i, arg := range server.Argv {
		_, err := os.Stat(arg)
		switch _, inProject := under(d.Project, arg); {
		case !filepath.IsAbs(arg) || inProject || err != nil || isSystem(arg) || slices.Contains(server.Shown, arg):
		case i > 0 && slices.Contains([]string{"--directory", "--project", "--env-file"}, server.Argv[i-1]):
			server.Shown = append(server.Shown, arg)
		case !isScript(arg):
			unshown = append(unshown, arg)
		case d.ownFolder(arg) != "":
			server.Shown = append(server.Shown, d.ownFolder(arg))
			server.Scripts = append(server.Scripts, arg)
		case holdsSecret(arg):
			server.Shown = append(server.Shown, arg)
		default:
			server.Scripts = append(server.Scripts, arg)
		}
	}
	return unshown
}

// ownFolder returns the checkout that a script belongs to. It is the user's, and may hold a .env.
func (h host) ownFolder(script string) string {
	if strings.Contains(script, "/node_modules/") { // which is installed, and shown as a program is
		return ""
	}
	dir := script
	for range checkoutDepth {
		if dir = filepath.Dir(dir); fspath.Within(h.Home, dir) || fspath.Within(h.Project, dir) {
			break
		}
		holds := func(name string) bool { return isRegular(filepath.Join(dir, name)) }
		if slices.ContainsFunc([]string{"package.json", "pyproject.toml", "requirements.txt", ".env"}, holds) {
			return dir
		}
	}
	return ""
}

func (h host) canRun(program, dir string) bool {
	folders := filepath.SplitList(h.getenv("PATH"))
	if filepath.IsAbs(program) {
		folders = []string{"/"}
	} else if strings.Contains(program, "/") {
		folders = []string{dir}
	}
	return slices.ContainsFunc(folders, func(folder string) bool { return isRegular(filepath.Join(folder, program)) })
}

func (h host) isProjectCode(arg, dir string) bool {
	if !filepath.IsAbs(arg) {
		arg = filepath.Join(dir, arg)
	}
	_, inProject := under(h.Project, arg)
	return inProject && isScript(arg)
}

var (
	// reference is a variable or a file, in the spellings of all the agents.
	reference = lazyregexp.New(`\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}|\{file:([^}]+)\}|` +
		`(?:^|[\s=])\$([A-Z_][A-Z0-9_]*)`)
	// A variable that fits one of these is a plain setting. Any other may be a secret.
	settingName  = lazyregexp.New(`(?:^|_)(?:MODE|LEVEL|ENV|FORMAT|TRANSPORT|LANG|REGION|DEBUG|TZ|PATH|DIR|MODEL)$`)
	settingValue = lazyregexp.New(`^(?:(?i:true|false|yes|no|on|off)|\d{0,5}|[/~.][\w./ -]*|` +
		`https?://[\w.:-]+(?:/[\w.-]{0,12})*)$`)
	randomWord = lazyregexp.New(`[A-Za-z0-9_+]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-`)
)

// expandVariables fills in the references in a server's entry, and reports whether any may be a secret.
func (h host) expandVariables(text string) (_ string, hidden bool) {
	return reference().ReplaceAllStringFunc(text, func(found string) string {
		parts := reference().FindStringSubmatch(found)
		name, space := cmp.Or(parts[1], parts[3], parts[5]), found[:strings.IndexAny(found, "${")]
		hidden = hidden || !slices.Contains([]string{"HOME", "USER", "PWD", "PATH", "CLAUDE_PROJECT_DIR"}, name)
		if parts[4] != "" {
			// Without the file, the server will say that it has no key.
			content, _ := textfile.Read(h.expandHome(parts[4]), maxInstructions)
			return strings.TrimSpace(string(content))
		}
		return space + cmp.Or(h.getenv(name), parts[2])
	}), hidden
}

func isSetting(name, value string) bool {
	return (settingName().MatchString(name) || settingValue().MatchString(value)) && !isRandom(value)
}

// isRandom reports whether text holds a word that may be a token of an unknown service.
func isRandom(text string) bool {
	word := randomWord().FindString(text)
	return strings.ContainsAny(word, "0123456789") && !filepath.IsAbs(text)
}
