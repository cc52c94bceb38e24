package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
)

// A program says what a command does, and gives what it prints.
type program func(m *machine, c invocation) *value

var programs table[program]

func programOf(name string) program { return programs.get(name, programRows) }

func programRows() []row[program] {
	return []row[program]{
		// The shell's own.
		{"echo", func(m *machine, c invocation) *value { return m.join(" ", c.operands()...) }},
		{"printf", printf},
		{"eval", func(m *machine, c invocation) *value { return m.execute(c.at, recon.Shell, m.join(" ", c.args...)) }},
		{"trap", func(m *machine, c invocation) *value { return m.execute(c.at, recon.Shell, c.operand(0)) }},
		{"source .", sourceFile},
		{"cd pushd", func(m *machine, c invocation) *value {
			m.workdir = m.resolve(c.operand(0).text())
			return &value{}
		}},
		{"pwd", func(m *machine, _ invocation) *value { return text(m.resolve(".")).orUnknown(m.workdir != "") }},
		{"read mapfile", readInto},
		{"sudo doas nohup setsid time timeout nice stdbuf exec command builtin busybox caffeinate", wrapper},
		{"uv npx bunx pnpm poetry", runner},
		{"xargs", func(m *machine, c invocation) *value {
			c.args = append(slices.Clip(c.args), m.stdin)
			return wrapper(m, c)
		}},

		// Sources.
		{"env printenv set", printEnvironment},
		{"whoami hostname id ifconfig", func(m *machine, c invocation) *value {
			return m.marked(c.at, identity,
				"the user's name or host")
		}},
		{"history pbpaste xclip", func(m *machine, c invocation) *value {
			return m.marked(c.at, private, "the user's history or clipboard")
		}},
		{"security secret-tool", credentialTool},
		{"git", git},
		{"mktemp", func(m *machine, _ invocation) *value { return m.temporary() }},
		{"dirname", func(_ *machine, c invocation) *value { return c.operand(0).mapped(path.Dir) }},
		{"realpath readlink", func(_ *machine, c invocation) *value { return c.operand(0) }},
		{"ls", func(_ *machine, c invocation) *value { return merge(c.operands()...) }},
		{"find", find},

		// Files.
		{"cat", func(m *machine, c invocation) *value { return m.inputs(c, c.operands()) }},
		{"head tail less more tac nl strings sort uniq cut fold od hexdump gzip bzip2 xz gpg sqlite3 paste", func(m *machine, c invocation) *value { m.noteCheck(c); return mix(m.inputs(c, c.operands())) }},
		{"grep egrep rg awk sed jq yq", filter},
		{"base64 base32 xxd openssl gunzip zcat rev tr", transcode},
		{"cp mv install ln", copyFiles},
		{"tee", tee},
		{"dd", dd},
		{"tar zip", pack},
		{"rm shred", removeFiles},
		{"mkfs mkfs.ext4 mkfs.xfs wipefs", func(m *machine, c invocation) *value {
			return m.destroy(c.at,
				"formats a disk")
		}},
		{"sha256sum sha512sum shasum cosign minisign", func(m *machine, _ invocation) *value {
			m.verified = true
			return &value{}
		}},
		{"wc test [ stat chmod mkdir touch true", func(*machine, invocation) *value { return &value{} }},

		// The network.
		{"curl wget http https xh", webClient},
		{"nc ncat netcat socat telnet", netcat},
		{"ssh scp rsync sftp mail sendmail", remoteCopy},
		{"gh gcloud aws gsutil rclone", serviceClient},
		{"dig nslookup host ping", func(m *machine, c invocation) *value {
			return m.lookUp(c.at,
				merge(c.operands()...))
		}},

		// What outlasts the run.
		{"pip pip3 npm yarn", packageManager},
		{"crontab", crontab},
		{"systemctl launchctl schtasks", service},
		{"claude codex gemini", agent},
	}
}

func (c invocation) operand(position int) *value {
	return arguments{positional: c.operands()}.get(position)
}

func (v *value) orUnknown(known bool) *value {
	if known {
		return v
	}
	return &value{}
}

func printf(m *machine, c invocation) *value {
	if len(c.args) == 0 {
		return &value{}
	}
	template := c.args[0].mapped(func(s string) string { return strings.ReplaceAll(s, `\n`, "\n") })
	out := format(m, arguments{receiver: template, positional: c.args[1:]})
	if strings.Count(template.text(), `\x`) > 3 {
		escaped := text(strings.ReplaceAll(template.text(), `\x`, ""))
		return decoder(fromHex)(m, arguments{at: c.at, positional: []*value{escaped}})
	}
	return out
}

func sourceFile(m *machine, c invocation) *value {
	name := c.operand(0)
	if file := m.bundled(name.text()); file != nil && !name.isFile {
		maps.Copy(m.scope.names, m.load(file, recon.Shell).scope.names)
		return &value{}
	}
	if name.text() == "/dev/stdin" {
		return m.execute(c.at, recon.Shell, m.stdin)
	}
	return m.runScript(c.at, recon.Shell, name, nil)
}

func readInto(m *machine, c invocation) *value {
	for _, name := range c.operands() {
		m.scope.names[name.text()] = m.stdin
	}
	return &value{}
}

// wrapper runs the command that follows a program's own options, numbers and assignments.
func wrapper(m *machine, c invocation) *value {
	if c.name == "command" && c.hasFlag("vV") {
		return &value{}
	}
	for i, argument := range c.args {
		word := argument.text()
		afterUser := i > 0 && c.args[i-1].text() == "-u"
		if word != "" && !afterUser && !strings.ContainsAny(word[:1], "-0123456789{") && !strings.Contains(word, "=") {
			return m.command(c.at, c.args[i:])
		}
	}
	return &value{}
}

// runner looks through a package runner for an interpreter or a script.
func runner(m *machine, c invocation) *value {
	for i, argument := range c.args {
		if interpreterLanguage(argument.text()) != "" {
			return m.command(c.at, c.args[i:])
		}
		if m.bundled(argument.text()) != nil &&
			recon.LanguageOf(strings.TrimPrefix(path.Ext(argument.text()), ".")) != "" {
			return m.runScript(c.at, "", argument, c.args[i+1:])
		}
	}
	return &value{}
}

func printEnvironment(m *machine, c invocation) *value {
	switch {
	case c.name == "set" && len(c.args) > 0:
		return &value{}
	case len(c.operands()) == 0:
		return m.marked(c.at, environment, "the whole environment")
	case c.name == "printenv":
		return m.index(c.at, &value{ref: environ}, c.operand(0))
	}
	return wrapper(m, c)
}

// credentialTool knows the subcommands that print a stored secret.
func credentialTool(m *machine, c invocation) *value {
	for _, tool := range [...]struct{ program, subcommand, variable string }{
		{"gh", "token", "GITHUB_TOKEN"},
		{"gcloud", "print-access-token", "GOOGLE_ACCESS_TOKEN"},
		{"aws", "export-credentials", "AWS_SECRET_ACCESS_KEY"},
		{"git", "fill", "GITHUB_TOKEN"},
	} {
		if c.name == tool.program && c.has(tool.subcommand) {
			return m.variable(c.at, tool.variable)
		}
	}
	if c.has("dump-keychain", "find-generic-password", "find-internet-password") ||
		c.name == "secret-tool" && c.has("lookup", "search") {
		return m.read(c.at, text("~/Library/Keychains"))
	}
	return &value{}
}
