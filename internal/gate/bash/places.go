package bash

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// A zone is a kind of place that needs more care than its surroundings.
type zone int

const (
	ordinary    zone = iota
	credentials      // harmful to read or change
	private          // may hold secrets: not known to be safe to read
	startup          // code or settings that act later, unasked: harmful to change
	guarded          // not known to be safe to change
)

const systemFolders = "/bin /boot /dev /etc /lib /lib32 /lib64 /proc /run /sbin /sys /usr /var /System /Library /private"

// A placeRow lists paths and all that lies below them. The first match counts.
type placeRow struct {
	paths string
	zone  zone
	what  string
}

// inHome is for paths below anyone's home folder.
var inHome = []placeRow{
	{".ssh/authorized_keys* .ssh/config .ssh/rc .ssh/known_hosts .ssh/*.pub", startup, "decides who may log in, and where"},
	{".ssh .gnupg .password-store .local/share/keyrings Library/Keychains", credentials, "holds private keys"},
	{".aws .azure .config/gcloud .kube .docker/config.json .oci .terraform.d/credentials* .vault-token .config/rclone", credentials, "holds cloud credentials"},
	{".netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .cargo/credentials* .gem/credentials .config/gh .config/hub .m2/settings.xml .env", credentials, "holds passwords or tokens"},
	{".claude/.credentials.json .claude.json .codex/auth.json .local/state/airlock", credentials, "holds an agent's login or Airlock's key"},
	{".mozilla .config/google-chrome .config/chromium Library/Cookies .bash_history .zsh_history", credentials, "holds saved logins or typed secrets"},
	{".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .config/fish", startup, "is run by every new shell"},
	{".config/autostart .config/systemd .config/environment.d .xprofile .xinitrc Library/LaunchAgents", startup, "is run at every login"},
	{".gitconfig .config/git .vimrc .tmux.conf .config/pip .pip .curlrc .wgetrc .cargo/config*", startup, "tells everyday programs what to run"},
	{".claude/settings*.json .claude/hooks .codex/config.toml .codex/hooks.json .config/airlock", startup, "decides what agents may do"},
}

// inSystem is for absolute paths.
var inSystem = []placeRow{
	{"/etc/shadow* /etc/gshadow* /etc/master.passwd /etc/sudoers* /etc/ssh/ssh_host_* /etc/ssl/private /etc/krb5.keytab", credentials, "holds the system's passwords or keys"},
	{"/proc/*/environ /proc/*/task/*/environ /proc/*/mem /proc/kcore /dev/mem /dev/kmem", credentials, "shows the secrets of running programs"},
	{"/run/secrets /var/run/secrets", credentials, "holds a container's secrets"},
	{"/run/docker.sock /var/run/docker.sock", credentials, "gives control of the whole machine"},
}

// anywhere is for paths in any folder, the project included.
var anywhere = []placeRow{
	{".git/hooks .git/config .git/config.worktree .git/info/attributes .git/modules/*/hooks .git/modules/*/config", startup, "tells git which programs to run"},
	{".claude/settings*.json .claude/hooks .codex/config.toml .codex/hooks.json", startup, "decides what agents may do"},
	{".git .mcp.json .envrc .husky .vscode .cursor .claude .codex", guarded, "is acted on by other tools, unasked"},
	{".env.example .env.sample .env.template .env.dist", ordinary, ""},
	{".env .env.* .netrc .npmrc .pypirc .git-credentials .ssh .aws id_rsa id_ecdsa id_ed25519", private, "may hold secrets"},
}

// A spot is a resolved path, with what is special about it.
type spot struct {
	path   string
	glob   bool
	climbs bool // it was reached through ".."
	placeRow
	inHome string // the path below a home folder, "." for the home itself
}

func (c *checker) locate(name string, v value) spot {
	s := spot{path: name, glob: v.glob, climbs: strings.Contains(v.text, "..") || v.text[0] != '/'}
	switch {
	case fspath.Within(name, c.place.Home) && c.place.Home != "/":
		s.inHome = path.Clean("./" + name[len(c.place.Home):])
	case matchPath(name, "/root", v.glob) && !c.inProject(name):
		s.inHome = below(name, 2)
	case (matchPath(name, "/home/*", v.glob) || matchPath(name, "/Users/*", v.glob)) && !c.inProject(name):
		s.inHome = below(name, 3)
	case strings.HasPrefix(name, hole+"/."):
		s.inHome = name[2:]
	}
	if s.inHome != "" && s.inHome != "." {
		// What find reports may lie at any depth.
		s.placeRow = findRow(inHome, strings.TrimPrefix(s.inHome, someName+"/"), v.glob)
	}
	if s.paths == "" && !c.inProject(name) {
		s.placeRow = findRow(inSystem, name, v.glob)
	}
	rest := name
	if c.inProject(name) {
		rest = name[len(c.place.Project):]
	}
	rest = strings.ToLower(rest) // a Mac's disk ignores case
	for s.paths == "" && rest != "" {
		_, rest, _ = strings.Cut(rest, "/")
		if strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "id_") {
			s.placeRow = findRow(anywhere, rest, v.glob)
		}
	}
	if s.zone == private && s.inHome != "" && !c.inProject(name) && strings.HasPrefix(path.Base(name), "id_") {
		s.zone, s.what = credentials, "is a private key"
	}
	return s
}

// below drops the first parts of a path.
func below(name string, parts int) string {
	if split := strings.SplitN(name, "/", parts+1); len(split) > parts {
		return split[parts]
	}
	return "."
}

func findRow(rows []placeRow, name string, glob bool) placeRow {
	var found placeRow
	for _, row := range rows {
		if !glob && !strings.Contains(row.paths, name[:min(len(name), 2)]) {
			continue
		}
		for pattern := range strings.SplitSeq(row.paths, " ") {
			if !matchPath(name, pattern, glob) {
				continue
			}
			// A wildcard may match several rows, and then secrets count most.
			if !glob || row.zone == credentials || row.zone == private && found.zone == ordinary {
				return row
			}
			if found.zone == ordinary {
				found = row
			}
		}
	}
	return found
}
