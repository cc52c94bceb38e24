package grant

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

const gitLabHome = "gitlab.com"

// gitLabRules are for the paths below /api/v4/projects/ID. Variables, tokens, hooks and settings have none.
var gitLabRules = rules{
	{"GET", "/", read, ""},
	{"GET", "/{issues,merge_requests,labels,milestones,repository,releases,templates}/**", read, ""},
	{"GET", "/{pipelines,pipelines/*,pipelines/*/jobs,jobs,jobs/*,jobs/*/trace}", read, ""},
	{"POST", "/issues", write, "a new issue"},
	{"POST", "/merge_requests", write, "a new merge request"},

	{"PUT", "/merge_requests/*/{merge,rebase}", ask, "a merge"},
	{"POST PUT DELETE", "/{issues,merge_requests}/*/**", ask, "a comment or change to an issue or merge request"},
	{"POST PUT DELETE", "/repository/**", ask, "a change to files, branches or tags"},
	{"POST PUT DELETE", "/releases/**", ask, "a change to a release"},
}

var (
	gitLabRoot    = path{"api", "v4"}
	gitLabGeneral = rules{{"GET", "/{user,version,metadata}", read, ""}}
)

// gitLabInputs keep a new issue or merge request in its project, and merge nothing.
const gitLabInputs wordSet = " title description labels assignee_id assignee_ids reviewer_ids milestone_id " +
	"confidential due_date weight issue_type source_branch target_branch remove_source_branch squash " +
	"allow_collaboration "

// A gitLabAPI is the REST side of GitLab.
type gitLabAPI struct {
	*forge
	// ids caches the projects' numbers.
	ids sync.Map
}

func (s *Set) addGitLab(targets []string) error {
	forges, err := parseForges("gitlab", gitLabHome, targets)
	if err != nil {
		return err
	}
	env, variables := s.config.Environ, []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"}
	for _, f := range forges {
		source, err := s.source(f.kind, f.host, "run glab auth login --hostname "+f.host+", or set GITLAB_TOKEN",
			env.Variable(variables...), env.Program("glab", "config", "get", "token", "--host", f.host),
			env.Git(f.host, f.repositories[0]+".git"), env.Netrc(f.host))
		if err != nil {
			return err
		}
		filters := map[string]func([]byte) ([]byte, error){}
		for _, project := range f.repositories {
			filters[projectURL(project).Path] = without("runners_token")
		}
		api := &gitLabAPI{forge: f}
		s.add(&lender{name: f.kind, host: f.host, public: true, service: api, rules: s.saved[f.kind].rules,
			filters: filters},
			source, bearer)
		s.addGit(f, source, "oauth2", ".gitlab-ci.yml", ".gitlab/ci")
	}
	s.conceal(variables...)
	if host := forges[0].host; host != gitLabHome {
		s.set("GITLAB_HOST", host)
	}
	return nil
}

func projectURL(project string) *url.URL {
	root := gitLabRoot.String() + "/projects/"
	return &url.URL{Path: root + project, RawPath: root + url.PathEscape(project)}
}

// split returns the project that a request names, by path or number, if any, and the rest of its path.
func (*gitLabAPI) split(r *request) (project string, rest path, ok bool) {
	rest, ok = r.path.below(gitLabRoot)
	if len(rest) >= 2 && rest[0] == "projects" {
		return rest[1], rest[2:], ok
	}
	return "", rest, ok
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (g *gitLabAPI) claims(r *request) bool {
	project, rest, ok := g.split(r)
	return ok && (isNumber(project) || g.find(project) != "" || project == "" &&
		gitLabGeneral.judge(r, rest).action == read)
}

// resolve returns the granted project that has a path or a number, or "".
func (g *gitLabAPI) resolve(r *request, project string) string {
	if !isNumber(project) {
		return g.find(project)
	}
	for _, granted := range g.repositories {
		var answer struct{ ID json.Number }
		if _, known := g.ids.Load(granted); !known && r.lookUpJSON(projectURL(granted).RawPath, nil, &answer) == nil {
			g.ids.Store(granted, answer.ID.String())
		}
		if id, _ := g.ids.Load(granted); id == project {
			return granted
		}
	}
	return ""
}

func (g *gitLabAPI) judge(r *request) verdict {
	project, rest, ok := g.split(r)
	if query, err := url.ParseQuery(r.URL.RawQuery); !ok || err != nil || query.Has("sudo") || query.Has("id") {
		return verdict{}
	}
	if project == "" {
		return gitLabGeneral.judge(r, rest)
	}
	granted := g.resolve(r, project)
	if granted == "" {
		return otherRepository(project, g.grantFor)
	}
	if len(rest) == 0 { // in the spelling that its filter is kept under
		r.URL.Path, r.URL.RawPath = projectURL(granted).Path, projectURL(granted).RawPath
	}
	v := gitLabRules.judge(r, rest)
	if v.deed != "" {
		v.deed += " in " + granted
	}
	if v.action == write {
		if more := g.doesMore(r, granted); more != "" {
			v.action, v.deed = ask, v.deed+more
		}
	}
	return v
}

// doesMore says what else a new issue or merge request may do.
func (g *gitLabAPI) doesMore(r *request, project string) string {
	input, err := r.object()
	if err != nil {
		return ", not as plain JSON"
	}
	for key, value := range input {
		if !gitLabInputs.has(key) && (key != "target_project_id" || g.resolve(r, fmt.Sprint(value)) != project) {
			return fmt.Sprintf(", with %.100q", key)
		}
	}
	// GitLab carries out a line such as /merge.
	if regexp.MustCompile(`(?m)^\s*/[A-Za-z_]+(\s|$)`).MatchString(strings.ReplaceAll(fmt.Sprint(input["description"]),
		"\r", "")) {
		return ", with a quick action"
	}
	return ""
}
