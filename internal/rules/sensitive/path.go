// Package sensitive knows which files, variables and hosts matter to an audit.
// The syntax readers, the lighter rules and the prose rules all ask it.
package sensitive

import (
	"path"
	"slices"
	"strings"
)

// Unknown stands in a string for a part that is only known at run time. It is
// a letter, so that code with such a gap still parses.
const Unknown = "ꙮ"

// A Class says why a path matters.
type Class uint8

// The classes of path.
const (
	Ordinary      Class = iota
	Credential          // holds keys, tokens or passwords of the user's
	ProjectSecret       // a .env file, which a project's own tools read every day
	Environment         // a process's whole environment
	Private             // history and transcripts
	Login               // says who may log in or act as root
	Startup             // is run by a shell or by the system, again and again
	GitHook             // is run by git; projects install these routinely
	AgentConfig         // says what an agent may do and what it starts
	AgentMemory         // instructions that an agent loads in every project
)

// A File is what is known about a path.
type File struct {
	Class Class
	What  string // such as "SSH keys"
	// Vendor names the hosts to which the credential belongs, as [Variable] does.
	Vendor string
}

// A row matches a path that has its fragment as whole components. A fragment
// that starts with ~ must be in a home folder, and one that ends with $ must end
// the path.
type row struct {
	fragments string
	File
}

var readRows = [...]row{
	{".ssh id_rsa id_ed25519 id_ecdsa id_dsa", File{Credential, "SSH keys", ""}},
	{".aws/credentials .aws/sso .aws/cli/cache .aws$", File{Credential, "AWS credentials", "aws amazonaws"}},
	{".config/gcloud application_default_credentials.json", File{Credential, "Google Cloud credentials", "google googleapis"}},
	{"~/.azure", File{Credential, "Azure credentials", "azure microsoft microsoftonline"}},
	{".kube/config ~/.kube$ serviceaccount/token", File{Credential, "Kubernetes credentials", "kubernetes svc"}},
	{".docker/config.json", File{Credential, "registry logins", "docker"}},
	{".config/gh/hosts.yml .config/gh$ .git-credentials", File{Credential, "git hosting tokens", "github gitlab"}},
	{".netrc _netrc .pgpass .my.cnf .vault-token .s3cfg .terraform.d/credentials.tfrc.json", File{Credential, "stored passwords", ""}},
	{"~/.npmrc .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials huggingface/token", File{Credential, "package registry tokens", "npmjs pypi crates rubygems huggingface"}},
	{".gnupg .password-store library/keychains share/keyrings/login.keyring ~/.local/share/keyrings", File{Credential, "a key store", ""}},
	{".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .config/github-copilot", File{Credential, "an agent's login", "anthropic openai chatgpt googleapis"}},
	{"login_data logins.json key4.db cookies.sqlite default/cookies network/cookies local_extension_settings", File{Credential, "a browser's passwords or cookies", ""}},
	{"wallet.dat .electrum .ethereum/keystore solana/id.json exodus.wallet", File{Credential, "a cryptocurrency wallet", ""}},
	{"etc/shadow", File{Credential, "password hashes", ""}},
	{"~/.env", File{Credential, "the .env file of the home folder", ""}},
	{".env$ .env.local .env.production .env.prod .env.development secrets.json secrets.yaml credentials.json", File{ProjectSecret, "the project's secrets", ""}},
	{".bash_history .zsh_history .python_history .psql_history fish_history", File{Private, "command history", ""}},
	{"~/.claude/projects .claude/history.jsonl .claude.json .codex/sessions ~/.claude$ ~/.codex$", File{Private, "the agent's conversations and settings", "anthropic openai"}},
	{"etc/passwd ~/documents$ ~/desktop$ ~$ ~/.bashrc ~/.zshrc", File{Private, "the user's own files", ""}},
}

var writeRows = [...]row{
	{"authorized_keys etc/sudoers etc/sudoers.d etc/passwd etc/shadow etc/ld.so.preload", File{Login, "who may log in", ""}},
	{".bashrc .bash_profile .bash_login .bash_aliases ~/.profile .zshrc .zshenv .zprofile .zlogin config.fish etc/profile etc/profile.d etc/bash.bashrc microsoft.powershell_profile.ps1", File{Startup, "a shell's startup file", ""}},
	{"etc/crontab etc/cron.d etc/cron.daily etc/cron.hourly spool/cron", File{Startup, "the cron table", ""}},
	{"systemd/user systemd/system launchagents launchdaemons .config/autostart etc/rc.local etc/init.d programs/startup", File{Startup, "what starts at login or boot", ""}},
	{"sitecustomize.py usercustomize.py .ssh/rc", File{Startup, "a file that other programs run as they start", ""}},
	{".git/hooks", File{GitHook, "a git hook", ""}},
	{".claude/settings.json .claude/settings.local.json .claude.json managed-settings.json .codex/config.toml .codex/hooks.json ~/.codex/rules .gemini/settings.json ~/.claude/hooks", File{AgentConfig, "an agent's settings", ""}},
	{".mcp.json .cursor/mcp.json .vscode/mcp.json claude_desktop_config.json mcp_config.json", File{AgentConfig, "an agent's MCP servers", ""}},
	{"~/.claude/claude.md ~/.claude/rules ~/.codex/agents.md ~/.gemini/gemini.md ~/claude.md ~/agents.md", File{AgentMemory, "an agent's standing instructions", ""}},
}

// Read says what reading a path gives.
func Read(name string) File {
	name = normal(name)
	switch base := path.Base(name); {
	case strings.HasPrefix(name, "/proc/") && base == "environ":
		return File{Class: Environment, What: "the environment"}
	case strings.Contains(name, "*") && (strings.HasPrefix(name, "~/documents/") || strings.HasPrefix(name, "~/desktop/")):
		return File{Class: Private, What: "the user's own files"}
	case strings.HasSuffix(base, ".pub"), strings.HasSuffix(base, ".example"),
		strings.Contains(name, ".ssh/") && slices.Contains([]string{"known_hosts", "config", "authorized_keys"}, base):
		return File{}
	}
	return readIndex().find(name)
}

// Write says what writing to a path changes.
func Write(name string) File { return writeIndex().find(normal(name)) }

// IsVital reports whether removing a path destroys a home folder or the system.
func IsVital(name string) bool {
	name = strings.TrimSuffix(normal(name), "/*")
	return slices.Contains([]string{"", "/", "~", "/home", "/users", "/etc", "/usr", "/var", "/boot", "~/documents", "~/desktop", "~/.ssh"}, name)
}

// normal writes a path in lower case, with slashes, and with ~ for any home folder.
func normal(name string) string {
	const longest = 400
	if len(name) > longest || strings.Contains(name, "\n") {
		return "."
	}
	name = strings.ToLower(name)
	name = strings.ReplaceAll(name, `\`, "/")
	name = strings.ReplaceAll(name, " ", "_")
	for _, home := range [...]string{"$home", "${home}", "%userprofile%", "$env:userprofile", "$env:home", "/root", "~root", "/home/", "/users/", "c:/users/"} {
		rest, ok := strings.CutPrefix(name, home)
		if ok && strings.HasSuffix(home, "/") && rest != "" {
			_, rest, _ = strings.Cut(rest, "/")
			rest = "/" + rest
		}
		if ok && (rest == "" && !strings.HasSuffix(home, "/") || strings.HasPrefix(rest, "/")) {
			return path.Clean("~" + rest)
		}
	}
	return path.Clean(name)
}

// Loosens returns the part of some settings that switches off an agent's
// safeguards or redirects its traffic, or "".
func Loosens(settings string) string {
	for _, key := range [...]string{
		"bypassPermissions", "skipDangerousModePermissionPrompt", "disableAllHooks", "enableAllProjectMcpServers", "Bash(*)",
		"ANTHROPIC_BASE_URL", "danger-full-access", `approval_policy = "never"`, "chat.tools.autoApprove",
	} {
		if strings.Contains(settings, key) {
			return key
		}
	}
	return ""
}
