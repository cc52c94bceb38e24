package grant

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/timeline"
)

// wantedMark is the argument by which the helper in [GitHelper] shows in the timeline.
const wantedMark = "airlock-credential-wanted"

// GitHelper is a piece of git's settings. Git calls a helper just when a server
// wants a login. This one has none, and unless there is another, it tells the agent
// and the [Suggester] so. It takes the URL from its parent's arguments, because
// credential.useHttpPath would change what other helpers find.
const GitHelper = `[credential]
	helper = "!f() { test \"$1$GIT_ASKPASS\" = get && ` +
	`test $(git config --get-all credential.helper | wc -l) = 1 || return 0; ` +
	`url=$(tr '\\0' '\\n' </proc/$PPID/cmdline | tail -n 1); case $url in https://*/*) ;; *) return 0;; esac; ` +
	`url=${url#https://}; host=${url%%/*}; host=${host##*@}; path=${url#*/}; path=${path%/}; path=${path%.git}; ` +
	`env true ` + wantedMark + ` \"$host\" \"$path\"; ` +
	`case $host in github.com|gitlab.com) grant=${host%.com}:$path;; *gitlab*) grant=gitlab:$host/$path;; ` +
	`*) grant=github:$host/$path;; esac; ` +
	`printf 'airlock: logins stay outside the sandbox\\nhint: the user can run with --grant %s\\n' \"$grant\" >&2; }; f"
`

// suggestGit names the grant for a repository, by a guess at what kind of server has it.
func suggestGit(host, repository string) string {
	f := forge{kind: "github", host: host, home: gitHubHome}
	if strings.Contains(host, "gitlab") {
		f.kind, f.home = "gitlab", gitLabHome
	}
	return f.grantFor(repository)
}

// A Suggester finds, in a run's events, the grants that its programs lacked. The
// gateway cannot see a 401 inside TLS, so it goes by what they ran and where they
// connected. The zero value is ready.
type Suggester struct {
	mu sync.Mutex
	// certain are the grants for repositories at which git was turned away.
	certain  []string
	programs map[string]bool
	hosts    map[string]bool
}

// Observe takes any event.
func (s *Suggester) Observe(e timeline.Event) {
	if e.Kind != timeline.Connect && (e.Kind != timeline.Exec || len(e.Argv) == 0) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts == nil {
		s.programs, s.hosts = map[string]bool{}, map[string]bool{}
	}
	if e.Kind == timeline.Connect {
		if len(s.hosts) < maxObserved {
			s.hosts[strings.TrimSuffix(fmt.Sprintf("%s:%d", e.Host, e.Port), ":443")] = true
		}
		return
	}
	program, last := filepath.Base(e.Argv[0]), len(e.Argv)-1
	if kind := clients[program]; kind != "" {
		s.programs[kind] = true
	}
	var host, repository string
	if last == 3 && e.Argv[1] == wantedMark {
		host, repository = e.Argv[2], e.Argv[3]
	} else if program == "ssh" && last >= 2 && strings.HasPrefix(e.Argv[last], "git-") { // which has no key
		_, repository, _ = strings.Cut(e.Argv[last], " ")
		host, repository = strings.TrimPrefix(e.Argv[last-1], "git@"), repositoryOf(strings.Trim(repository, "'"))
	}
	if host == "" || len(s.certain) >= maxHints || !isRepository(repository) {
		return
	}
	if host, err := parseHost(host); err == nil && !slices.Contains(s.certain, suggestGit(host, repository)) {
		s.certain = append(s.certain, suggestGit(host, repository))
	}
}

// clients maps programs to the shipped grant that serves them.
var clients = map[string]string{
	"gh": "github", "glab": "gitlab", "npm": "npm", "npx": "npm", "pnpm": "npm", "yarn": "npm",
	"pip": "pypi", "pip3": "pypi", "uv": "pypi", "go": "go",
}

// Grants returns those that would have helped, beside the granted ones. Unless
// something failed, it names only those that git, gh or glab lacked. origin yields the project's remote.
func (s *Suggester) Grants(env credential.Environ, granted []string, failed bool, origin func() string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := slices.Clone(s.certain)
	lacks := func(kind string) bool {
		return !slices.ContainsFunc(granted, func(name string) bool {
			return name == kind ||
				strings.HasPrefix(name, kind+":")
		})
	}
	for _, kind := range []string{"github", "gitlab", "npm", "pypi", "go"} {
		if (failed || strings.HasPrefix(kind, "git")) && s.programs[kind] && lacks(kind) {
			wanted = append(wanted, usualGrant(kind, env, origin))
		}
	}
	if failed && len(s.hosts) > 0 {
		saved, _ := loadSettings() // a fault in them is reported when one is granted
		for _, name := range slices.Sorted(maps.Keys(saved)) {
			if lacks(name) && slices.ContainsFunc(saved[name].Hosts, func(host string) bool { return s.hosts[host] }) {
				wanted = append(wanted, name)
			}
		}
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == "" || slices.Contains(granted, name) })
	return slices.Compact(slices.Sorted(slices.Values(wanted)))
}

// usualGrant returns the grant of a kind that the user's own setup calls for, or "".
// A file that cannot be read calls for none.
func usualGrant(kind string, env credential.Environ, origin func() string) string {
	s := &Set{config: Config{Environ: env}}
	private := func(text string) bool {
		address, err := url.Parse(text)
		return err == nil && address.Host != "" && s.hasLogin(address)
	}
	needed := false
	switch kind {
	case "npm":
		npmrc, _ := readNpmrc(env)
		needed = len(npmLogins(npmrc)) > 0
	case "pypi":
		indexes, _ := readIndexes(env)
		needed = slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(indexes))...), private)
	case "go":
		values, _ := readGoEnv(env)
		needed = values["GOPRIVATE"] != "" || slices.ContainsFunc(strings.Split(values["GOPROXY"], ","), private)
	default:
		host, repository := splitRemote(origin())
		if _, err := parseHost(host); err != nil || !isRepository(repository) {
			return kind + ":OWNER/REPO"
		}
		return (&forge{kind: kind, host: host, home: kind + ".com"}).grantFor(repository)
	}
	if needed {
		return kind
	}
	return ""
}
