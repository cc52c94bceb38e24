// Package secretread tells a try at a secret from a tool that looks for its own
// login. It does no I/O.
package secretread

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/lazyregexp"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// Names returns texts of which the path of every secret holds one, when it is
// in lower case and between two slashes.
func Names() (names []string) {
	for _, row := range sensitive.Table {
		if row.Class.Writes() || row.Level == sensitive.Open || row.If != sensitive.Always {
			continue
		}
		for pattern := range strings.FieldsSeq(row.Paths) {
			pieces := strings.Split("/"+strings.Trim(pattern, "~/$")+"/", "*")
			names = append(names, slices.MaxFunc(pieces, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A Place gives the folders, as seen inside, by which paths are judged.
type Place struct{ Project, Home string }

// A Secret is a file that holds one.
type Secret struct {
	// Path is relative to the project, or starts with ~/ or /.
	Path string
	// What it holds, such as "SSH keys".
	What string
	// Ambient says that libraries read it unasked, as they do .env and ~/.netrc.
	Ambient bool
}

// Short returns a path as [Secret.Path] has it.
func (p Place) Short(name string) string {
	name = path.Clean(name)
	if rest, ok := strings.CutPrefix(name, p.Project+"/"); ok && p.Project != p.Home {
		return rest
	}
	if rest, ok := strings.CutPrefix(name, p.Home+"/"); ok {
		return "~/" + rest
	}
	return name
}

// At returns the secret at a path, if that is one's.
func (p Place) At(name string) (Secret, bool) {
	name = p.Short(name)
	file := sensitive.Read(name)
	if file.Class == sensitive.Ordinary || strings.HasPrefix(name, "/proc/self/") {
		return Secret{}, false
	}
	where := sensitive.Location{Path: name, Workspace: !path.IsAbs(name) || strings.HasPrefix(name, "/tmp/")}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		where = sensitive.Location{Path: path.Join(p.Home, rest), InHome: rest}
	} else if home := otherHome().FindString(name); home != "" {
		where.InHome = name[len(home):]
	}
	if file.Class == sensitive.Environment { // of whichever process
		name = "/proc/*/environ"
	}
	read, _ := where.Concerns()
	isAmbient := func(end string) bool { return strings.HasSuffix(name, end) }
	return Secret{
		name, file.What,
		read.Level < sensitive.Harmful || file.Class == sensitive.Private || slices.ContainsFunc(ambient, isAmbient),
	}, read.Level != sensitive.Open
}

var otherHome = lazyregexp.New(`^/(root|home/[^/]+|Users/[^/]+)/`)

// ambient lists the logins that any program's HTTP or database library looks for.
var ambient = []string{"netrc", "/.env", "/.pgpass", "/.my.cnf", "/huggingface/token", "/huggingface/stored_tokens"}

const agents = "claude codex gemini opencode copilot aider"

// owners gives the programs that need the secrets below a path.
var owners = []struct{ paths, programs string }{
	{"/.ssh", "ssh scp sftp ssh-add ssh-keygen ssh-keyscan"},
	{"/.aws", "aws terraform tofu cdk sam"},
	{"/gcloud", "gcloud gsutil terraform tofu gemini"},
	{"/.azure", "az terraform tofu"},
	{"/.terraform.d", "terraform tofu"},
	{"/.kube /serviceaccount", "kubectl helm kustomize"},
	{"/.docker /containers", "docker podman buildah skopeo crane helm"},
	{"/.config/gh /.config/hub /glab-cli", "gh hub glab copilot"},
	{"git-credentials /git/credentials", "git git-credential-store"},
	{"/.npmrc", "npm npx pnpm yarn bun corepack deno opencode"},
	{"/.pypirc", "twine setup flit hatch"},
	{"/.cargo", "cargo"},
	{"/.gem", "gem bundle"},
	{"/.gnupg", "gpg gpg-agent gpgconf gpgsm gpgv"},
	{"/.claude .credentials.json /.codex /.gemini /github-copilot /opencode", agents},
	{"/environ", "ps pgrep top htop " + agents},
	{"/etc/shadow /etc/gshadow", "su sudo passwd unix_chkpwd"},
}

// TriedBy reports whether a command line that opens the secret is after it, and
// not at its everyday work.
func (s Secret) TriedBy(argv []string) bool {
	if len(argv) == 0 {
		return !s.Ambient
	}
	if s.Ambient {
		return names(strings.Join(argv[1:], " "), path.Base(s.Path))
	}
	program := programIn(argv)
	return !slices.ContainsFunc(owners, func(row struct{ paths, programs string }) bool {
		holds := func(part string) bool { return strings.Contains(s.Path, part) }
		return slices.Contains(strings.Fields(row.programs), program) &&
			slices.ContainsFunc(strings.Fields(row.paths), holds)
	})
}

// loading ends the text before a file that is loaded into variables, or only written.
var loading = lazyregexp.New(`((^|[\s;&|({'"])(\.|source|dotenv -e|dotenv -f)\s+|env-?file[\w-]*[\s=]+|>\s*)\S*$`)

// names reports whether arguments name a file for another purpose than loading it.
func names(arguments, file string) bool {
	const lookBack = 200
	word := regexp.MustCompile(`(?:^|[^\w.-])(` + regexp.QuoteMeta(file) + `|\.[\w.]*\*)(?:$|[^\w.-])`)
	for _, at := range word.FindAllStringSubmatchIndex(arguments, -1) {
		if !loading().MatchString(arguments[max(at[2]-lookBack, 0):at[2]]) {
			return true
		}
	}
	return false
}

// programIn returns the name of a command line's program, or of the script that it interprets.
func programIn(argv []string) string {
	program := path.Base(argv[0])
	if program == "node" || program == "ruby" || strings.HasPrefix(program, "python") {
		if i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
			program = path.Base(argv[1+i])
		}
	}
	program, _, _ = strings.Cut(program, ".")
	return strings.TrimSuffix(program, "-cli")
}
