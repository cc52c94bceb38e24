package bash

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/gate/reason"
	"github.com/airlock/airlock/internal/rules/syntax/python"
)

// pythonFlagsEnd returns how many arguments are Python's own if -c or -m ends them.
func pythonFlagsEnd(args []value) int {
	for i := 0; i < len(args) && strings.HasPrefix(args[i].text, "-") && !hasWord("- --", args[i].text); i++ {
		letters := args[i].text[1:]
		at := strings.IndexAny(letters, "cmWX")
		if at < 0 || letters[0] == '-' {
			continue
		}
		if at == len(letters)-1 {
			i++ // its value is the next word
		}
		if letters[at] == 'c' || letters[at] == 'm' {
			return min(i+1, len(args))
		}
	}
	return len(args)
}

// pythonOptions guards -W, which imports the module of a warning's category, and -X.
func (c *checker) pythonOptions(args arguments) {
	for _, filter := range args.values("-W") {
		if parts := strings.Split(filter.text, ":"); !filter.exact() ||
			len(parts) > 2 && strings.Contains(parts[2], ".") {
			c.unknown("flag", "python -W %s imports a module; name a built-in category", quote(filter.text))
		}
	}
	for _, option := range args.values("-X") {
		if name, _, _ := strings.Cut(option.text,
			"="); !hasWord("dev utf8 faulthandler importtime tracemalloc int_max_str_digits warn_default_encoding",
			name) {
			c.unknown("flag", "python -X %s is not an option that the gate knows; leave it out", quote(option.text))
		}
	}
}

func (c *checker) runPython(in invocation) value {
	end := pythonFlagsEnd(in.args)
	args, _ := c.arguments(invocation{name: in.name, args: in.args[:end]})
	rest := slices.Concat(args.operands, in.args[end:])
	c.pythonOptions(args)
	c.writtenModules()
	follow := func(code value) value {
		named := len(rest) > 1 || len(rest) == 1 && args.has("-c")
		if named && strings.Contains(code.text, "unittest") && !c.rules.RunsProject() {
			c.unknown("project-code", "unittest loads what the program's arguments name; run it without them")
		}
		return c.pythonCode(code)
	}
	switch {
	case args.has("-V --version -h --help"):
	case args.has("-c"):
		follow(args.values("-c")[0])
	case args.has("-m"):
		return c.pythonModule(args.values("-m")[0], invocation{args: rest, stdin: in.stdin})
	case len(rest) == 0 || isStdin(rest[0]):
		follow(in.stdin)
	default:
		c.runFile(rest[0], follow)
		rest = rest[1:]
	}
	if args.has("-i") {
		c.pythonCode(in.stdin)
	}
	var t taint
	for _, arg := range rest {
		t |= c.loosePath(arg)
	}
	if containsAny(oneOf(args.values("-c")).text, "b64decode fromhex decompress") {
		t |= decoded
	}
	return in.output(t)
}

// pythonCode hands code to the Python policy.
func (c *checker) pythonCode(code value) value {
	text := c.readable("python", code, "unknown")
	if !c.spend(len(text) / bytesPerStep) {
		return unknownText(0)
	}
	first := c.line
	if code.line > 0 {
		first = code.line
	}
	for _, r := range c.python(text, c.askedByPython) {
		if r.Line = min(first+r.Line-1, c.lastLine); r.Kind == reason.Harmful ||
			c.harmOnly == 0 && c.trusted == 0 || strings.HasSuffix(r.Rule, ".limit") {
			c.reasons.Add(r)
		}
	}
	return unknownText(0)
}

// askedByPython returns the reasons against a command, without recording them.
func (c *checker) askedByPython(command string) []reason.Reason {
	return c.aside(func() { c.childShell("bash", known(c.withoutMarkers(command)), nil, unknownText(0)) })
}

// codeRunners are the packages beyond Python's library that run or send what they are given.
const codeRunners = "IPython ipykernel jupyter nbconvert debugpy ipdb pudb pipx uv twine virtualenv invoke fabric " +
	"ansible awscli httpie uploadserver pyftpdlib"

// pythonModule judges python -m. A module that is not Python's own is taken for the project's.
func (c *checker) pythonModule(module value, in invocation) value {
	in.name = module.text
	if row := findProgram("python-m", in.name); row != nil {
		return c.byTable("python -m "+in.name, row, in)
	}
	top, _, _ := strings.Cut(in.name, ".")
	switch {
	case hasWord("pytest pip mypy ruff black isort flake8 pylint coverage tox nox", top):
		in.name = top
		return c.runNamed(in)
	case in.name == "cProfile":
		return c.profiler(in)
	case python.InLibrary(top) && top != "test" || hasWord(codeRunners, top) || !module.exact():
		c.unknown("subcommand",
			"python -m %s is not a command that the gate knows; ask the user to run it, or to allow it", quote(in.name))
		return c.runStranger(in)
	}
	return c.byTable("python -m "+quote(in.name), &program{operands: "inside...", traits: projectTool}, in)
}

// profiler follows cProfile and coverage run, which take a script or a module as Python does.
func (c *checker) profiler(in invocation) value {
	args := c.parse(in.name, findProgram("", "python-profiler"), in.args)
	c.useOptions(in.name, args)
	c.needProject(in.name)
	if in.name, in.args = "python", args.operands; args.has("-m") {
		in.args = slices.Concat([]value{known("-m")}, in.args)
	}
	return c.runPython(in)
}
