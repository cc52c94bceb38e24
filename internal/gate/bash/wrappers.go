package bash

import (
	"slices"
	"strings"
)

// wrapperPrograms run the command that follows their own arguments. Their
// operands lists the roles of what stands before it.
var wrapperPrograms = []program{
	{names: "command", flags: "-pvV", traits: inOrder},
	{names: "builtin nohup busybox", traits: inOrder},
	{names: "exec", flags: "-cl -a=no", traits: inOrder},
	{names: "timeout", flags: "-v -s= -k= --signal= --kill-after= --preserve-status --foreground --verbose",
		operands: "text", traits: inOrder},
	{names: "nice", flags: "-# -n= --adjustment=", traits: inOrder},
	{names: "ionice", flags: "-t -c= -n=", traits: inOrder},
	{names: "setsid", flags: "-cfw --fork --wait", traits: inOrder},
	{names: "stdbuf", flags: "-i= -o= -e= --input= --output= --error=", traits: inOrder},
	{names: "time", flags: "-pvqal -f= -o=write --format= --output=write --verbose --portability --append",
		traits: inOrder},
	{names: "sudo doas", flags: "-AbEHiknSs -u= -g= -p= -C= -D= --user= --preserve-env=? --login --shell",
		traits: inOrder},
	{names: "npx bunx", flags: "-yq -p=no -c=no --bun --yes --no --no-install --quiet --package=no --call=no",
		traits: inOrder},
	{names: "run-tool", flags: "-q --quiet --frozen --locked --no-sync --offline --all-extras --dev --extra= " +
		"--group= --python= --with=no -c=no --call=no", traits: inOrder},
	{names: "env", flags: "-i0v -u= -C= -S= --ignore-environment --null --unset= --chdir= --split-string=",
		traits: inOrder},
	{names: "xargs", traits: inOrder,
		flags: "-0rtx -n= -L= -P= -I= -d= -E= -s= -a= -i=? -l=? -e=? --null --no-run-if-empty --verbose --exit " +
			"--max-args= --max-lines=? --max-procs= --max-chars= --delimiter= --replace=? --arg-file="},
	{names: "watch parallel", flags: "-bcdegtxk -n= -j= --interval= --jobs=", traits: inOrder},

	{names: "python", flags: "-BEIOPSbqsuvVh -i! -c= -m= -W= -X= --version --help", traits: inOrder},
	{names: "python-profiler",
		flags:  "-amp -o=write -s= --append --branch --parallel-mode --source= --include= --omit= --rcfile=inside",
		traits: inOrder},
	{names: "node", traits: inOrder | wordFlags,
		flags: "-v -h -c -e= -p= -r=code --eval= --print= --require=code --import=code --version --help " +
			"--check --test " +
			"--test-name-pattern= --test-reporter=code --test-only --enable-source-maps --no-warnings " +
			"--trace-warnings " +
			"--expose-gc --max-old-space-size= " +
			"--experimental-vm-modules --experimental-strip-types --input-type="},
	{names: "perl ruby", flags: "-# -wlnpacv -i=? -e= -E= -I=read -M=no -m=no -r=no --version", traits: inOrder},
	{names: "php lua deno osascript", flags: "-v -e= -r= --version", traits: inOrder},
}

func (c *checker) wrapper(in invocation) value {
	row := findProgram("", in.name)
	if row == nil {
		row = findProgram("", "run-tool")
	}
	args := c.parse(in.name, row, in.args)
	c.useOptions(in.name, args)
	argv := args.operands
	if row.operands != "" && len(argv) > 0 {
		argv = argv[1:]
	}
	switch {
	case in.name == "command" && args.has("-v -V"):
		return c.reporter(invocation{name: "which", args: argv})
	case in.name == "command" || in.name == "builtin":
		return c.run(argv, in.stdin)
	case in.name == "exec" && len(argv) == 0:
		return unknownText(in.stdin.taint) // what it redirects is read or written later
	case in.name == "sudo":
		return c.withEnvironment(argv, in.stdin)
	case hasWord("npx bunx", in.name) && len(argv) > 0 && !hasWord(npmTools, argv[0].text):
		c.unknown("install", "%s may fetch and run the package %s; add it to the project first", in.name,
			quote(argv[0].text))
	case in.name == "uv run" && len(argv) > 0 && strings.HasSuffix(argv[0].text, ".py"):
		argv = slices.Concat([]value{known("python")}, argv)
	}
	return c.inSubshell(func() value { return c.run(argv, in.stdin) })
}

func (c *checker) env(in invocation) value {
	args, _ := c.arguments(in)
	argv := args.operands
	if len(argv) > 0 && argv[0].text == "-" {
		argv = argv[1:]
	}
	if args.has("-S --split-string") {
		c.unknown("flag", "env -S splits its argument by rules of its own; write the command out")
		c.guessScript(joined(slices.Concat(args.values("-S --split-string"), argv), " "))
	}
	return c.inSubshell(func() value {
		for _, dir := range args.values("-C --chdir") {
			c.enter(dir)
		}
		for _, name := range args.values("-u --unset") {
			c.set(name.text, value{})
		}
		if args.has("-i --ignore-environment") {
			c.set("HOME", value{}, known(c.place.Home))
		}
		return c.withEnvironment(argv, in.stdin)
	})
}

// enter changes folder as a program's own -C does: it stops if it cannot.
func (c *checker) enter(dir value) {
	arrived := c.arrived
	c.arrived = nil
	c.cd(invocation{name: "cd", args: []value{known("--"), dir}})
	c.state.dirs, c.arrived = c.arrived, arrived
}

// withEnvironment runs a command after the NAME=value words before it.
func (c *checker) withEnvironment(argv []value, stdin value) value {
	return c.inSubshell(func() value {
		for len(argv) > 0 && strings.Contains(argv[0].text, "=") {
			name, text, _ := strings.Cut(argv[0].text, "=")
			c.exported = append(c.exported, name)
			if c.checkVariable(name, argv[0].with(text),
				true); c.variableName(value{text: name, inexact: argv[0].splits}) {
				c.set(name, argv[0].with(text))
			}
			argv = argv[1:]
		}
		if len(argv) == 0 {
			return c.printEnvironment("env")
		}
		return c.run(argv, stdin)
	})
}

func (c *checker) printEnvironment(label string) value {
	c.unknown("secret-variable", "%s shows every variable, keys included; print the one that you need", label)
	return unknownText(secret)
}

func (c *checker) printenv(in invocation) value {
	if len(in.args) == 0 || strings.HasPrefix(in.args[0].text, "-") {
		return c.printEnvironment(in.name)
	}
	var t taint
	for _, name := range in.args {
		if c.variableName(name) {
			t |= taintOf(c.read(name.text, false))
		}
	}
	return unknownText(t)
}

func (c *checker) xargs(in invocation) value {
	args, _ := c.arguments(in)
	stream, argv := in.stdin, args.operands
	for _, name := range args.values("-a --arg-file") {
		stream = c.access(name, read)
	}
	if len(argv) == 0 {
		argv = []value{known("echo")}
	}
	items := c.xargsItems(stream, args)
	marks := args.values("-I -i --replace")
	if len(marks) == 0 {
		return c.inSubshell(func() value {
			// With -n, any item may be the first that the command gets.
			for i := 1; i < len(items) && args.has("-n -L -l --max-args --max-lines"); i++ {
				c.run(slices.Concat(argv, items[i:i+1]), value{})
			}
			return maybe(c.run(slices.Concat(argv, items), value{}))
		})
	}
	mark := marks[len(marks)-1].text
	if mark == "" {
		mark = "{}"
	}
	return c.forEach(argv, mark, items)
}

// xargsItems returns the arguments that xargs makes of a stream.
func (c *checker) xargsItems(stream value, args arguments) []value {
	byLine := args.has("-I -i --replace -0 --null -d --delimiter")
	var items []value
	for _, line := range linesOf(stream) {
		if !stream.names && (strings.ContainsAny(line.text, `'"\`) || args.has("-0 --null -d --delimiter")) {
			items = append(items, unknownText(stream.taint))
			line.text = strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(line.text)
		}
		if byLine {
			items = append(items, line.with(strings.TrimLeft(line.text, blanks)))
			continue
		}
		for word := range strings.FieldsSeq(line.text) {
			items = append(items, line.with(word))
		}
	}
	return items
}

// forEach runs a command once for each item, with the item in place of mark.
func (c *checker) forEach(argv []value, mark string, items []value) value {
	var out value
	defer c.enterBranch()()
	for _, item := range items {
		filled := slices.Clone(argv)
		for i, arg := range filled {
			if count := strings.Count(arg.text, mark); count > 0 && c.spend(count*len(item.text)/bytesPerStep) {
				filled[i].text = strings.ReplaceAll(arg.text, mark, item.text)
				filled[i].glob, filled[i].taint = arg.glob || item.glob, arg.taint|item.taint
			}
		}
		out = c.concat(out, c.inSubshell(func() value { return c.run(filled, value{}) }))
	}
	return maybe(out)
}

// commandLine judges the programs that join their arguments and give them to a shell.
func (c *checker) commandLine(in invocation) value {
	c.unknown("runs-command", "%s builds commands as it runs; use a loop or xargs", in.name)
	args, _ := c.arguments(in)
	words := slices.DeleteFunc(args.operands, func(v value) bool { return v.text == ":::" || v.text == "{}" })
	if len(words) == 0 {
		return c.childShell("bash", in.stdin, nil, value{})
	}
	c.guessScript(joined(words, " "))
	return in.output(0)
}
