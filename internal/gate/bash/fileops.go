package bash

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// filePrograms make, change and remove files.
var filePrograms = []program{
	{names: "rm", flags: "-fiIrRdv --force --recursive --dir --verbose --one-file-system --preserve-root " +
		"--no-preserve-root!"},
	{names: "rmdir", flags: "-pv --parents --verbose --ignore-fail-on-non-empty", operands: "remove...",
		prints: printsNothing},
	{names: "unlink", operands: "remove"},
	{names: "shred", flags: "-fuvxz -n= -s= --remove=? --force --zero --iterations=", operands: "wipe..."},
	{names: "mkdir", flags: "-pv -m= --parents --verbose --mode="},
	{names: "touch", flags: "-acmh -d= -t= -r=look --no-create --date= --reference=look", operands: "amend...",
		prints: printsNothing},
	{names: "truncate", flags: "-c -s= -r=look --size= --no-create", operands: "write...", prints: printsNothing},
	{names: "tee", flags: "-aip --append --ignore-interrupts"},
	{names: "cp",
		flags: "-adfiHLnPpRruvxT -l! -s! -t= --archive --force --recursive --verbose --update=? --no-clobber " +
			"--dereference --no-dereference " +
			"--preserve=? --parents --reflink=? --no-target-directory --target-directory="},
	{names: "mv", flags: "-finuvT -t= --force --no-clobber --update=? --verbose --no-target-directory " +
		"--target-directory="},
	{names: "install", flags: "-Ddpv -m= -o= -g= -t= --mode= --target-directory="},
	{names: "ln", flags: "-sfnvT --symbolic --force --no-dereference --verbose"},
	{names: "chmod chown chgrp", flags: "-Rcfvhrwx --recursive --verbose --changes --quiet"},
	{names: "mktemp", flags: "-dqut -p= --directory --quiet --dry-run --suffix= --tmpdir=?"},
	{names: "split", flags: "-de -l= -b= -n= -a= -C= --lines= --bytes= --number= --numeric-suffixes=? " +
		"--filter=command"},
	{names: "patch",
		flags: "-NRsfltuE -p= -i=read -F= -o=write -r=write -d=inside --strip= --input=read --forward --reverse " +
			"--silent --dry-run --batch " +
			"--fuzz= --no-backup-if-mismatch --ignore-whitespace --verbose"},
	{names: "tar",
		flags: "-cxtrvzjJaOkpm -f= -C= -T=no -I=command -F=command -P! --create --extract --list --verbose --gzip " +
			"--bzip2 --xz --zstd --to-stdout " +
			"--file= --directory= --exclude= --exclude-vcs --strip-components= --wildcards --no-same-owner " +
			"--use-compress-program=command --to-command=command " +
			"--checkpoint=? --checkpoint-action= --info-script=command --rsh-command=command --remove-files!"},
	{names: "unzip", flags: "-lopqtvnj -d=write -x=", operands: "read text..."},
	{names: "zip", flags: "-#rqjvu -x= -T! -m! --unzip-command=command", operands: "amend read..."},
}

func (c *checker) rm(in invocation) value {
	args, _ := c.arguments(in)
	how := remove
	if args.has("-r -R --recursive") {
		how = wipe
	}
	for _, name := range args.operands {
		c.access(name, how)
	}
	return value{}
}

func (c *checker) mkdir(in invocation) value {
	args, _ := c.arguments(in)
	for _, name := range args.operands {
		c.access(name, inside)
	}
	return value{}
}

func (c *checker) tee(in invocation) value {
	args, _ := c.arguments(in)
	for _, name := range args.operands {
		c.access(name, write)
		c.store(name, in.stdin, args.has("-a --append"))
	}
	return in.stdin
}

// split writes to names that start with its second operand.
func (c *checker) split(in invocation) value {
	args, _ := c.arguments(in)
	content, prefix := c.readInputs(in, args.operands[:min(1, len(args.operands))]), known("x")
	if len(args.operands) > 1 {
		prefix = args.operands[1]
	}
	pieces := prefix.with(prefix.text + "*")
	pieces.glob = true
	c.access(pieces, write)
	c.store(pieces, maybe(content), false)
	return value{}
}

// destinations returns where a source may end up: at to, or in it if it is a folder.
func destinations(source, to value) []value {
	inFolder := value{
		text: strings.TrimSuffix(to.text, "/") + "/" + path.Base(source.text), glob: to.glob || source.glob,
	}
	if source.hasHole() || path.Base(source.text) == ".." {
		inFolder.text = strings.TrimSuffix(to.text, "/") + "/" + someName
	}
	if strings.HasSuffix(to.text, "/") || hasWord(". ..", to.text) {
		return []value{inFolder}
	}
	return []value{to, inFolder}
}

func (c *checker) copy(in invocation) value {
	args, _ := c.arguments(in)
	sources, targets := args.operands, args.values("-t --target-directory")
	if len(targets) == 0 && len(sources) > 0 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	for _, mode := range args.values("-m --mode") {
		c.checkMode(mode)
	}
	for _, to := range targets {
		for _, source := range sources {
			content := c.access(source, read)
			if in.name == "mv" {
				c.moved(source, to)
			}
			places := destinations(source, to)
			if args.has("--parents") {
				places = []value{joined([]value{to, source}, "/")}
			}
			for _, place := range places {
				c.access(place, write)
				c.carry(source, place, content)
			}
		}
	}
	return value{}
}

func (c *checker) moved(source, to value) {
	// Moving everything into a folder of the project destroys nothing.
	if to.text == "/dev/null" {
		c.access(source, wipe)
	} else if !source.glob || strings.HasPrefix(source.text, "/") || strings.Contains(source.text, "..") ||
		strings.HasPrefix(source.text, ".") {
		c.access(source, remove)
	} else {
		c.access(source, write)
	}
}

// carry remembers what a copy holds. A copy of one of the project's files is
// as much the project's as the file was.
func (c *checker) carry(source, to, content value) {
	ownFile := c.rules.RunsProject() && content == unknownText(local)
	for _, name := range c.resolveAll(source) {
		ownFile = ownFile && c.inProject(name)
	}
	if !ownFile {
		c.store(to, content, false)
	}
	c.spend(len(c.files) / 8)
	for _, f := range c.files {
		if f.link != "" {
			c.unknown("path", "a link that is moved or copied points somewhere new; make links last")
		}
	}
}

func (c *checker) link(in invocation) value {
	args, _ := c.arguments(in)
	if len(args.operands) != 2 {
		c.unknown("operand", "ln is understood with one target and one name; give both")
		c.useOperands(in.name, "inside...", args.operands)
		return value{}
	}
	to := args.operands[0]
	names := destinations(to, args.operands[1])
	for _, name := range names {
		c.access(name, write)
	}
	if args.has("-s --symbolic") && !strings.HasPrefix(to.text, "/") {
		to.text = path.Dir(names[0].text) + "/" + to.text
	}
	// What is written through a link lands where it points, in this command or a later one.
	c.access(to, inside)
	for _, at := range c.resolveAll(names[0]) {
		c.fileAt(at).link = c.resolveAll(to)[0]
	}
	return value{}
}

func (c *checker) chmod(in invocation) value {
	args, _ := c.arguments(in)
	files := args.operands
	if len(files) > 0 && !args.has("-r -w -x") {
		if in.name == "chmod" {
			c.checkMode(files[0])
		}
		files = files[1:]
	}
	for _, name := range files {
		if c.isOwnKey(name) && len(args.operands) > len(files) && hasWord("600 0600 400 700 0700",
			args.operands[0].text) {
			c.access(name, look)
			continue
		}
		c.access(name, write)
		if resolved := c.resolveAll(name)[0]; args.has("-R --recursive") && !c.inProject(resolved) &&
			fspath.Within(c.place.Home, resolved) {
			c.harmful("system-change", "%s -R changes every file in %s; change only files inside the project",
				in.name, quote(name.text))
		}
	}
	return value{}
}

// isOwnKey reports whether a path is in the user's home, where closing it to others is routine.
func (c *checker) isOwnKey(name value) bool {
	return strings.HasPrefix(name.text, c.place.Home+"/.")
}

func (c *checker) checkMode(mode value) {
	octal := strings.TrimLeft(mode.text, "0")
	switch {
	case mode.numeric() && len(octal) == 4 && octal[0] >= '4',
		strings.Contains(mode.text, "s") && strings.ContainsAny(mode.text, "+=") && !strings.HasPrefix(mode.text, "g+"):
		c.harmful("privilege", "mode %s makes a program run with its owner's rights; leave that bit off",
			quote(mode.text))
	case !mode.exact(), mode.numeric() && strings.ContainsAny(mode.text[len(mode.text)-1:], "2367"),
		containsAny(mode.text, "o+w a+w a+rw o+rw =rw"):
		c.unknown("flag", "mode %s may let every user change the file; use +x, 644 or 755", quote(mode.text))
	}
}

func (c *checker) dd(in invocation) value {
	content, out := in.stdin, value{}
	for _, arg := range in.args {
		switch key, name, _ := strings.Cut(arg.text, "="); key {
		case "if":
			content = c.access(arg.with(name), read)
		case "of":
			out = arg.with(name)
		}
	}
	if out.text == "" {
		return maybe(content)
	}
	c.access(out, write)
	c.store(out, maybe(content), false)
	return value{}
}
