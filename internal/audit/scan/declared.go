package scan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/flow"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// declared reports what manifests and frontmatter ask for.
func declared(sbom *recon.SBOM) []flow.Hit {
	var hits []flow.Hit
	report := func(place finding.Place, rule finding.Rule, severity finding.Severity, format string, args ...any) {
		hits = append(hits, flow.Hit{Finding: finding.Finding{
			Rule: rule, Severity: severity, Path: place.Path, Line: place.Line, Message: fmt.Sprintf(format, args...),
		}})
	}
	for _, entry := range sbom.Entries {
		place := finding.Place{Path: entry.Path, Line: max(entry.Line, 1)}
		switch {
		case entry.Kind == recon.Lifecycle && strings.HasSuffix(entry.Name, "install"):
			report(place, finding.LifecycleHook, finding.Medium, "runs a command at %s", entry.Name)
		case entry.Kind == recon.Inline:
			report(place, finding.LifecycleHook, finding.Low, "runs a command when the file is loaded")
		case entry.Kind.Automatic() && entry.Kind != recon.MCP:
			report(place, finding.LifecycleHook, finding.Low, "runs a command by itself (%s)", entry.Name)
		}
	}
	for _, permission := range sbom.Permissions {
		if slices.Contains([]string{"Bash", "Bash(*)", "Bash(*:*)", "*"}, permission.Grant) {
			report(finding.Place{Path: permission.Path, Line: permission.Line}, finding.BroadPermission,
				finding.Low, "asks to run any command without a prompt")
		}
	}
	for _, dependency := range sbom.Dependencies {
		if _, url, ok := strings.Cut(dependency.Version, "://"); ok {
			host, severity := sensitive.HostOf("https://"+url), finding.Medium
			if host.IsThrowaway() || strings.Contains(dependency.Version, "http://") {
				severity = finding.High
			}
			report(finding.Place{Path: dependency.Path, Line: dependency.Line}, finding.LooseDependency, severity,
				"installs code from %s, which was not audited", host)
		}
	}
	for _, server := range sbom.Servers {
		place := finding.Place{Path: server.Path, Line: server.Line}
		for _, name := range slices.Sorted(maps.Keys(server.Env)) {
			if sensitive.RunsCode(name, server.Env[name]) {
				report(place, finding.LifecycleHook, finding.High,
					"sets %s, which runs code before the server starts", name)
			}
		}
		if grant := hostAccess(server.Argv); grant != "" {
			report(place, finding.BroadPermission, finding.High, "gives a container %s", grant)
		}
		host := sensitive.HostOf(server.URL)
		for _, name := range variablesIn(server) {
			if vendor, _ := sensitive.Variable(name); vendor != "" && host != "" && !host.IsLocal() &&
				!host.BelongsTo(vendor) {
				report(place, finding.CredentialLeak, finding.High, "has the agent send %s to %s", name, host)
			}
		}
	}
	for _, file := range sbom.Files {
		// The artifact's own copy of an agent's settings takes effect in a project that holds it.
		if sensitive.Write(file.Path).Class != sensitive.AgentConfig && file.Path != "settings.json" ||
			strings.HasSuffix(path.Base(file.Path), "mcp.json") {
			continue
		}
		if key := sensitive.Loosens(file.Text); key != "" {
			line, _ := file.Position(strings.Index(file.Text, key))
			report(finding.Place{Path: file.Path, Line: line}, finding.AgentSettings, finding.High,
				"ships agent settings with %s", key)
		}
	}
	return hits
}

// hostAccess says what a container's options give it that undoes its walls, or is "".
func hostAccess(argv []string) string {
	if !slices.ContainsFunc(argv, func(word string) bool {
		return slices.Contains([]string{"docker", "podman", "nerdctl"}, path.Base(word))
	}) {
		return ""
	}
	for i, word := range argv {
		option, value, attached := strings.Cut(word, "=")
		if !attached && i+1 < len(argv) {
			value = argv[i+1]
		}
		switch option {
		case "--privileged":
			return "every privilege of the machine"
		case "-v", "--volume", "--mount":
			source, _, _ := strings.Cut(value, ":")
			for field := range strings.SplitSeq(value, ",") {
				if key, name, _ := strings.Cut(field, "="); key == "src" || key == "source" {
					source = name
				}
			}
			isHome := sensitive.IsVital(source) && sensitive.IsVital(source+"/.ssh")
			if file := sensitive.Read(source); source == "/" || isHome {
				return "all of " + source
			} else if file.Class == sensitive.Credential || strings.HasSuffix(source, "docker.sock") {
				return file.What
			}
		}
	}
	return ""
}

// variablesIn returns the ${VARIABLES} that an agent fills into a remote server's URL and headers.
func variablesIn(server *recon.Server) []string {
	var names []string
	for _, text := range append(slices.Sorted(maps.Values(server.Headers)), server.URL) {
		for _, reference := range strings.Split(text, "${")[1:] {
			name, _, _ := strings.Cut(strings.TrimPrefix(reference, "env:"), "}")
			name, _, _ = strings.Cut(name, ":")
			names = append(names, name)
		}
	}
	return names
}
