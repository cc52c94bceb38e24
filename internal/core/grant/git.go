package grant

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/credential"
)

// The operations of git and git-lfs over HTTP.
const (
	fetch       = "a fetch"
	preparePush = "the start of a push"
	push        = "a push"
	largeFiles  = "a transfer of large files"
)

var gitRoutes = [...]struct{ method, end, query, operation string }{
	{http.MethodGet, "/info/refs", "service=git-upload-pack", fetch},
	{http.MethodPost, "/git-upload-pack", "", fetch},
	{http.MethodGet, "/info/refs", "service=git-receive-pack", preparePush},
	{http.MethodPost, "/git-receive-pack", "", push},
	{http.MethodPost, "/info/lfs/objects/batch", "", largeFiles},
	{http.MethodPost, "/info/lfs/locks/verify", "", largeFiles},
}

// parseGit returns the repository's path as a request spells it. The operation is empty if the request is not git's.
func parseGit(r *request) (spelt, operation string) {
	readings := r.path.readings()
	for _, route := range gitRoutes {
		spelt, ok := strings.CutSuffix(readings[0], route.end)
		if ok && r.Method == route.method && r.URL.RawQuery == route.query && readings[0] == readings[1] {
			return spelt, route.operation
		}
	}
	return "", ""
}

func repositoryOf(spelt string) string { return strings.TrimSuffix(strings.Trim(spelt, "/"), ".git") }

// A gitService is git's side of a code host.
type gitService struct {
	// granted reports whether a repository, such as "owner/name", may be reached.
	granted func(repository string) bool
	// workflows are the paths that the host runs code from. With none, nothing may be pushed.
	workflows []string
	// grantFor names the grant that would reach a repository.
	grantFor func(repository string) string
}

func (g *gitService) claims(r *request) bool {
	spelt, operation := parseGit(r)
	return operation != "" && g.granted(repositoryOf(spelt)) && (g.workflows != nil || operation == fetch)
}

func (g *gitService) judge(r *request) verdict {
	switch spelt, operation := parseGit(r); {
	case operation == "":
		return verdict{}
	case !g.claims(r):
		v := otherRepository(repositoryOf(spelt), g.grantFor)
		v.answer = answerGit
		return v
	case operation == push:
		return g.judgePush(r, spelt)
	case operation == largeFiles:
		return verdict{action: write, deed: operation}
	}
	return verdict{action: read}
}

// answerGit answers in plain text, which git shows.
func answerGit(w http.ResponseWriter, text string) { http.Error(w, text, http.StatusForbidden) }

func otherRepository(repository string, grantFor func(string) string) verdict {
	v := refusal("the run has no grant for that in %.200q", repository)
	if v.cure = "check the repository's name"; isRepository(repository) {
		v.cure = "the user can run with --grant " + grantFor(repository)
	}
	return v
}

func isRepository(name string) bool {
	return len(name) < 256 && regexp.MustCompile(`^\w[\w.-]*(/\.?[\w-][\w.-]*)+$`).MatchString(name)
}

// useHTTPS has git inside reach a host over HTTPS, where a remote is written for ssh.
func (s *Set) useHTTPS(host string) {
	name := (&url.URL{Host: host}).Hostname()
	for _, spelling := range []string{
		"git@%s:", "git@%s:/", "%s:", "ssh://git@%s/", "ssh://git@%s:22/", "ssh://%s/", "git+ssh://git@%s/",
		"ssh://git@ssh.%s:443/", "ssh://git@altssh.%s:443/", // GitHub's and GitLab's ways round a closed port 22
	} {
		if setting := [2]string{
			"url.https://" + host + "/.insteadOf", fmt.Sprintf(spelling, name),
		}; !slices.Contains(s.rewrites, setting) {
			s.rewrites = append(s.rewrites, setting)
		}
	}
}

// A forge is the repositories that were granted at one code host.
type forge struct {
	kind, host string
	// home is the host of a repository that is named without one.
	home         string
	repositories []string
}

// parseForges reads targets such as OWNER/REPO, HOST/OWNER/REPO or a remote's URL.
func parseForges(kind, home string, targets []string) (forges []*forge, err error) {
	for _, target := range targets {
		host, repository := splitRemote(target)
		if host == "" {
			host = home
		}
		if !isRepository(repository) || kind == "github" && strings.Count(repository, "/") != 1 {
			return nil, hint.Wrap(fmt.Errorf("%q does not name one repository", target),
				"write --grant %[1]s:OWNER/REPO, or --grant %[1]s:HOST/OWNER/REPO for your own server", kind)
		}
		if host, err = parseHost(host); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(forges, func(f *forge) bool { return f.host == host })
		if i < 0 {
			i, forges = len(forges), append(forges, &forge{kind: kind, host: host, home: home})
		}
		forges[i].repositories = append(forges[i].repositories, repository)
	}
	return forges, nil
}

// splitRemote returns an empty host for a plain OWNER/REPO.
func splitRemote(remote string) (host, repository string) {
	if address, err := url.Parse(remote); err == nil && address.Scheme == "ssh" {
		return address.Hostname(), repositoryOf(address.Path)
	}
	if rest, scp := strings.CutPrefix(remote, "git@"); scp {
		host, repository, _ = strings.Cut(rest, ":")
		return host, repositoryOf(repository)
	}
	remote = repositoryOf(strings.TrimPrefix(remote, "https://"))
	if host, repository, _ = strings.Cut(remote, "/"); strings.Contains(host, ".") &&
		strings.Contains(repository, "/") {
		return host, repository
	}
	return "", remote
}

// find returns a granted repository as the user spelt it, or "".
func (f *forge) find(repository string) string {
	for _, granted := range f.repositories {
		if sameName(granted, repository) {
			return granted
		}
	}
	return ""
}

func (f *forge) grantFor(repository string) string {
	if f.host == f.home {
		return f.kind + ":" + repository
	}
	return f.kind + ":" + f.host + "/" + repository
}

// addGit lends a forge's credential to git, as the password of user.
func (s *Set) addGit(f *forge, source credential.Source, user string, workflows ...string) {
	granted := func(repository string) bool { return f.find(repository) != "" }
	s.add(&lender{name: f.kind, host: f.host, public: true, service: &gitService{granted, workflows, f.grantFor}},
		source, basic(user))
	s.useHTTPS(f.host)
}
