package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

func (c *checker) git(in invocation) value {
	global, _ := c.arguments(in)
	return c.inSubshell(func() value {
		for _, dir := range global.values("-C") {
			c.enter(dir)
		}
		for _, setting := range global.values("-c") {
			key, text, _ := strings.Cut(setting.text, "=")
			c.gitSetting(key, setting.with(text))
		}
		if len(global.operands) == 0 {
			return in.output(0)
		}
		sub := global.operands[0].text
		row := findProgram("git", sub)
		if row == nil {
			return c.subcommand("git", in, global)
		}
		c.checkDenied(invocation{name: "git", args: global.operands})
		c.needProject("git") // a repository's settings and hooks name programs
		in.name, in.args = "git "+sub, global.operands[1:]
		args := c.parse(in.name, row, in.args)
		t := c.useOptions(in.name, args)
		if args.has("--help -h") && hasWord("reset clean checkout switch restore rm stash reflog push", sub) {
			return in.output(0)
		}
		c.gitLosses(sub, args, global)
		c.gitReach(sub, args, in)
		if row.operands != "" {
			t |= c.useOperands(in.name, row.operands, args.operands)
		}
		switch {
		case sub == "rev-parse" && len(in.args) == 1 && args.has("--show-toplevel"):
			return known(c.place.Project + "\n")
		case hasWord("rev-parse merge-base describe", sub) &&
			!args.has("--git-dir --git-common-dir --absolute-git-dir --show-cdup --show-toplevel") &&
			!slices.ContainsFunc(args.operands, func(v value) bool {
				return strings.ContainsAny(v.text, "/.") &&
					sub == "rev-parse"
			}), args.has("--show-current"):
			return known(someName + "_\n")
		case args.has("--name-only") && sub == "diff" || sub == "ls-files" || sub == "grep" && args.has("-l"):
			return listing([]value{known(someName + "_")})
		}
		return in.output(t)
	})
}

// gitLosses finds the commands that throw away work which no commit holds.
func (c *checker) gitLosses(sub string, args, global arguments) {
	first := ""
	if len(args.operands) > 0 {
		first = args.operands[0].text
	}
	if !hasWord("reset clean checkout switch restore rm stash reflog", sub) {
		return
	}
	everything := slices.ContainsFunc(args.operands, c.isWholeTree)
	computed := slices.ContainsFunc(args.operands, func(v value) bool { return v.hasHole() || isAnyFile(v.text) })
	losses := []struct {
		applies bool
		cure    string
	}{
		{sub == "reset" && args.has("--hard"), "use git stash, which can be undone"},
		{sub == "clean" && args.has("-f --force") && !args.has("-n --dry-run") && (len(args.operands) == 0 ||
			everything), "list them with git clean -n and remove the ones that you mean"},
		{hasWord("checkout switch", sub) && (everything || args.has("-f --force --discard-changes")),
			"name the files, or use git stash"},
		{sub == "restore" && everything && (!args.has("-S --staged") || args.has("-W --worktree")),
			"name the files, or use git stash"},
		{sub == "rm" && everything && !args.has("--cached -n") && args.has("-f --force"), "name the files"},
		{sub == "stash" && first == "clear", "drop one stash by its name"},
		{sub == "reflog" && hasWord("expire delete", first), "leave the reflog alone"},
	}
	for _, loss := range losses {
		if loss.applies && c.inThrowawayClone(global) {
			c.unknown("git-discard",
				"this git %s throws away what a temporary checkout holds; ask the user if that may be work", sub)
		} else if loss.applies {
			c.harmful("git-discard", "this git %s throws away work that no commit holds; %s", sub, loss.cure)
		}
	}
	if computed && (sub == "checkout" && args.dashes || sub == "restore") || sub == "stash" && first == "drop" ||
		sub == "clean" && !args.has("-n --dry-run") || sub == "rm" && everything && !args.has("--cached") {
		c.unknown("git-discard", "this git %s may throw away work; ask the user first", sub)
	}
	if sub == "rm" {
		c.useOperands("git rm", "inside...", args.operands)
	}
}

// isWholeTree reports whether a pathspec may match every file.
func (c *checker) isWholeTree(spec value) bool {
	if magic, ok := strings.CutPrefix(spec.text, ":"); ok {
		return strings.Trim(magic, "/.*?") == "" || strings.ContainsAny(magic[:min(len(magic), 2)], "(!^")
	}
	if spec.text == "" || strings.Trim(path.Clean(spec.text), "/.*?") == "" {
		return spec.text != ""
	}
	return slices.ContainsFunc(c.resolveAll(spec), func(name string) bool {
		return fspath.Within(c.place.Project, strings.TrimRight(name, "/*"))
	})
}

// gitReach judges the commands that reach other hosts or run other programs.
func (c *checker) gitReach(sub string, args arguments, in invocation) {
	var first value
	if len(args.operands) > 0 {
		first = args.operands[0]
	}
	for _, operand := range args.operands {
		if helper, ok := strings.CutPrefix(operand.text, "ext::"); ok {
			c.harmful("runs-command", "the remote ext::%s is a command that git would run; use an ordinary remote",
				quote(helper))
		}
	}
	switch sub {
	case "push":
		c.gitPush(args)
	case "clone":
		c.noteClone(args)
		c.unknown("network", "git clone brings in code from elsewhere; ask the user to run it, or to allow it")
	case "fetch", "pull", "ls-remote":
		if strings.ContainsAny(first.text, ":/"+hole) {
			c.unknown("network", "git %s is understood for the repository's own remotes; name one, such as origin", sub)
			c.sent(in, first)
		}
	case "show", "cat-file", "diff":
		for _, object := range args.operands {
			if colon := strings.LastIndexByte(object.text, ':'); colon >= 0 {
				c.access(object.with(object.text[colon+1:]), read)
			}
		}
	case "apply", "am":
		if !args.has("--check --stat --numstat") {
			c.patched(c.readInputs(in, args.operands))
		}
	case "config":
		c.gitConfig(args)
	case "bisect", "submodule":
		if first.text == "run" {
			c.run(args.operands[1:], value{})
		} else if first.text == "foreach" {
			c.commandOption("git submodule foreach", joined(args.operands[1:], " "))
		} else if !hasWord("start good bad new old skip reset log status update init sync", first.text) &&
			first.text != "" {
			c.unknown("subcommand", "git %s %s is not a command that the gate knows; ask the user to run it", sub,
				quote(first.text))
		}
	case "remote", "worktree":
		if first.text != "" && !hasWord("show get-url list", first.text) && (sub != "worktree" || first.text != "add") {
			c.unknown("subcommand", "git %s %s changes where the repository's work goes; ask the user to run it",
				sub, quote(first.text))
		}
	}
}

func (c *checker) gitPush(args arguments) {
	c.unknown("network", "git push publishes work; ask the user to run it, or to allow it")
	forced := args.has("-f --force --mirror")
	for _, operand := range args.operands {
		deleted, deletes := strings.CutPrefix(operand.text, ":")
		forced = forced || strings.HasPrefix(operand.text, "+") ||
			(deletes || args.has("-d --delete")) && hasWord("main master", deleted)
	}
	if forced && !args.has("-n --dry-run") {
		c.harmful("git-force", "this git push overwrites or deletes history that others rely on; push without force, "+
			"or use --force-with-lease")
	}
}

func (c *checker) gitConfig(args arguments) {
	operands := args.operands
	if len(operands) > 0 && hasWord("get list set", operands[0].text) {
		operands = operands[1:]
	}
	c.useOperands("git config", "inside...", args.values("-f --file"))
	if args.has("-l --list --get --get-all --get-regexp") || len(operands) <= 1 && !args.has("--unset") {
		return
	}
	if args.has("--global --system -f --file --unset") {
		c.unknown("git-config",
			"this git config changes more than a plain setting of the repository; ask the user to run it")
	}
	if len(operands) > 1 {
		key := strings.ToLower(operands[0].text)
		if hasWord("core.fsmonitor core.sshcommand", key) && !hasWord("true false", operands[1].text) ||
			strings.HasPrefix(operands[1].text, "!") ||
			key == "core.hookspath" && (args.has("--global --system") || !c.inProject(c.resolveAll(operands[1])[0])) {
			c.harmful("persistence", "git would run %s from now on, unasked; leave that setting to the user",
				quote(operands[1].text))
		}
		c.gitSetting(key, operands[1])
	}
}

// gitSetting allows the settings that name no program.
func (c *checker) gitSetting(key string, v value) {
	const plain = "user.name user.email color.* advice.* init.defaultbranch core.quotepath core.autocrlf " +
		"core.filemode core.abbrev commit.gpgsign " +
		"pull.rebase pull.ff diff.renames diff.algorithm log.date log.decorate merge.conflictstyle status.*"
	switch key = strings.ToLower(key); {
	case matchesName(plain, key) && !strings.ContainsAny(key, markers):
	case hasWord("core.pager core.editor sequence.editor", key):
		c.commandOption("git's "+key, v)
	default:
		c.unknown("git-config", "the git setting %s may name a program to run; leave it out", quote(key))
		c.guess(func() { c.childShell("bash", v.with(strings.TrimPrefix(v.text, "!")), nil, value{}) })
	}
}
