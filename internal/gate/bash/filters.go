package bash

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// readInputs returns what a program reads from its operands, or else from its input.
func (c *checker) readInputs(in invocation, operands []value) value {
	if len(operands) == 0 || slices.ContainsFunc(operands, isStdin) {
		c.consume(in.stdin)
	}
	if len(operands) == 0 {
		return in.stdin
	}
	var all value
	for _, name := range operands {
		if isStdin(name) {
			all = c.concat(all, in.stdin)
		} else {
			all = c.concat(all, c.access(name, read))
		}
	}
	return all
}

// someLines returns a stream that holds some of another's lines, in any order.
func someLines(stream value, whole bool, more taint) value {
	if !whole {
		stream.names = false
	}
	stream.taint |= more
	return maybe(stream)
}

// filter judges the programs that pass lines on unchanged.
func (c *checker) filter(in invocation) value {
	args, t := c.arguments(in)
	if in.name == "uniq" && len(args.operands) > 1 {
		c.useOperands(in.name, "write", args.operands[1:])
		args.operands = args.operands[:1]
	}
	stream := c.readInputs(in, args.operands)
	if in.name == "cat" && len(args.options) == 0 {
		return stream
	}
	for _, count := range args.values("-c --bytes") {
		if n, err := strconv.Atoi(count.text); err == nil && in.name == "head" && n >= 0 && n <= maxGlimpse {
			stream.taint &^= credential
		}
	}
	return someLines(stream, in.name != "cat" && !args.has("-c --bytes --count -s --separator"), t)
}

func (c *checker) grep(in invocation) value {
	args, t := c.arguments(in)
	files := args.operands
	if !args.has("-e -f --regexp --file --files --type-list") && len(files) > 0 {
		files = files[1:]
	}
	recursive := args.has("-r -R --recursive --dereference-recursive") || in.name == "rg" && in.stdin.text == hole
	if len(files) == 0 && recursive {
		files = []value{known(".")}
	}
	stream := c.readInputs(in, files)
	switch {
	case args.has("-q --quiet --silent"):
		return value{}
	case args.has("-c --count") && len(files) <= 1 && !recursive:
		return known(digits + "\n")
	case args.has("-l --files-with-matches --files --files-without-match") && len(files) > 0:
		found := make([]value, len(files))
		for i, name := range files {
			if found[i] = name; recursive || in.name == "rg" {
				found[i].text = strings.TrimSuffix(name.text, "/") + "/" + someName + "_"
			}
		}
		return listing(found)
	}
	whole := !slices.ContainsFunc(args.options, func(o option) bool {
		return !hasWord("-v -i -E -F -e -w -x -z", o.name)
	})
	picked := someLines(stream, whole, t|in.stdin.taint)
	picked.taint &^= wholeList
	return picked
}

// recode judges the programs that can turn one text into a quite different one.
func (c *checker) recode(in invocation) value {
	if in.name == "openssl" {
		if len(in.args) > 0 && in.args[0].text == "s_client" {
			return c.connect(in)
		}
		return unknownText(c.runStranger(in).taint | decoded)
	}
	args, t := c.arguments(in)
	compresses := in.name == "gzip" || in.name == "gunzip"
	switch {
	case compresses && !args.has("-c --stdout -t --test -l --list"):
		for _, name := range args.operands {
			content, made := c.access(name, write), name.with(name.text+".gz")
			if in.name == "gunzip" || args.has("-d --decompress") {
				made.text = withoutGzipSuffix(name.text)
			}
			c.access(made, write)
			c.store(made, unknownText(content.taint|decoded), false)
		}
	case compresses:
		t |= c.useOperands(in.name, "read...", args.operands)
	default:
		t |= c.useOperands(in.name, findProgram("", in.name).operands, args.operands)
	}
	scrambles := (in.name == "rev" || in.name == "tr") && !in.stdin.hasHole()
	unpacks := hasWord("gunzip zcat bzcat xzcat", in.name) ||
		in.name != "tr" && args.has("-d -D --decode --decompress -r")
	if scrambles || unpacks {
		t |= decoded
	}
	return in.output(t)
}

func withoutGzipSuffix(name string) string {
	for suffix := range strings.FieldsSeq(".gz -gz .z -z _z") {
		if len(name) > len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix) {
			return name[:len(name)-len(suffix)]
		}
	}
	return name
}

// pathTool judges the programs that only work on the text of a path.
func (c *checker) pathTool(in invocation) value {
	if in.name == "realpath" {
		c.byTable(in.name, findProgram("", in.name), in)
	}
	if len(in.args) == 0 || len(in.args) > 2 || in.args[0].hasHole() || strings.HasPrefix(in.args[0].text, "-") ||
		in.args[0].text == "" {
		return in.output(0)
	}
	name := in.args[0]
	trimmed := strings.TrimRight(name.text, "/")
	switch {
	case in.name == "basename" && len(in.args) == 2 && in.args[1].exact():
		name.text = strings.TrimSuffix(path.Base(name.text), in.args[1].text)
	case len(in.args) == 2 || trimmed == "":
		return in.output(0)
	case in.name == "basename":
		name.text = path.Base(name.text)
	case in.name == "realpath":
		var names []value
		for _, resolved := range c.resolveAll(name) {
			names = append(names, name.with(resolved))
		}
		name = oneOf(names)
	default:
		name.text = path.Dir(trimmed)
	}
	return name.with(name.text + "\n")
}

// reporter judges the programs whose output is often a number or a file's name.
func (c *checker) reporter(in invocation) value {
	out := c.byTable(in.name, findProgram("", in.name), in)
	allNumbers := !slices.ContainsFunc(in.args, func(v value) bool {
		return !v.numeric() && !hasWord("+ - * / %", v.text)
	})
	switch {
	case in.name == "wc" && len(in.args) == 1 && hasWord("-l -c -w -m", in.args[0].text),
		in.name == "expr" && allNumbers:
		return known(digits + "\n")
	case in.name == "seq" && allNumbers:
		return value{text: digits + "\n", names: true}
	case in.name == "date" && len(in.args) == 1 && strings.HasPrefix(in.args[0].text, "+"):
		numeric := strings.NewReplacer("%s", digits, "%N", digits, "%Y", digits, "%m", digits, "%d", digits, "%H",
			digits, "%M", digits, "%S", digits, "%F", digits+"-"+digits)
		if format := numeric.Replace(in.args[0].text[1:]); !strings.Contains(format, "%") {
			return in.args[0].with(format + "\n")
		}
	case in.name == "which" && len(in.args) == 1 && in.args[0].exact() && !strings.Contains(in.args[0].text, "/"):
		return known("/usr/bin/" + in.args[0].text + "\n")
	case in.name == "ls" && len(in.args) == 0:
		return listing([]value{{text: "*", glob: true}})
	case in.name == "ls" && len(in.args) == 1 && in.args[0].glob && path.Ext(in.args[0].text) != "":
		return listing(in.args)
	}
	return out
}

func (c *checker) mktemp(in invocation) value {
	args, _ := c.arguments(in)
	dirs := args.values("-p --tmpdir")
	if len(dirs) == 0 && (len(args.operands) == 0 || args.has("-t")) {
		return known(temporaryPrefix + strconv.Itoa(c.steps) + "\n")
	}
	name := joined(slices.Concat(dirs, args.operands), "/")
	if len(args.operands) == 0 {
		name.text += "/"
	}
	name.text = strings.TrimRight(name.text, "X") + someName + "_"
	c.access(name, write)
	return name.with(name.text + "\n")
}
