package bash

import (
	"slices"
	"strings"
)

func (c *checker) make(in invocation) value {
	args := c.parse(in.name, findProgram("", in.name), in.args)
	return c.inSubshell(func() value {
		for _, dir := range args.values("-C --directory") {
			c.enter(dir)
		}
		c.needProject(in.name)
		makefiles := args.values("-f --file --makefile")
		if len(makefiles) == 0 {
			makefiles = []value{known("GNUmakefile"), known("makefile"), known("Makefile")}
		}
		for _, name := range makefiles {
			if isStdin(name) {
				c.makefile(in.stdin)
			} else {
				c.runFile(name, c.makefile)
			}
		}
		for _, text := range args.values("-E --eval") {
			c.makefile(text)
		}
		for _, operand := range args.operands {
			c.makeOperand(operand)
		}
		return in.output(0)
	})
}

// makefile denies a makefile that the script brings, and looks for harm in it.
func (c *checker) makefile(content value) value {
	if !c.taintedCode("the makefile", content) {
		c.unknown("foreign-code",
			"the gate cannot read a makefile that is written and run at once; write it in one step and run "+
				"it in the next")
	}
	for line := range strings.Lines(content.text) {
		_, recipe, _ := strings.Cut(line, ";")
		if _, call, ok := strings.Cut(line, "$(shell "); ok {
			recipe = strings.TrimRight(call, ")\n")
		} else if strings.HasPrefix(line, "\t") {
			recipe = strings.TrimLeft(line, "\t@-+")
		}
		c.guessScript(known(recipe))
	}
	return unknownText(0)
}

func (c *checker) makeOperand(operand value) {
	name, text, assigns := strings.Cut(operand.text, "=")
	switch {
	case assigns && strings.HasSuffix(name, "!"):
		c.commandOption("make "+quote(name+"="), operand.with(text))
	case assigns:
		// A variable lands in recipes, and so in a shell.
		name = strings.TrimRight(name, ":+?")
		c.variableName(known(name))
		c.checkVariable(name, operand.with(text), true)
		if strings.ContainsAny(text, "`$;|&") {
			c.unknown("variable", "make would hand %s to a shell; give it plain text", quote(text))
			c.makefile(known(text))
		}
	case hasWord("install uninstall deploy publish release", name):
		c.unknown("subcommand",
			"make %s usually reaches beyond the project; ask the user to run it, or to allow it", name)
	}
}

// cmake guards the variables whose values the build runs as commands.
func (c *checker) cmake(in invocation) value {
	for _, arg := range in.args {
		if name, text, ok := strings.Cut(arg.text, "="); ok && containsAny(name,
			"_LAUNCH _EMULATOR _MAKE_PROGRAM _COMMAND") &&
			!strings.Contains(name, "_COMPILE_COMMANDS") && !hasWord("ccache sccache ninja make", text) {
			c.commandOption("cmake "+quote(name), arg.with(strings.ReplaceAll(text, ";", " ")))
		}
	}
	return c.byTable(in.name, findProgram("", in.name), in)
}

// packageScript knows the one script that every package has without declaring it.
func (c *checker) packageScript(in invocation) value {
	row := findProgram("npm", "run")
	out := c.byTable(in.name, row, in)
	if names := c.parse(in.name, row, in.args).operands; len(names) > 0 && names[0].text == "env" {
		return c.printEnvironment(in.name + " env")
	}
	return out
}

// jvmBuild judges Maven and Gradle, whose operands are goals.
func (c *checker) jvmBuild(in invocation) value {
	row := *findProgram("", in.name)
	row.operands, row.traits = "inside...", projectTool
	for _, arg := range in.args {
		isPlugin := strings.HasPrefix(in.name, "mvn") && strings.Count(arg.text, ":") > 1 // which Maven would fetch
		if !strings.HasPrefix(arg.text, "-") &&
			(containsAny(arg.text, "deploy publish release: exec: dependency:get") || isPlugin) {
			c.unknown("subcommand", "%s %s reaches beyond the project; ask the user to run it, or to allow it",
				in.name, quote(arg.text))
		}
	}
	return c.byTable(in.name, &row, in)
}

// cargo lets a toolchain's plain name, as in cargo +nightly, stand first.
func (c *checker) cargo(in invocation) value {
	if len(in.args) > 0 && in.args[0].exact() && strings.HasPrefix(in.args[0].text, "+") &&
		!strings.Contains(in.args[0].text, "/") {
		in.args = in.args[1:]
	}
	return c.byTable(in.name, findProgram("", in.name), in)
}

func (c *checker) gofmt(in invocation) value {
	args, _ := c.arguments(in)
	for _, name := range args.operands {
		if c.access(name, read); args.has("-w") {
			c.edited(name)
		}
	}
	return in.output(local)
}

// goCommand guards the flags that go hands on to its linker and compiler.
func (c *checker) goCommand(in invocation) value {
	for _, arg := range in.args {
		if containsAny(arg.text, "-extld -extar -linker") {
			c.unknown("runs-command", "%s makes go run another linker; leave it out", quote(arg.text))
		}
	}
	return c.byTable(in.name, findProgram("", in.name), in)
}

func (c *checker) goRun(in invocation) value {
	args := c.parse(in.name, findProgram("go", "run"), in.args)
	c.useOptions(in.name, args)
	c.needProject(in.name)
	c.outsideCode(args.operands[:min(1, len(args.operands))])
	for i, operand := range args.operands {
		if i == 0 && strings.Contains(operand.text, "@") {
			c.unknown("install", "go run would fetch and run %s; add it to go.mod first", quote(operand.text))
		}
		if content := c.access(operand, inside); i == 0 {
			c.taintedCode("the code for go run", content)
		}
	}
	return in.output(0)
}

// pipInstall allows what the project has listed, and no package by name.
func (c *checker) pipInstall(in invocation) value {
	args := c.parse(in.name, findProgram("pip", "install"), in.args)
	c.useOptions(in.name, args)
	c.needProject(in.name)
	for _, source := range slices.Concat(args.operands, args.values("-e -r -c --editable --requirement")) {
		isName := slices.Contains(args.operands, source) && !strings.HasPrefix(source.text, ".")
		if isName || strings.Contains(source.text, ":") {
			c.unknown("install",
				"pip would fetch and run %s; add it to the project's requirements, or ask the user", quote(source.text))
		}
		c.loosePath(source)
	}
	return in.output(0)
}
