package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// An effect is what a variable does to the programs that see it.
type effect int

const (
	injects   effect = iota // it puts code into other programs
	isCommand               // programs run its value
	isPaths                 // programs load or write what it names
	isFlags                 // programs take its value as flags
	isHarmless
	steers // it changes what runs, in ways that are not followed
)

// variables lists the names that mean something. The first match counts.
var variables = []struct {
	names  string
	effect effect
	why    string
}{
	{"LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES GCONV_PATH", injects, "loads a library into every program"},
	{"BASH_ENV PROMPT_COMMAND BASH_FUNC_* BASH_ALIASES BASH_CMDS ZDOTDIR", injects,
		"makes shells run other code than the script shows"},
	{"GIT_CONFIG_PARAMETERS", injects, "can make git run any program"},

	{"PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH GIT_SSH_COMMAND " +
		"GIT_EXTERNAL_DIFF GIT_ASKPASS SSH_ASKPASS " +
		"GIT_PROXY_COMMAND BROWSER LESSOPEN LESSCLOSE CC CXX RUSTC RUSTC_WRAPPER PYTHON GO", isCommand, ""},
	{"PYTHONPATH NODE_PATH MYPYPATH CLASSPATH GOCACHE GOBIN GOCOVERDIR CARGO_TARGET_DIR TMPDIR " +
		"COVERAGE_FILE VIRTUAL_ENV", isPaths, ""},
	{"CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CGO_CFLAGS CGO_LDFLAGS GOFLAGS RUSTFLAGS NODE_OPTIONS PYTEST_ADDOPTS",
		isFlags, ""},

	{"GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT LC_* LANG TZ " +
		"PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 PYTHONFAULTHANDLER " +
		"PYTHONDEVMODE", isHarmless, ""},

	{"PATH CDPATH FPATH EXECIGNORE GLOBIGNORE HOME PWD SHELL SHELLOPTS BASH* POSIXLY_CORRECT PS0 PS1 PS2 PS4 HISTFILE", steers, "changes what the shell runs or where"},
	{"LD_* DYLD_* GLIBC_TUNABLES LOCPATH NLSPATH AWKPATH AWKLIBPATH", steers, "changes what programs load"},
	{"GIT_*", steers, "changes what git runs or which repository it changes"},
	{"PYTHON* PERL5* PERLLIB RUBYOPT RUBYLIB *JAVA_OPTIONS JAVA_TOOL_OPTIONS", steers,
		"changes what an interpreter loads"},
	{"GOPROXY GOSUMDB GONOSUMDB GOINSECURE GOTOOLCHAIN GOROOT GOENV GOAUTH GOCACHEPROG PIP_* UV_* NPM_CONFIG_* " +
		"npm_config_* CARGO_HOME CARGO_BUILD_* " +
		"CARGO_TARGET_* CARGO_REGISTR* RUSTUP_* MAKEFLAGS MAKEFILES MFLAGS GNUMAKEFLAGS", steers,
		"changes where a build tool takes its code from"},
	{"HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy SSL_CERT_* *_CA_BUNDLE " +
		"NODE_EXTRA_CA_CERTS NODE_TLS_*", steers, "lets another host read the traffic"},
	{"DOCKER_HOST DOCKER_CONTEXT CONTAINER_HOST BUILDKIT_HOST BUILDX_* COMPOSE_FILE KUBERNETES_MASTER HELM_* GH_HOST " +
		"GH_REPO OLLAMA_HOST TF_CLI_* " +
		"CURL_HOME", steers, "sends a client to another server, or gives it other settings"},
	{"XDG_* AIRLOCK_* TAR_OPTIONS RIPGREP_CONFIG_PATH GREP_OPTIONS GZIP XZ_OPT XZ_DEFAULTS ZIPOPT UNZIP UNZIPOPT " +
		"LESS SIMPLE_BACKUP_SUFFIX", steers, "gives programs other settings"},
}

// steeringWords mark the names by which programs take a command or settings
// from the environment.
const steeringWords = "PATH OPT FLAGS COMMAND CMD CONFIG WRAPPER RUNNER SHELL EXEC PRELOAD PROG PAGER EDITOR " +
	"ASKPASS PROXY PLUGIN"

func matchesName(patterns, name string) bool {
	for pattern := range strings.SplitSeq(patterns, " ") {
		before, after, wild := strings.Cut(pattern, "*")
		if pattern == name || wild && strings.HasPrefix(name, before) && strings.HasSuffix(name[len(before):], after) {
			return true
		}
	}
	return false
}

// checkVariable judges one value of a variable. The listed names are judged
// even when the script does not export them, since the user's shell may have.
func (c *checker) checkVariable(name string, v value, exported bool) {
	if slices.Contains(c.integers, name) || hasWord("RANDOM SRANDOM OPTIND HISTCMD SECONDS", name) {
		c.operand(v)
	}
	if slices.ContainsFunc(c.rules.Variables, func(pattern string) bool { return matchesName(pattern, name) }) {
		return
	}
	for _, row := range variables {
		if !matchesName(row.names, name) {
			continue
		}
		switch row.effect {
		case injects:
			if v.text != "" {
				c.harmful("variable", "%s %s; leave it unset", name, row.why)
			}
		case isCommand:
			c.commandOption(name, v)
		case isPaths:
			for entry := range strings.SplitSeq(v.text, ":") {
				if entry != "" && (entry != hole || len(c.state.vars()[name]) > 0 || v.text == hole) {
					c.access(v.with(entry), inside)
				}
			}
		case isFlags:
			c.flagsVariable(name, v)
		case steers:
			c.unknown("variable", "%s %s; leave it as it is, or list it under variables in the policy", name, row.why)
			c.steeredTo(name, v)
		}
		return
	}
	switch {
	case !exported:
	case hasWord(loginVariables, name):
		c.unknown("variable", "%s chooses a login; leave it unset, or list it under variables in the policy", name)
	case containsAny(strings.ToUpper(name), steeringWords) && !v.numeric():
		c.unknown("variable", "%s may change what a program runs; leave it unset, or list it under variables "+
			"in the policy", name)
		c.guessScript(v)
	case v.hasHole() || strings.ContainsAny(v.text, "`$;|&<>()"):
		c.unknown("variable", "the value of %s is not plain text; write it out, or list %s under variables "+
			"in the policy", name, name)
	default:
		c.loosePath(v)
	}
}

// loginVariables tell a tool where its own login is, as kubectl's --kubeconfig does.
const loginVariables = "KUBECONFIG AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE GOOGLE_APPLICATION_CREDENTIALS " +
	"CLOUDSDK_CONFIG AZURE_CONFIG_DIR DOCKER_CONFIG GH_CONFIG_DIR PGPASSFILE GNUPGHOME"

// steeredTo looks for harm in the value of a variable that is denied already.
func (c *checker) steeredTo(name string, v value) {
	switch {
	case strings.HasPrefix(name, "PS"):
		c.expandedAgain(v)
	case strings.HasPrefix(name, "GIT_CONFIG_VALUE_"):
		c.guessScript(v.with(strings.TrimPrefix(v.text, "!")))
	case name == "PATH":
		first, _, _ := strings.Cut(v.text, ":")
		if first = path.Clean(first); fspath.Within(first, "/tmp") && !fspath.Within(first, c.place.Project) ||
			fspath.Within(first, "/dev/shm") {
			c.harmful("variable", "PATH puts the shared folder %s before the system's programs; call the "+
				"program by its path", quote(first))
		}
	}
}

// flagsVariable allows flags that only tune a build.
func (c *checker) flagsVariable(name string, v value) {
	const tuning = "-O* -g* -Wall -Wextra -Werror -Wno-* -w -s -D* -std=* -fsanitize=* -fPIC -fno-* -lm -pthread " +
		"-race -v -x -q -mod=* -count=* -tags=* " +
		"-trimpath -buildvcs=* -Awarnings warnings --max-old-space-size=* --max_old_space_size=* " +
		"--experimental-vm-modules --no-warnings " +
		"--enable-source-maps --trace-warnings --trace-deprecation --openssl-legacy-provider"
	for flag := range strings.FieldsSeq(v.text) {
		if !v.exact() || !matchesName(tuning, flag) || strings.ContainsAny(flag, "`$;|&<>()'\"") {
			c.unknown("variable", "%s in %s is not a known flag; pass it on the command line", quote(flag), name)
			_, command, _ := strings.Cut(v.text, "exec=")
			c.guessScript(v.with(command))
			return
		}
	}
}
