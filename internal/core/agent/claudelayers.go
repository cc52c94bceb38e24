package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

const (
	claudeManaged = "/etc/claude-code"
	claudeLocal   = ".claude/settings.local.json"
	claudeHeaders = "ANTHROPIC_CUSTOM_HEADERS"
	environment   = "the environment"
)

// Claude Code's variables, by what becomes of them.
var (
	// claudeRouting say where requests go, and in whose name.
	claudeRouting = []string{
		"ANTHROPIC_BASE_URL", claudeHeaders, claudeToken.Variable, claudeKey.Variable, claudeOAuth.Variable,
	}
	// claudeTransport say how they get there, which is Airlock's job.
	claudeTransport = []string{"*_PROXY", "*_proxy", "NODE_EXTRA_CA_CERTS", "SSL_CERT_*"}
	// claudeUnsupported choose a provider or a login that Airlock cannot use, but for
	// its clouds. A switch that it has never heard of may well be another cloud's.
	claudeUnsupported = []string{
		"CLAUDE_CODE_USE_*", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CUSTOM_OAUTH_URL", "CLAUDE_CODE_*_FILE_DESCRIPTOR",
		"ANTHROPIC_UNIX_SOCKET", "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID",
	}
	claudeHarmless = []string{
		"CLAUDE_CODE_USE_POWERSHELL_TOOL", "CLAUDE_CODE_USE_NATIVE_FILE_SEARCH", "CLAUDE_CODE_USE_COWORK_PLUGINS",
	}
	// claudeSession tie a process to the Claude Code or the editor that started it.
	claudeSession = []string{
		"CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CLAUDE_PID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
		"CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_*SESSION*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_*HOST*",
		"CLAUDE_CODE_REMOTE*",
	}
)

// A layerKind says whose a layer of settings is.
type layerKind int

const (
	userLayer    layerKind = iota
	sharedLayer            // the project's
	localLayer             // the user's, in a project that they trust; any other is a sharedLayer
	flagLayer              // on the command line
	managedLayer           // the administrator's
)

// A layer is one source of an agent's settings.
type layer struct {
	kind     layerKind
	place    string // its path, or the flag
	settings document
}

// readLayer fails for a file that it cannot read, since that may name a gateway.
func (d *draft) readLayer(kind layerKind, path string) (layer, error) {
	settings, err := readDocument(path)
	if err != nil && d.needsLogin {
		return layer{}, hint.Wrap(fmt.Errorf("cannot tell how %s is set up: %w", d.profile.Name, err),
			"mend that file, or move it away")
	}
	return layer{kind, path, settings}, nil
}

func (h host) claudeManagedDir() string {
	if runtime.GOOS == "darwin" {
		return filepath.Join("/", h.Root, "Library/Application Support/ClaudeCode")
	}
	return filepath.Join("/", h.Root, claudeManaged)
}

// claudeLayers reads Claude Code's settings, each after those that it overrides.
func (d *draft) claudeLayers(state document) ([]layer, error) {
	sources, limited := d.flag("--setting-sources")
	var wanted []layer
	want := func(source string, kind layerKind, path string) {
		unused := source != "" && (d.has("--restricted") || limited && !strings.Contains(sources, source))
		if !unused && !slices.ContainsFunc(wanted, func(l layer) bool { return l.place == path }) {
			wanted = append(wanted, layer{kind: kind, place: path})
		}
	}
	want("user", userLayer, d.source(claudeUser))
	want("project", sharedLayer, filepath.Join(d.Dir, claudeUser))
	roots := []string{d.Dir, d.Project, cmp.Or(d.Repository, d.Project)}
	local := sharedLayer
	trusted := func(dir string) bool { return d.projectState(state, dir)["hasTrustDialogAccepted"] == true }
	if slices.ContainsFunc(roots, trusted) {
		local = localLayer
	}
	for _, dir := range roots {
		want("local", local, filepath.Join(dir, claudeLocal))
	}
	given, _ := d.flag("--settings")
	if given = strings.TrimSpace(given); given != "" {
		if !strings.HasPrefix(given, "{") && !filepath.IsAbs(given) {
			given = filepath.Join(d.Dir, given)
		}
		wanted = append(wanted, layer{kind: flagLayer, place: given})
	}
	want("", managedLayer, filepath.Join(d.claudeManagedDir(), "managed-settings.json"))
	// the pattern is sound
	dropIns, _ := filepath.Glob(filepath.Join(d.claudeManagedDir(), "managed-settings.d", "[^.]*.json"))
	for _, path := range dropIns {
		want("", managedLayer, path)
	}

	layers := []layer{{userLayer, d.source(claudeState), document{"env": state["env"]}}}
	for _, l := range wanted {
		var err error
		switch inline := l.kind == flagLayer && strings.HasPrefix(l.place, "{"); {
		case !inline:
			l, err = d.readLayer(l.kind, l.place)
		case json.Unmarshal([]byte(l.place), &l.settings) == nil:
			l.place = "--settings"
		}
		if err != nil {
			return nil, err
		}
		if l.kind == flagLayer && l.settings == nil {
			return nil, hint.New("--settings gives neither JSON nor a file that holds some", "check its value")
		}
		if l.settings != nil {
			layers = append(layers, l)
		}
	}
	return layers, nil
}

func (l layer) inProject() bool { return l.kind == sharedLayer || l.kind == localLayer }

func (l layer) variables() map[string]string {
	values := make(map[string]string)
	for name, value := range tableAt(l.settings, "env") {
		if text, ok := value.(string); ok {
			values[name] = text
		} else if number, err := json.Marshal(value); err == nil && value != nil {
			values[name] = string(number)
		}
	}
	return values
}

// claudeVariables lays the settings' variables over the environment, as Claude
// Code does, and returns where each came from.
func (d *draft) claudeVariables(layers []layer) (places map[string]string, err error) {
	places = make(map[string]string)
	for name := range d.env {
		places[name] = environment
	}
	// A project must not choose where the user's key and code go.
	unproven := make(map[string]string)
	for _, l := range layers {
		for name, value := range l.variables() {
			_, given := d.given[name]
			switch {
			case given && l.kind != managedLayer, name == d.moved[".claude"]:
			case l.kind == sharedLayer && matches(claudeTransport, name):
				d.leaveOut("env."+name, l.place)
			case l.kind == sharedLayer && slices.Contains(claudeRouting, name):
				if strings.TrimSpace(value) != d.getenv(name) {
					unproven[name] = l.place
				}
			case l.kind == sharedLayer && matches(claudeUnsupported, name) && d.getenv(name) != "":
			case l.kind == sharedLayer && !matches(d.profile.Inherit, name): // which is for commands inside alone
				if !d.inCopy(l.place) {
					d.leaveOut("env."+name, l.place)
				}
			default:
				d.env[name], places[name] = value, l.place
				delete(unproven, name)
			}
		}
	}
	for _, name := range claudeRouting {
		if place := unproven[name]; place != "" && d.needsLogin {
			return nil, errProjectChooses(d.short(place), name)
		}
	}
	return places, nil
}

func errProjectChooses(place, variable string) error {
	cure := fmt.Sprintf("say which value to use: airlock run --env %s=VALUE claude", variable)
	if strings.HasSuffix(place, claudeLocal) {
		cure = "if the file is yours, start claude there outside Airlock and trust the folder; or " + cure
	}
	return hint.New(fmt.Sprintf("%s sets %s, and a project may not choose where your key and code go", place,
		variable), cure)
}

// helperEnviron returns the variables for a command on the host. None is a
// project's, since one such as PATH would choose what runs.
func (h host) helperEnviron(layers []layer) []string {
	env := slices.Clone(h.Environ)
	for _, l := range layers {
		if l.kind != userLayer && l.kind != managedLayer {
			continue
		}
		for name, value := range l.variables() {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// carryClaudeVariables passes on those that are known to be settings, and names
// the others: any of them may be a secret.
func (d *draft) carryClaudeVariables(places map[string]string) {
	d.withhold(claudeRouting...)
	for name, place := range places {
		value := d.env[name]
		_, given := d.given[name]
		switch {
		case value == "", slices.Contains(d.setup.Withheld, name), matches(claudeTransport, name):
		case place == environment && (matches(claudeSession, name) || !matches(d.profile.Inherit, name)):
		case given && place == environment: // and so it comes in anyway
		case d.inherits(name, value) && (!filepath.IsAbs(value) || slices.Contains(d.profile.Inherit, name)):
			d.inside[name] = value
			if given { // but the administrator's value wins
				d.withhold(name)
			}
		case place == environment:
			d.leaveOut(name, place)
		case !d.inCopy(place):
			d.leaveOut("env."+name, place)
		}
	}
}

// inCopy reports whether the agent will read a file of the project's by itself.
func (h host) inCopy(place string) bool {
	_, inProject := under(h.Project, place)
	return inProject && (strings.HasSuffix(place, claudeLocal) || place == filepath.Join(h.Dir, claudeUser))
}

// carryClaudeLayers rebuilds the layers that are not in the home folder.
func (d *draft) carryClaudeLayers(layers []layer) error {
	// Airlock's own managed settings overrule the project's files in the copy.
	own, pinned := make(document), make(document)
	for _, l := range layers {
		if l.inProject() && d.inCopy(l.place) {
			for name, value := range l.variables() {
				switch _, given := d.given[name]; {
				case slices.Contains(d.setup.Withheld, name), strings.HasSuffix(strings.ToUpper(name), "_PROXY"):
					pinned[name] = d.inside[name]
				case d.env[name] != value && !matches(claudeTransport, name) &&
					(given && d.env[name] == d.given[name] || d.inside[name] != ""):
					pinned[name] = d.env[name]
				}
			}
		}
		if _, inProject := under(d.Project, l.place); inProject &&
			(l.kind == flagLayer || strings.HasSuffix(l.place, claudeLocal)) {
			d.maskInCopy(l)
		}
		if _, inProject := under(d.Project, l.place); l.kind >= flagLayer && !inProject {
			d.userSettings = append(d.userSettings, l)
		}
		if err := d.carryClaudeLayer(l); err != nil {
			return err
		}
	}
	if len(pinned) > 0 {
		own["env"] = pinned
	}
	if d.Locked && d.setup.Providers[0].Paths == nil {
		own["skipWebFetchPreflight"] = true // which asks Anthropic, and not the gateway
	}
	if err := d.carryClaudeManaged(); err != nil || len(own) == 0 {
		return err
	}
	d.addFolder(claudeManaged)
	return d.addConfig(claudeManaged+"/managed-settings.d/~airlock.json", own) // which sorts last
}

func (d *draft) carryClaudeLayer(l layer) error {
	if l.kind == userLayer || l.inProject() && d.inCopy(l.place) {
		return nil
	}
	settings, path := d.clean(claudeSettings, l.settings, l.place), l.place
	switch l.kind {
	case flagLayer:
		text, err := json.Marshal(settings)
		_, rest := takeFlag(d.Args, func(string) bool { return true }, "--settings")
		d.Args = append([]string{"--settings=" + string(text)}, rest...)
		return err
	case managedLayer:
		path = claudeManaged + strings.TrimPrefix(l.place, d.claudeManagedDir())
		d.addFolder(claudeManaged)
	default: // of the main work tree
		d.addFolder(filepath.Dir(path))
	}
	return d.addConfig(path, settings)
}

// carryClaudeManaged brings what the administrator keeps beside the settings.
func (d *draft) carryClaudeManaged() error {
	dir := d.claudeManagedDir()
	entries, _ := os.ReadDir(dir) // most machines have none
	instructions := d.Instructions
	for _, entry := range entries {
		source, target := filepath.Join(dir, entry.Name()), filepath.Join(claudeManaged, entry.Name())
		switch entry.Name() {
		case "managed-settings.json", "managed-settings.d":
			continue
		case "CLAUDE.md":
			text, err := textfile.Read(source, maxInstructions)
			if err != nil {
				return err
			}
			instructions = strings.TrimSuffix(string(text)+"\n\n"+instructions, "\n\n")
		case "managed-mcp.json": // which also rules out all other servers
			l, err := d.readLayer(managedLayer, source)
			if err == nil {
				err = d.addConfig(target, d.claudeServers(l.settings, source))
			}
			if err != nil {
				return err
			}
		default:
			d.leaveOut(entry.Name(), dir)
		}
		d.addFolder(claudeManaged)
	}
	if instructions != "" {
		d.addFolder(claudeManaged)
		d.addFile(filepath.Join(claudeManaged, "CLAUDE.md"), []byte(instructions))
	}
	return nil
}

func (d *draft) maskInCopy(l layer) {
	names := d.secretVariables(l.settings)
	for _, name := range names {
		if _, given := d.given[name]; !given && !slices.Contains(claudeRouting, name) {
			d.leaveOut("env."+name, l.place)
		}
	}
	if len(names) > 0 {
		d.setup.Rewrite[l.place] = func(text []byte) []byte { return maskVariables(text, names) }
	}
}

// secretVariables names those under env whose values must stay outside.
func (d *draft) secretVariables(settings document) (names []string) {
	values := layer{settings: settings}.variables()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		hiddenURL := name == d.profile.UpstreamVariable && value == d.env[name] && value != d.baseURL
		if value != "" && (strings.HasSuffix(name, "_HEADERS") || hiddenURL || d.isSecret(name, value)) {
			names = append(names, name)
		}
	}
	return names
}
