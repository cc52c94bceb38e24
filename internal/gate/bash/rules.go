package bash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// Rules is the [bash] section of a policy.
type Rules struct {
	// Programs may run, with the flags that the gate knows for them. One that it
	// has no table for may have any flags, and paths inside the project.
	Programs []string `toml:"programs,multiline" json:"programs"`
	// Limited lists programs of which only the everyday commands that the gate
	// knows may run, such as docker ps.
	Limited []string `toml:"limited,multiline,omitempty" json:"limited,omitempty"`
	// Allow lists the first words of commands, such as "git push", that are
	// trusted as they stand. What is harmful in them is still denied, unless the
	// entry spells that out, as "prisma migrate reset" does.
	Allow []string `toml:"allow" json:"allow,omitempty"`
	// Deny lists commands that count as harmful, by their first operands and any flags.
	Deny []string `toml:"deny" json:"deny,omitempty"`
	// Read and Write list the folders outside the project that are open.
	Read  []string `toml:"read,multiline" json:"read,omitempty"`
	Write []string `toml:"write" json:"write,omitempty"`
	// Variables may be given any value. A star in a name stands for any text.
	Variables []string `toml:"variables" json:"variables,omitempty"`
	// ProjectCode lets the project's own scripts, builds and tests run, though
	// the gate has not seen their code.
	ProjectCode *bool `toml:"project_code" json:"project_code,omitempty"`
}

const (
	shellPrograms = ": true false test [ echo printf cd pushd popd pwd read mapfile readarray set shift unset exit " +
		"return break continue shopt wait " +
		"type which command eval trap sh bash dash env xargs timeout time nice stdbuf sleep"
	analysisPrograms = "cat head tail wc sort uniq cut paste join comm tr rev tac nl fold fmt expand unexpand column " +
		"pr split shuf tsort " +
		"grep rg sed awk jq python seq yes expr bc factor numfmt date cal basename dirname realpath readlink " +
		"ls find tree stat file du diff cmp od hexdump xxd strings base64 base32 iconv md5sum sha1sum sha256sum " +
		"sha512sum shasum b2sum cksum " +
		"gzip gunzip zcat bzcat xzcat mkdir mktemp touch tee cp mv uname arch nproc whoami id groups"
	workPrograms = "rm rmdir ln chmod truncate patch apply_patch fd fdfind tar unzip zip source . exec nohup jobs " +
		"kill ps pgrep lsof ss tty df free uptime hostname printenv " +
		"git gh pre-commit make cmake ctest ninja gcc g++ cc c++ clang clang++ clang-format shellcheck shfmt " +
		"go gofmt goimports golangci-lint staticcheck cargo rustc rustfmt " +
		"node npm npx bunx pnpm yarn bun tsc tsx ts-node eslint prettier biome jest vitest mocha playwright " +
		"pip uv poetry pytest tox nox coverage ruff black isort flake8 pylint mypy pyright " +
		"perl php ruby bundle rake rspec rubocop java javac mvn mvnw gradle gradlew dotnet"
)

// Strict returns the rules for offline computation and data analysis.
func Strict() Rules {
	return Rules{Programs: strings.Fields(shellPrograms + " " + analysisPrograms), ProjectCode: new(false)}
}

// Dev returns the rules for everyday work in a repository.
func Dev() Rules {
	return Rules{
		Programs: strings.Fields(shellPrograms + " " + analysisPrograms + " " + workPrograms),
		Limited:  limitedNames(),
		Read: []string{
			"/usr", "/bin", "/lib", "/opt", "/etc/os-release", "/proc/cpuinfo", "/proc/meminfo",
			"~/go/pkg/mod", "~/.cargo/registry", "~/.rustup", "~/.nvm", "~/.pyenv", "~/.local/lib", "~/.m2/repository",
			"~/.claude/skills", "~/.claude/commands", "~/.claude/agents", "~/.claude/plans", "~/.agents/skills",
		},
		Write:       []string{"/tmp"},
		ProjectCode: new(true),
	}
}

// Extend returns r with more added to each of its lists.
func (r Rules) Extend(more Rules) Rules {
	add := func(list, extra []string) []string {
		seen := map[string]bool{}
		return slices.DeleteFunc(slices.Concat(list, extra), func(entry string) bool {
			repeated := seen[entry]
			seen[entry] = true
			return repeated
		})
	}
	programs := make([]string, len(more.Programs))
	for i, name := range more.Programs {
		programs[i] = usualName(name)
	}
	r.Programs, r.Limited = add(r.Programs, programs), add(r.Limited, more.Limited)
	r.Allow, r.Deny = add(r.Allow, more.Allow), add(r.Deny, more.Deny)
	r.Read, r.Write, r.Variables = add(r.Read, more.Read), add(r.Write, more.Write), add(r.Variables, more.Variables)
	if more.ProjectCode != nil {
		r.ProjectCode = more.ProjectCode
	}
	return r
}

// Validate reports an entry that could never match.
func (r Rules) Validate() error {
	for _, name := range r.Programs {
		if name == "" || strings.ContainsAny(name, blanks+"/*") {
			return hint.Wrap(fmt.Errorf("bash.programs holds %q, which is not the bare name of a program", name),
				`a command with arguments goes under allow, as in allow = ["git push"]`)
		}
	}
	for _, name := range r.Limited {
		if !slices.Contains(limitedNames(), name) {
			return hint.Wrap(fmt.Errorf("bash.limited holds %q, of which the gate knows no everyday commands", name),
				"list it under programs, or list its commands under allow")
		}
	}
	for _, entry := range slices.Concat(r.Allow, r.Deny) {
		if words := strings.Fields(entry); len(words) == 0 || strings.Contains(words[0], "/") ||
			strings.Contains(entry, "*") {
			return hint.Wrap(fmt.Errorf("%q is not the start of a command", entry),
				`write a program's bare name and its first arguments, as in "git push"; there are no wildcards`)
		}
	}
	for _, dir := range slices.Concat(r.Read, r.Write) {
		if !strings.HasPrefix(dir+"/", "~/") && !strings.HasPrefix(dir, "/") || strings.Contains(dir, "*") {
			return hint.Wrap(fmt.Errorf("%q is not an absolute folder", dir),
				"start it with / or ~/, and leave out wildcards; all below it is included")
		}
	}
	return nil
}

// RunsProject reports whether the project's own code may run.
func (r *Rules) RunsProject() bool { return r.ProjectCode != nil && *r.ProjectCode }

func (r *Rules) allows(name string) bool {
	return slices.Contains(r.Programs, name)
}
