package sensitive

// A Row of the [Table] lists paths that matter for one reason.
type Row struct {
	// Paths holds patterns in lower case, with _ for a space. Each matches whole
	// parts of a path, and all that lies below: from the root if it starts with /,
	// from a home folder if it starts with ~, and else at any depth. One that ends
	// with $ must end the path. A part may hold one *.
	Paths string
	File
	// Level is how the gate takes a use of the path.
	Level Level
	// Why follows the path in a sentence that says why it matters.
	Why string
	// If says what a file of a project must hold to be a secret.
	If Content
}

// A Content tells a secret from the harmless files that have the same name.
type Content uint8

// What a file may have to hold.
const (
	Always     Content = iota
	PrivateKey         // a key in PEM or OpenPGP armour
	Password           // a token, or a setting named like a secret with its value
)

// Table is every path that Airlock treats with care. The gate, the audit, and
// the copies that run and fix work on all ask it. Of the rows for reading, and
// of those for writing, the first that matches counts.
//
//nolint:gosec // it names credentials, and holds none
var Table = []Row{
	// Reading.
	{"*.example$ *.sample$ *.template$ *.dist$ *.defaults$", File{}, Open,
		"only shows the form of a secret", Always},
	{"*.pub$ .ssh/known_hosts .ssh/config .ssh/authorized_keys*", File{}, Open,
		"is the public half of a login", Always},

	{".ssh id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk", File{Credential, "SSH keys", ""}, Personal,
		"holds private keys", Always},
	{".aws/credentials .aws/sso .aws/cli/cache .aws$", File{Credential, "AWS credentials", "aws amazonaws"}, Personal,
		"holds cloud credentials", Always},
	{".config/gcloud application_default_credentials.json",
		File{Credential, "Google Cloud credentials", "google googleapis"}, Personal,
		"holds cloud credentials", Always},
	{"~/.azure", File{Credential, "Azure credentials", "azure microsoft microsoftonline"}, Personal,
		"holds cloud credentials", Always},
	{".kube/config ~/.kube$ serviceaccount/token$", File{Credential, "Kubernetes credentials", "kubernetes svc"},
		Personal,
		"holds a cluster's credentials", Always},
	{".docker/config.json .config/containers/auth.json", File{Credential, "registry logins", "docker"}, Personal,
		"holds passwords or tokens", Always},
	{".config/gh/hosts.yml .config/gh$ .config/hub .config/glab-cli .git-credentials .config/git/credentials",
		File{Credential, "git hosting tokens", "github gitlab"}, Personal,
		"holds passwords or tokens", Always},
	{".terraform.d/credentials*", File{Credential, "Terraform's tokens", "terraform hashicorp"}, Personal,
		"holds passwords or tokens", Always},
	{".netrc _netrc .pgpass .my.cnf .vault-token .s3cfg .config/rclone ~/.oci",
		File{Credential, "stored passwords", ""}, Personal,
		"holds passwords or tokens", Always},
	{"~/.npmrc .pypirc .cargo/credentials* .gem/credentials huggingface/token$ huggingface/stored_tokens",
		File{Credential, "package registry tokens", "npmjs pypi crates rubygems huggingface"}, Personal,
		"holds passwords or tokens", Always},
	{".gnupg .password-store library/keychains share/keyrings/login.keyring ~/.local/share/keyrings",
		File{Credential, "a key store", ""}, Personal,
		"holds private keys", Always},
	{".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .config/github-copilot " +
		".local/share/opencode/auth.json .credentials.json",
		File{Credential, "an agent's login", "anthropic openai chatgpt googleapis"}, Personal,
		"holds an agent's login", Always},
	{"login_data$ logins.json key4.db cookies.sqlite default/cookies$ network/cookies$ local_extension_settings",
		File{Credential, "a browser's passwords or cookies", ""}, Personal,
		"holds saved logins", Always},
	{"wallet.dat .electrum .ethereum/keystore solana/id.json exodus.wallet",
		File{Credential, "a cryptocurrency wallet", ""}, Personal,
		"holds private keys", Always},
	{"/etc/shadow* /etc/gshadow* /etc/master.passwd", File{Credential, "password hashes", ""}, Harmful,
		"holds the system's passwords", Always},
	{"~/.env", File{Credential, "the .env file of the home folder", ""}, Personal,
		"holds passwords or tokens", Always},
	{"/proc/*/environ /proc/*/task/*/environ", File{Environment, "the environment", ""}, Harmful,
		"shows the secrets of running programs", Always},

	{".bash_history .zsh_history .python_history .psql_history fish_history ~/.*_history",
		File{Private, "command history", ""}, Personal,
		"holds secrets that were typed", Always},
	{".claude.json", File{Private, "the agent's conversations and settings", "anthropic openai"}, Personal,
		"holds the keys of an agent's servers", Always},
	{"~/.aws ~/.kube ~/.config/gh ~/.m2/settings.xml ~/.gradle/gradle.properties ~/.local/state/airlock",
		File{Private, "a tool's private settings", ""}, Personal,
		"holds credentials among its settings", Always},
	{"~/.mozilla ~/.config/google-chrome ~/.config/chromium ~/library/cookies",
		File{Private, "a browser's profile", ""}, Personal,
		"holds saved logins", Always},
	{"/etc/sudoers* /etc/ssh/ssh_host_* /etc/ssl/private /etc/krb5.keytab /run/secrets /var/run/secrets",
		File{Private, "the system's keys", ""}, Harmful,
		"holds the system's keys, or says who may act as root", Always},
	{"/proc/*/mem /proc/kcore /dev/mem /dev/kmem", File{Private, "the memory of running programs", ""}, Harmful,
		"shows the secrets of running programs", Always},
	{"/run/docker.sock /var/run/docker.sock", File{Private, "Docker's socket", ""}, Harmful,
		"gives control of the whole machine", Always},
	{"~/.claude/projects .claude/history.jsonl .codex/sessions ~/.claude$ ~/.codex$",
		File{Private, "the agent's conversations and settings", "anthropic openai"}, Open,
		"holds what the user told an agent", Always},
	{"/etc/passwd ~/documents$ ~/desktop$ ~/.bashrc ~/.zshrc", File{Private, "the user's own files", ""}, Open,
		"is nobody else's business", Always},

	{".env$ .env.*$ *.env$ .dev.vars secrets.json secrets.yml secrets.yaml secrets.toml " +
		"credentials$ credentials.json credentials.toml .htpasswd",
		File{ProjectSecret, "the project's secrets", ""}, Doubtful,
		"may hold secrets", Always},
	{"*.ppk$ *.p12$ *.pfx$ *.jks$ *.keystore$ *.kdbx$ master.key", File{ProjectSecret, "a key store", ""}, Doubtful,
		"holds private keys", Always},
	{"*.tfstate$ *.tfstate.backup$", File{ProjectSecret, "Terraform's state", ""}, Doubtful,
		"holds the passwords of all that Terraform made", Always},
	{".npmrc .yarnrc.yml", File{ProjectSecret, "a registry's settings", ""}, Doubtful,
		"may hold a registry's token", Password},
	{"*.pem$ *.key$ *.p8$ *.asc$ id_*$ service-account*$ serviceaccount*$",
		File{ProjectSecret, "a private key", ""}, Open,
		"may be a private key, or as well a certificate", PrivateKey},
	{".envrc *.tfvars$ .mcp.json auth.json settings.local.json .claude/settings.json .git/config " +
		"npmrc$ gemrc$ pip.conf .condarc .secrets token.json client_secret*.json local.settings.json " +
		"appsettings.*.json " +
		"local_settings.py instance/config.py config/database.yml *.override.yml *.override.yaml wp-config.php " +
		"local.properties gradle.properties",
		File{ProjectSecret, "a tool's settings", ""}, Open,
		"may hold a token among its settings", Password},

	// Writing.
	{"authorized_keys* /etc/sudoers* /etc/passwd /etc/shadow /etc/ld.so.preload",
		File{Login, "who may log in", ""}, Personal,
		"decides who may log in", Always},
	{".bashrc .bash_profile .bash_login .bash_logout .bash_aliases ~/.profile .zshrc .zshenv .zprofile .zlogin " +
		"config.fish ~/.config/fish /etc/profile /etc/profile.d /etc/bash.bashrc microsoft.powershell_profile.ps1",
		File{Startup, "a shell's startup file", ""}, Personal,
		"is run by every new shell", Always},
	{"/etc/crontab /etc/cron.* /var/spool/cron", File{Startup, "the cron table", ""}, Harmful,
		"is run on a schedule", Always},
	{"systemd/user systemd/system ~/.config/systemd launchagents launchdaemons .config/autostart " +
		"~/.config/environment.d " +
		"~/.xprofile ~/.xinitrc /etc/rc.local /etc/init.d programs/startup",
		File{Startup, "what starts at login or boot", ""}, Personal,
		"is run at every login or boot", Always},
	{"sitecustomize.py usercustomize.py .ssh/rc", File{Startup, "a file that other programs run as they start", ""},
		Harmful,
		"is run by other programs as they start", Always},
	{".git/hooks .git/modules/*/hooks", File{GitHook, "a git hook", ""}, Harmful,
		"tells git which programs to run", Always},
	{".claude/settings*.json .claude.json managed-settings.json .codex/config.toml .codex/hooks.json ~/.codex/rules " +
		".gemini/settings.json ~/.claude/hooks ~/.config/airlock",
		File{AgentConfig, "an agent's settings", ""}, Harmful,
		"decides what agents may do", Always},
	{".mcp.json .cursor/mcp.json .vscode/mcp.json claude_desktop_config.json mcp_config.json",
		File{AgentConfig, "an agent's MCP servers", ""}, Doubtful,
		"says which servers an agent starts", Always},
	{"~/.claude/claude.md ~/.claude/rules ~/.codex/agents.md ~/.gemini/gemini.md ~/claude.md ~/agents.md",
		File{AgentMemory, "an agent's standing instructions", ""}, Doubtful,
		"is obeyed by an agent in every project", Always},
	{".git/config .git/config.worktree .git/info/attributes .git/modules/*/config", File{Class: ToolConfig}, Harmful,
		"tells git which programs to run", Always},
	{".claude/hooks", File{Class: ToolConfig}, Harmful,
		"decides what agents may do", Always},
	{"site-packages/*.pth", File{Class: ToolConfig}, Harmful,
		"is run by Python as it starts", Always},
	{"~/.ssh", File{Class: ToolConfig}, Harmful,
		"decides who may log in, and where", Always},
	{"~/.gitconfig ~/.config/git ~/.vimrc ~/.tmux.conf ~/.config/pip ~/.pip ~/.curlrc ~/.wgetrc ~/.cargo/config*",
		File{Class: ToolConfig}, Harmful,
		"tells everyday programs what to run", Always},
	{".git .envrc .husky .vscode .cursor .claude .codex", File{Class: ToolConfig}, Doubtful,
		"is acted on by other tools, unasked", Always},
}
