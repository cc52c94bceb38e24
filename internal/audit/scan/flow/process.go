package flow

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
)

// words returns the arguments as the words of a command, with lists spread out.
func (a arguments) words() []*value {
	var words []*value
	for _, v := range a.positional {
		if v.fn == nil && len(v.fields) == 0 && (!v.isList || !v.isBlank()) {
			words = append(words, spread(v)...)
		}
	}
	return words
}

func runCommand(m *machine, a arguments) *value {
	command := a.get(0, "args", "cmd")
	return m.withStreams(a, func() *value {
		if len(command.items) > 0 {
			return m.command(a.at, command.items)
		}
		return m.execute(a.at, recon.Shell, command)
	})
}

func runProgram(m *machine, a arguments) *value {
	if len(a.words()) == 1 {
		return runCommand(m, a)
	}
	return m.withStreams(a, func() *value { return m.command(a.at, a.words()) })
}

// withStreams runs a program with the standard input and output that a call gives it.
func (m *machine) withStreams(a arguments, run func() *value) *value {
	outer := m.stdin
	defer func() { m.stdin = outer }()
	m.stdin = a.get(-1, "input", "stdin", "stdio")
	output := run()
	m.writeTo(a.at, a.get(-1, "stdout"), output)
	return output.plus(m.marked(a.at, local, "a program's output").marks)
}

func evaluate(m *machine, a arguments) *value {
	code := a.get(0)
	m.runs(a.at, code)
	return m.execute(a.at, m.language, code).plus(code.marks)
}

func importByName(m *machine, a arguments) *value {
	name := a.get(0)
	if name.marks.hasClear(decoded) && !strings.Contains(name.text(), unknown) {
		m.report(a.at, finding.Obfuscated, weights{
			finding.Medium, finding.High, finding.Critical,
		}, name.marks.find(decoded), "hides the name of a module that it loads")
	}
	if strings.HasPrefix(name.text(), "http") && strings.Contains(name.text(), "://") {
		m.runs(a.at, m.send(a.at, name, nil, nil))
	}
	if strings.HasPrefix(name.text(), "data:") {
		m.runs(a.at, name)
	}
	if written := m.staged(path.Clean(name.text())); written != nil {
		m.runs(a.at, written)
	}
	if strings.HasSuffix(name.text(), ".json") {
		return m.read(a.at, name)
	}
	return m.importModule(name.text())
}

func promise(m *machine, a arguments) *value {
	settle := &value{ref: resolver}
	if executor := a.get(0); executor.fn != nil {
		m.invoke(executor.fn, arguments{at: a.at, positional: []*value{settle}})
	}
	return merge(settle.items...)
}
