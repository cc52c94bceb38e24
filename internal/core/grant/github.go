package grant

import (
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/core/credential"
)

const gitHubHome = "github.com"

// gitHubRules are for the paths below /repos/OWNER/REPO. Settings, keys, hooks, secrets and members have none.
var gitHubRules = rules{
	{"GET", "/issues/*/timeline", refuse, "it could quote other repositories, which are not"},
	{"GET", "/compare/**/*:*/**", refuse, "it could read a fork, which is not"},
	{"GET", "/", read, ""},
	{"GET", "/{issues,pulls,labels,milestones,assignees,comments}/**", read, ""},
	{"GET", "/{branches,commits,compare,contents,git,tags,readme,license,languages,releases,tarball,zipball}/**", read,
		""},
	{"GET", "/{check-runs,check-suites,statuses,actions/runs,actions/jobs,actions/workflows}/**", read, ""},
	{"POST", "/issues", write, "a new issue"},
	{"POST", "/pulls", write, "a new pull request"},

	{"PUT POST", "/{pulls/*/merge,pulls/*/update-branch,merges,merge-upstream}", ask, "a merge"},
	// A comment is often a command to a bot that merges or deploys, and a label or a review its permission.
	{"POST PUT PATCH DELETE", "/{issues,pulls}/*/**", ask, "a comment, review or change to an issue or pull request"},
	{"POST PUT PATCH DELETE", "/{contents,git}/**", ask, "a change to files, branches or tags"},
	{"POST PATCH DELETE", "/releases/**", ask, "a change to a release"},
	{"POST", "/actions/{runs/*/rerun,runs/*/rerun-failed-jobs,runs/*/cancel,workflows/*/dispatches}", ask,
		"a workflow's start or end"},
}

// gitHubGeneral are the paths outside any repository that gh needs.
var gitHubGeneral = rules{{"GET", "/{,user,meta,rate_limit}", read, ""}}

// A gitHubAPI is the REST and GraphQL side of GitHub.
type gitHubAPI struct {
	*forge
	rest, graphQL path
	// owners caches the repositories that GraphQL's ids belong to.
	owners sync.Map
}

func (s *Set) addGitHub(targets []string) error {
	forges, err := parseForges("github", gitHubHome, targets)
	if err != nil {
		return err
	}
	for _, f := range forges {
		api, host := &gitHubAPI{forge: f, graphQL: path{"graphql"}}, "api."+f.host
		if isEnterpriseServer(f.host) {
			api.rest, api.graphQL, host = path{"api", "v3"}, path{"api", "graphql"}, f.host
		}
		variables := gitHubVariables(f.host)
		source, err := s.source(f.kind, f.host, "run gh auth login --hostname "+f.host+", or set "+variables[0],
			s.gitHubSource(f.host, f.repositories[0]))
		if err != nil {
			return err
		}
		filters := map[string]func([]byte) ([]byte, error){}
		for _, repository := range f.repositories {
			filters[pathOf(api.rest.String()+"/repos/"+repository).String()] = without("temp_clone_token")
		}
		s.add(&lender{name: f.kind, host: host, public: true, service: api, rules: s.saved[f.kind].rules,
			filters: filters},
			source, bearer)
		s.addGit(f, source, "x-access-token", ".github/workflows")
		s.conceal(variables...)
	}
	if host := forges[0].host; host != gitHubHome {
		s.set("GH_HOST", host)
	}
	return nil
}

func isEnterpriseServer(host string) bool {
	return host != gitHubHome && !strings.HasSuffix(host, ".ghe.com")
}

// gitHubVariables are those in which gh looks for a host's token.
func gitHubVariables(host string) []string {
	if isEnterpriseServer(host) {
		return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	}
	return []string{"GH_TOKEN", "GITHUB_TOKEN"}
}

func (s *Set) gitHubSource(host, repository string) credential.Source {
	env := s.config.Environ
	return credential.First(env.Variable(gitHubVariables(host)...),
		env.Program("gh", "auth", "token", "--hostname", host),
		env.Git(host, repository+".git"), env.Netrc(host))
}

// split returns the repository that a REST request names, if any, and the rest of its path.
func (g *gitHubAPI) split(r *request) (repository string, rest path, ok bool) {
	rest, ok = r.path.below(g.rest)
	if len(rest) >= 3 && rest[0] == "repos" {
		return rest[1] + "/" + rest[2], rest[3:], ok
	}
	return "", rest, ok
}

func (g *gitHubAPI) isGraphQL(r *request) bool {
	rest, ok := r.path.below(g.graphQL)
	return ok && len(rest) == 0 && r.Method == http.MethodPost
}

func (g *gitHubAPI) claims(r *request) bool {
	if repository, _, ok := g.split(r); ok && repository != "" {
		return g.find(repository) != ""
	}
	return g.isGraphQL(r) || g.judge(r).action != refuse
}

func (g *gitHubAPI) judge(r *request) verdict {
	repository, rest, ok := g.split(r)
	granted := g.find(repository)
	switch {
	case g.isGraphQL(r):
		return g.judgeGraphQL(r)
	case !ok:
		return verdict{}
	case repository == "" && rest.String() == "/search/issues" && r.onlyReads():
		if query, err := url.ParseQuery(r.URL.RawQuery); err == nil && len(query["q"]) == 1 &&
			g.confines(query.Get("q")) {
			return verdict{action: read}
		}
		return wideSearch
	case repository == "":
		return gitHubGeneral.judge(r, rest)
	case granted == "":
		return otherRepository(repository, g.grantFor)
	case len(rest) == 0: // in the spelling that its filter is kept under
		r.URL.Path, r.URL.RawPath = pathOf(g.rest.String()+"/repos/"+granted).String(), ""
	}
	v := gitHubRules.judge(r, rest)
	if v.deed != "" {
		v.deed += " in " + granted
	}
	return v
}

var wideSearch = verdict{deed: "its search could reach other repositories",
	cure: "search for repo:OWNER/REPO, without OR or NOT"}

// confines reports whether a search can find nothing outside the granted repositories.
func (g *gitHubAPI) confines(search string) bool {
	confined, quoted, depth := false, false, 0
	for word := range strings.SplitSeq(search, " ") {
		lower := strings.ToLower(word)
		repository, named := strings.CutPrefix(word, "repo:")
		if named && !quoted && depth == 0 && g.find(repository) != "" {
			confined = true
			continue
		}
		for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r < 'A' || r > 'Z' }) {
			if part == "OR" || part == "NOT" {
				return false
			}
		}
		for _, wider := range []string{"repo:", "org:", "user:", "owner:", `\`} {
			if strings.Contains(lower, wider) {
				return false
			}
		}
		for _, c := range word {
			switch {
			case c == '"':
				quoted = !quoted
			case c == '(' && !quoted:
				depth++
			case c == ')' && !quoted:
				depth--
			}
		}
	}
	return confined && !quoted && depth == 0
}
