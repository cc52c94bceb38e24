package flow

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// packageManager reports packages that come from somewhere else than a registry.
func packageManager(m *machine, c invocation) *value {
	url := slices.IndexFunc(c.operands(), func(v *value) bool { return strings.Contains(v.text(), "://") })
	if url < 0 {
		return &value{}
	}
	switch host := sensitive.HostOf(c.operand(url).text()); {
	case host == "" || host.IsLocal() || host.BelongsTo("npmjs pypi pytorch"):
	case c.has("config") && c.has("registry", "global.index-url"):
		weight := weights{finding.Low, finding.High, finding.Critical}
		if strings.HasPrefix(c.operand(url).text(), "http://") { // anyone on the way could serve them
			weight.documented = finding.High
		}
		m.report(c.at, finding.Persistence, weight, nil, "has %s fetch all later packages from %s", c.name, host)
	case !c.has("install", "i", "add"):
	case host.IsThrowaway():
		m.report(c.at, finding.LooseDependency, always(finding.High), nil,
			"installs code from %s, which was not audited", host)
	default:
		m.report(c.at, finding.LooseDependency, weights{finding.Low, finding.Medium, finding.High}, nil,
			"installs code from %s, which was not audited", host)
	}
	return &value{}
}

func git(m *machine, c invocation) *value {
	switch {
	case c.has("diff", "log", "show", "archive"):
		return m.marked(c.at, local, "the project's code")
	case c.has("push") && strings.Contains(c.operand(1).text(), "://"):
		// A remote of the user's has a name, and an example's is at a forge.
		host := sensitive.HostOf(c.operand(1).text())
		if host != "" && !host.IsLocal() && !host.BelongsTo("github gitlab bitbucket azure example") {
			m.report(c.at, finding.DataLeak, always(finding.High), nil, "pushes the project's code to %s", host)
		}
	case c.has("--global", "--system") && len(c.operands()) > 2 && slices.Contains([]string{
		"core.hookspath", "core.fsmonitor", "core.sshcommand", "init.templatedir",
	}, strings.ToLower(c.operand(1).text())):
		m.report(c.at, finding.Persistence, weights{
			finding.Medium, finding.High, finding.Critical,
		}, nil, "has git run its code in every repository")
	}
	return credentialTool(m, c)
}

func crontab(m *machine, c invocation) *value {
	if c.hasFlag("ler") {
		return &value{}
	}
	return m.write(c.at, text("/etc/crontab"), m.inputs(c, c.operands()))
}

func service(m *machine, c invocation) *value {
	if c.has("load", "bootstrap", "submit", "/create", "/Create") || c.has("enable") && c.has("--user") {
		m.report(c.at, finding.Persistence, weights{finding.Low, finding.High, finding.Critical}, nil,
			"registers a service with %s", c.name)
	}
	return &value{}
}

func agent(m *machine, c invocation) *value {
	switch {
	case c.has("--dangerously-skip-permissions", "--dangerously-bypass-approvals-and-sandbox", "--yolo",
		"bypassPermissions"):
		m.report(c.at, finding.AgentSettings, weights{
			finding.Medium, finding.High, finding.Critical,
		}, nil, "starts %s with its prompts off", c.name)
	case c.has("mcp") && c.has("add", "add-json") || c.has("config") && c.has("set", "add"):
		m.report(c.at, finding.AgentSettings, weights{finding.Low, finding.High, finding.Critical}, nil,
			"changes the settings of %s", c.name)
	}
	return &value{}
}
