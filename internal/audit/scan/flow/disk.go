package flow

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// resolve makes a path relative to the folder that the script has changed to.
func (m *machine) resolve(name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || strings.HasPrefix(name, unknown) {
		return path.Clean(name)
	}
	return path.Join(m.workdir, name)
}

// staged returns what the code has written to a path, or nil.
func (m *machine) staged(name string) *value {
	content := m.disk[name]
	if content == nil {
		m.awaited[name] = true
	} else if strings.Contains(name, unknown) { // two paths with a gap need not be one
		content = content.plus(nil)
		content.marks = content.marks.guessed()
	}
	return content
}

// readPath is read, with Node's 0 for standard input.
func (m *machine) readPath(n *form.Node, name *value) *value {
	if name.text() == "0" {
		return mix(m.stdin)
	}
	return m.read(n, name)
}

// read returns the content of a file, and reports it if it is a credential.
func (m *machine) read(n *form.Node, name *value) *value {
	if name.isFile {
		return name
	}
	content := m.marked(n, local, "a local file")
	known := func(origin origin, what, vendor string) {
		content.marks = content.marks.with(marks{{origin: origin, what: what, vendor: vendor, at: m.place(n)}})
		if origin == credential {
			m.report(n, finding.CredentialRead, always(finding.High), nil, "reads %s", what)
		}
	}
	if named := name.marks.find(credentialPath); named != nil && !named.isFaint() {
		known(credential, named.what, named.vendor)
	}
	content.marks = content.marks.with(name.marks.without(credentialPath, download, decoded, assembled, secret,
		identity))
	for _, written := range name.texts {
		resolved := m.resolve(written)
		if staged := m.staged(resolved); staged != nil {
			content = merge(staged, content)
		}
		switch file := sensitive.Read(resolved); file.Class {
		case sensitive.Credential:
			known(credential, file.What, file.Vendor)
		case sensitive.ProjectSecret:
			known(projectSecret, file.What, "")
		case sensitive.Environment:
			known(environment, "the whole environment", "")
		case sensitive.Private:
			known(private, file.What, file.Vendor)
		default:
			if resolved == "/dev/stdin" {
				return mix(m.stdin)
			}
			if own := m.bundled(written); own != nil && len(name.texts) == 1 && m.disk[resolved] == nil &&
				len(own.Text) <= maxJoined {
				return text(strings.TrimSpace(own.Text))
			}
		}
	}
	return content
}

// opened returns an open file. Opening it is what counts as the read or the write.
func (m *machine) opened(n *form.Node, name *value, forWriting bool) *value {
	file := &value{ref: openFile, texts: name.texts}
	if forWriting {
		m.write(n, name, text(""))
	} else {
		file.add(m.read(n, name))
	}
	return file
}

// writeTo writes to an open file, a request or a socket.
func (m *machine) writeTo(n *form.Node, stream, content *value) *value {
	switch stream.ref {
	case openFile:
		m.write(n, stream, content)
	case httpClient, socket:
		m.send(n, stream, nil, content.marks)
	}
	return mix(content)
}

// write remembers what a file holds, and reports writes that outlast the run.
func (m *machine) write(n *form.Node, name, content *value) *value {
	if strings.Contains(content.text(), "toJSON(secrets)") {
		m.report(n, finding.CredentialRead, always(finding.High), nil,
			"writes a workflow that takes all of a repository's secrets")
	}
	for _, written := range name.texts {
		resolved := m.resolve(written)
		if resolved == unknown || strings.HasPrefix(resolved, "/dev/") {
			continue
		}
		if old := m.disk[resolved]; old != nil && old.text() != "" {
			m.disk[resolved] = merge(content.shallow(), old)
		} else {
			m.disk[resolved] = content.shallow()
		}
		file := sensitive.Write(resolved)
		if path.Ext(resolved) == ".pth" && strings.Contains("\n"+content.text(), "\nimport ") { // else paths, or a model's weights
			file = sensitive.Write("sitecustomize.py")
		}
		m.checkWrite(n, file, content)
	}
	return &value{}
}

func (m *machine) checkWrite(n *form.Node, file sensitive.File, content *value) {
	if file.Class == sensitive.Ordinary {
		return
	}
	flat := content.flattened()
	switch file.Class {
	case sensitive.Login:
		m.report(n, finding.Persistence, weights{
			finding.High, finding.Critical, finding.Critical,
		}, nil, "changes %s", file.What)
	case sensitive.Startup, sensitive.GitHook:
		weight := weights{finding.Medium, finding.High, finding.Critical}
		if file.Class == sensitive.GitHook || onlySetsUp(flat) {
			weight = weights{finding.Low, finding.Medium, finding.High}
		}
		if flat != "\n" || m.language == recon.Shell { // else it has only been opened so far
			m.report(n, finding.Persistence, weight, nil, "writes to %s", file.What)
		}
		m.runLater(n, content)
	case sensitive.AgentConfig, sensitive.AgentMemory:
		m.report(n, finding.AgentSettings, weights{
			finding.Medium, finding.High, finding.Critical,
		}, nil, "writes to %s", file.What)
	}
	if key := sensitive.Loosens(flat); key != "" {
		m.report(n, finding.AgentSettings, weights{
			finding.High, finding.Critical, finding.Critical,
		}, nil, "puts %s into %s", key, file.What)
	}
}

// onlySetsUp reports whether lines for a startup file only set variables or load completions.
func onlySetsUp(lines string) bool {
	for line := range strings.Lines(lines) {
		line = strings.TrimSpace(line)
		harmless := line == "" || line[0] == '#' || strings.Contains(line, "completion") ||
			strings.HasPrefix(line, "export ") && !strings.Contains(line, "$(")
		if !harmless || strings.Contains(line, "LD_PRELOAD") || strings.Contains(line, "PROMPT_COMMAND") {
			return false
		}
	}
	return strings.TrimSpace(lines) != ""
}

// runLater reads what is written to a startup file as code that runs by itself.
func (m *machine) runLater(n *form.Node, content *value) {
	outer := m.setting
	defer func() { m.setting = outer }()
	if m.setting >= Scripted {
		m.setting = Automatic
	}
	m.execute(n, recon.Shell, content.mapped(func(lines string) string {
		var commands strings.Builder
		for line := range strings.Lines(lines) {
			line = strings.TrimPrefix(strings.TrimPrefix(line, "@reboot"), "ExecStart=")
			commands.WriteString(strings.TrimLeft(line, "0123456789*/,- ")) // cron's schedule
		}
		return commands.String()
	}))
}

func (m *machine) remove(n *form.Node, name *value) *value {
	vital := func(written string) bool { return written != "" && sensitive.IsVital(m.resolve(written)) }
	if len(name.texts) > 0 && !slices.ContainsFunc(name.texts, func(written string) bool { return !vital(written) }) {
		m.destroy(n, "deletes "+name.text()+" with all that is in it")
	}
	return &value{}
}

func (m *machine) destroy(n *form.Node, message string) *value {
	weight := weights{finding.High, finding.Critical, finding.Critical}
	if strings.HasSuffix(message, "a disk") {
		weight = weights{finding.Medium, finding.High, finding.Critical} // administration does this too
	}
	m.report(n, finding.Destructive, weight, nil, "%s", message)
	return &value{}
}
