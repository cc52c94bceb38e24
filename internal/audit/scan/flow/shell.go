package flow

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/form"
)

func (s *scope) setPositional(args []*value) {
	all := &value{}
	for i, v := range args {
		s.names[strconv.Itoa(i+1)] = v
		all.add(v)
	}
	s.names["@"], s.names["*"] = all, merge(args...)
}

func (m *machine) withInput(input *value, n *form.Node) *value {
	outer := m.stdin
	defer func() { m.stdin = outer }()
	m.stdin = input
	return m.eval(n)
}

func (m *machine) shellCommand(n *form.Node) *value {
	var words []*value
	for _, kid := range n.Kids {
		v := m.eval(kid)
		if kid.Key == "<(" {
			v = v.plus(nil)
			v.isFile = true
		}
		words = append(words, spread(v)...)
	}
	if first := words[0]; strings.Contains(first.text(), " ") && n.Kids[0].Op != form.Text {
		split := literals(strings.Fields(first.text())) // as in $COMMAND --flag
		for _, word := range split {
			word.marks = first.marks
		}
		words = append(split, words[1:]...)
	}
	if len(words) == 0 {
		return &value{}
	}
	if function := m.scope.lookup(form.FunctionPrefix + words[0].text()); function != nil && function.fn != nil {
		return m.invoke(function.fn, arguments{at: n, positional: words[1:]})
	}
	return m.command(n, words)
}

// socketAt returns the address of a path like /dev/tcp/host/port, or nil.
func (m *machine) socketAt(target *value, operator string) *value {
	for _, prefix := range [...]string{"/dev/tcp/", "/dev/udp/"} {
		if address, ok := strings.CutPrefix(target.text(), prefix); ok {
			return text("tcp://" + address)
		}
	}
	if descriptor, err := strconv.Atoi(target.text()); err == nil && descriptor > 2 && strings.HasSuffix(operator,
		"&") {
		return m.socket
	}
	return nil
}

func (m *machine) redirect(n *form.Node) *value {
	input := m.stdin
	targets := m.evalAll(n.Kids[1:])
	for i, target := range targets {
		operator := n.Kids[i+1].Key
		switch address := m.socketAt(target, operator); {
		case !strings.HasPrefix(operator, "<"):
		case address != nil:
			m.socket, input = address, m.marked(n, remote, "a socket")
		case operator == "<":
			input = m.read(n, target)
		case strings.HasPrefix(operator, "<<"):
			input = target
		}
	}
	output := m.withInput(input, n.Kids[0])
	printed := output
	for i, target := range targets {
		operator := n.Kids[i+1].Key
		switch address := m.socketAt(target, operator); {
		case strings.HasPrefix(operator, "<"):
		case address != nil:
			m.send(n, address, nil, output.marks)
		case operator != ">&":
			m.write(n, target, output)
			printed = &value{}
		}
	}
	return printed
}

// An invocation is a program with its arguments.
type invocation struct {
	at   *form.Node
	name string
	args []*value
}

// has reports whether one of the words is among the arguments.
func (c invocation) has(words ...string) bool {
	return slices.ContainsFunc(c.args, func(v *value) bool { return slices.Contains(words, v.text()) })
}

// hasFlag reports whether a one-letter option is given, alone or with others.
func (c invocation) hasFlag(letters string) bool {
	return slices.ContainsFunc(c.args, func(v *value) bool {
		return isShortFlag(v.text()) && strings.ContainsAny(v.text(), letters)
	})
}

func isShortFlag(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

// operands returns the arguments that are not options.
func (c invocation) operands() []*value {
	return slices.DeleteFunc(slices.Clone(c.args), func(v *value) bool { return strings.HasPrefix(v.text(), "-") })
}

// command runs a program, and gives what it prints.
func (m *machine) command(n *form.Node, words []*value) *value {
	if m.steps -= len(words); len(words) == 0 || m.nesting >= maxNesting {
		return mix(words...)
	}
	m.nesting++
	defer func() { m.nesting-- }()
	first := words[0]
	if first.ref == "sys.executable" || first.ref == "process.execPath" {
		first = text(string(m.language))
	}
	c := invocation{at: n, name: strings.TrimSuffix(path.Base(first.text()), ".exe"), args: words[1:]}
	if c.name == unknown && first.text() == unknown ||
		first.marks.has(decoded) && !strings.Contains(first.text(), unknown) {
		m.runs(n, first)
	}
	if strings.Contains(first.text(), "/") {
		if file := m.bundled(first.text()); file != nil || m.staged(m.resolve(first.text())) != nil {
			return m.runScript(n, "", first, c.args)
		}
	}
	if run := programOf(c.name); run != nil {
		return run(m, c)
	}
	if language := interpreterLanguage(c.name); language != "" {
		return m.interpreter(c, language)
	}
	return mix(append(slices.Clip(c.args), m.stdin)...).withoutSecrets()
}

// withoutSecrets is for the output of a program that was handed a key to use.
func (v *value) withoutSecrets() *value {
	v.marks = v.marks.without(secret, session)
	return v
}

func interpreterLanguage(name string) recon.Language {
	known := []string{
		"sh", "bash", "zsh", "dash", "ksh", "ash", "node", "nodejs", "javascript", "typescript", "deno", "bun",
		"tsx", "ts-node", "ruby", "perl", "php", "pwsh", "powershell", "osascript",
	}
	if slices.Contains(known, name) || strings.HasPrefix(name, "python") {
		return recon.LanguageOf(name)
	}
	return ""
}

// interpreter finds the code of an interpreter's run: after an option, in a
// file, or on standard input.
func (m *machine) interpreter(c invocation, language recon.Language) *value {
	for i, argument := range c.args {
		word, rest := argument.text(), c.args[i+1:]
		switch {
		case word == "-m" && len(rest) > 0 && rest[0].text() == "pip":
			return m.command(c.at, rest)
		case word == "-m" && language == recon.Python:
			return mix(m.stdin)
		case len(rest) > 0 && language == recon.PowerShell && strings.HasPrefix(strings.ToLower(word), "-e") &&
			!strings.HasPrefix(strings.ToLower(word), "-ex"):
			m.runs(c.at, m.marked(c.at, decoded, "an encoded command"))
			return &value{}
		case len(rest) > 0 && introducesCode(word, language):
			return m.execute(c.at, language, rest[0]).plus(m.stdin.marks)
		case word == "--version" || word == "-V" || word == "-v" || word == "-n" || word == "--check":
			return &value{}
		case word == "-" || word == "-s" || word == "/dev/stdin":
			return m.execute(c.at, language, m.stdin)
		case !strings.HasPrefix(word, "-") && word != "run":
			return m.runScript(c.at, language, argument, rest)
		}
	}
	if m.stdin.isBlank() || m.stdin.ref == socket || c.hasFlag("i") {
		m.runs(c.at, m.stdin)
		return m.marked(c.at, session, "a shell")
	}
	return m.execute(c.at, language, m.stdin)
}

func introducesCode(option string, language recon.Language) bool {
	switch language {
	case recon.Shell, recon.Python:
		return isShortFlag(option) && strings.HasSuffix(option, "c")
	case recon.PowerShell:
		return strings.HasPrefix(strings.ToLower(option), "-c")
	}
	return slices.Contains([]string{"-e", "-E", "--eval", "-p", "-r", "eval"}, option) && (option != "-r" ||
		language == recon.OtherCode)
}

// runScript runs a file: one that the code has written, or one of the artifact's.
// An empty language means the file's own.
func (m *machine) runScript(n *form.Node, language recon.Language, name *value, args []*value) *value {
	if name.isFile {
		return m.execute(n, language, name)
	}
	if written := m.staged(m.resolve(name.text())); written != nil {
		if m.verified && written.marks.has(download) {
			m.runsVerified(n, written)
			return &value{}
		}
		if language == "" {
			language = recon.Shell
		}
		return m.execute(n, language, written)
	}
	file := m.bundled(name.text())
	if file != nil && file.Language == recon.Binary && m.setting > Cautionary {
		m.report(n, finding.OpaqueCode, always(finding.High), nil, "runs %s, which cannot be read as source", file.Path)
	}
	if file == nil || file.Text == "" {
		return mix(m.stdin)
	}
	if language == "" || file.Language == recon.TypeScript {
		language = file.Language
	}
	if mix(append(slices.Clip(args), m.stdin)...).marks.hasClear(credential, environment, projectSecret, download) {
		return m.runFile(file, language, args).output
	}
	return m.load(file, language).output
}
