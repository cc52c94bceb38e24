package bash

// A handler judges a program that a row of flags cannot describe, and returns
// what it prints.
type handler func(*checker, invocation) value

func handlerFor(name string) handler {
	switch name {
	case "cd", "pushd":
		return (*checker).cd
	case "popd":
		return (*checker).popd
	case "pwd":
		return (*checker).pwd
	case "echo":
		return (*checker).echo
	case "printf":
		return (*checker).printf
	case "read", "mapfile", "readarray":
		return (*checker).readBuiltin
	case "test", "[":
		return (*checker).testBuiltin
	case "set":
		return (*checker).setBuiltin
	case "shift":
		return (*checker).shift
	case "unset":
		return (*checker).unset
	case "exit", "return", "break", "continue":
		return (*checker).jump
	case "shopt":
		return (*checker).shopt
	case "export", "declare", "typeset", "local", "readonly", "let", "alias", "hash":
		return (*checker).disguisedBuiltin
	case "kill", "pkill", "killall":
		return (*checker).kill
	case "ps":
		return (*checker).ps
	case "jobs":
		return (*checker).jobs
	case "wait":
		return (*checker).wait

	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh":
		return (*checker).shell
	case "eval":
		return (*checker).eval
	case "source", ".":
		return (*checker).sourceBuiltin
	case "trap":
		return (*checker).trap
	case "python":
		return (*checker).runPython
	case "node", "perl", "ruby", "php", "lua", "deno", "osascript":
		return (*checker).interpreter
	case "sed":
		return (*checker).sed
	case "awk":
		return (*checker).awk
	case "jq":
		return (*checker).jq

	case "command", "builtin", "exec", "timeout", "nice", "nohup", "stdbuf", "time", "setsid", "ionice", "busybox",
		"sudo", "doas", "npx", "bunx":
		return (*checker).wrapper
	case "env":
		return (*checker).env
	case "printenv":
		return (*checker).printenv
	case "xargs":
		return (*checker).xargs
	case "watch", "parallel":
		return (*checker).commandLine
	case "find":
		return (*checker).find

	case "cat", "head", "tail", "sort", "uniq", "tac":
		return (*checker).filter
	case "grep", "rg":
		return (*checker).grep
	case "base64", "base32", "xxd", "rev", "tr", "gzip", "gunzip", "zcat", "bzcat", "xzcat", "openssl":
		return (*checker).recode
	case "basename", "dirname", "realpath":
		return (*checker).pathTool
	case "wc", "seq", "expr", "date", "ls", "which":
		return (*checker).reporter
	case "mktemp":
		return (*checker).mktemp

	case "tee":
		return (*checker).tee
	case "rm":
		return (*checker).rm
	case "cp", "mv", "install":
		return (*checker).copy
	case "ln":
		return (*checker).link
	case "mkdir":
		return (*checker).mkdir
	case "chmod", "chown", "chgrp":
		return (*checker).chmod
	case "dd":
		return (*checker).dd
	case "tar":
		return (*checker).tar
	case "split":
		return (*checker).split
	case "patch", "apply_patch":
		return (*checker).patch

	case "git":
		return (*checker).git
	case "gh":
		return (*checker).gh
	case "make":
		return (*checker).make
	case "cmake":
		return (*checker).cmake
	case "mvn", "mvnw", "gradle", "gradlew":
		return (*checker).jvmBuild
	case "go":
		return (*checker).goCommand
	case "cargo":
		return (*checker).cargo
	case "gofmt", "goimports":
		return (*checker).gofmt

	case "curl", "wget":
		return (*checker).download
	case "nc", "ncat", "netcat", "socat", "telnet", "ftp", "ssh", "dig", "nslookup", "host", "ping", "mail",
		"sendmail", "http":
		return (*checker).connect
	case "scp", "rsync", "sftp":
		return (*checker).remoteCopy
	case "docker", "podman":
		return (*checker).container
	}
	return nil
}

func subcommandHandler(program, sub string) handler {
	switch program + " " + sub {
	case "uv run", "poetry run", "pipenv run", "pdm run", "bundle exec", "npm exec", "pnpm exec", "yarn exec":
		return (*checker).wrapper
	case "pip install", "uv pip install":
		return (*checker).pipInstall
	case "npm run", "npm run-script", "yarn run":
		return (*checker).packageScript
	case "coverage run":
		return (*checker).profiler
	case "go run":
		return (*checker).goRun
	}
	return nil
}

// findProgram returns the row of a program, or of a subcommand of one.
func findProgram(of, name string) *program {
	for _, table := range [][]program{textPrograms, filePrograms, wrapperPrograms, buildPrograms, gitPrograms} {
		for i := range table {
			if row := &table[i]; (of == row.of || hasWord(row.of, of)) && hasWord(row.names, name) {
				return row
			}
		}
	}
	return nil
}

// arguments takes an invocation apart by its own row, and judges its flags.
func (c *checker) arguments(in invocation) (arguments, taint) {
	args := c.parse(in.name, findProgram("", in.name), in.args)
	return args, c.useOptions(in.name, args)
}
