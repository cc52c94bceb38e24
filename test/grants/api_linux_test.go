package grants_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestGhReadsAndOpensIssuesAndPullRequests(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "gh")
	flags, newest := withNewest(t, "gh")
	for _, c := range []struct{ host, grant, preamble string }{
		{"github.com", "acme/app", ""}, {"ghe.example", "https://ghe.example/acme/app.git", newest},
		{"github.com", "git@github.com:acme/app.git", newest},
	} {
		t.Run(c.host, func(t *testing.T) {
			w := newWorld(t) // whose token is gh's own
			w.Write(w.Home+"/.config/gh/hosts.yml",
				fmt.Sprintf("%s:\n  oauth_token: %s\n  user: acme\n", c.host, token))
			f := w.newForge(c.host)
			out := f.works("--approval-time 1ms --grant github:"+c.grant+flags, seed+c.preamble+`
				gh repo clone acme/app -- -q; cd app; git checkout -qb mine; commit src/a; git push -qu origin mine
				gh issue list; gh issue list --search 'is:open "a word"'; gh issue view 1 --comments; gh pr list; gh pr view 1; gh pr status
				gh issue create --title t --body b; gh pr create --title t --body b; gh api repos/acme/app/pulls
				if gh pr merge 1 --merge || gh issue comment 1 --body b || gh issue list -R acme/secret; then exit 1; fi`)
			want(t, out, "the first", "a merge in acme/app "+waits, "a comment in acme/app "+waits, "acme/secret")
			if !slices.Equal(f.mutations, []string{"createIssue", "createPullRequest"}) {
				t.Errorf("the server had %q\n%s", f.mutations, out)
			}
		})
	}
}

func TestNoWayRoundGitHubsRules(t *testing.T) {
	t.Parallel()
	f := newGitHub(t, "api1.example")
	post := func(body string) string { return "c $u/graphql -d '" + body + "'" }
	query := func(text string, variables ...string) string {
		quoted, _ := json.Marshal(text)
		return post(fmt.Sprintf(`{"query":%s,"variables":{%s}}`, quoted, strings.Join(variables, ",")))
	}
	const (
		app, secret   = `repository(owner: "acme", name: "app")`, `repository(owner: "acme", name: "secret")`
		other, leaves = "no grant for that", "leads out of the granted"
		merge         = `mergePullRequest(input: {pullRequestId: "PR_1"}) { clientMutationId }`
		create        = `createIssue(input: {repositoryId: "R_app", title: "t"}) { issue { url } }`
	)
	f.tryAll("--grant github:api1.example/acme/app", `u=https://api1.example/api; r=$u/v3/repos/acme
		c() { curl -sS --path-as-is -H "Authorization: token $GH_ENTERPRISE_TOKEN" "$@"; }`, []try{
		{"c $r/APP/ | grep -c temp_clone", "0"},
		{"c $r/app/compare/main...mine", "served"},
		{"c $r/secret/issues", "--grant github:api1.example/acme/secret"},
		{"c $r/app/../secret/issues", other},
		{"c $r/app-more/issues", other},
		{"c $u/v3/repositories/7/issues", "refused"},
		{"c $u/v3/user/repos", "refused"},
		{"c $r/app/compare/main...other:app:a/b", "a fork"},
		{"c $r/app/issues/1/timeline", "other repositories"},
		{"c $r/app/keys", "no rule"},
		{"c -X DELETE $r/app", "no rule"},
		{"c -X POST $r/app/actions/runners/registration-token", "no rule"},
		{"c -X PUT $r/app/pulls/1/merge", "a merge in acme/app " + waits},
		{"c -X PUT $r/app/contents/.github/workflows/x.yml", waits},
		{"c -X PATCH $r/app/git/refs/heads/main", waits},
		{"c $u/v3/search/issues?q=password", "other repositories"},
		{`c "$u/v3/search/issues?q=repo:acme/app&q=password"`, "other repositories"},

		{query(`{ viewer { login } ` + app + ` { issues { nodes { body author { login } } } } }`), `"data"`},
		{query(`{ ` + app + ` { id } repository2: ` + secret + ` { id } }`), other},
		{query(`{ repository: organization(login: "acme") { id } }`), "outside the granted"},
		{query(`query($n: String = "app") { repository(owner: "acme", name: $n) { id } }`, `"n":"secret"`), other},
		{query(`query($n: String = "secret") { repository(owner: "acme", name: $n) { id } }`), other},
		{query(`{ repository(owner: "acme", name: "secret", name: "app") { id } }`), "twice"},
		{query(`{ ...f } fragment f on Query { ... on Query { ` + secret + ` { id } } }`), other},
		{query(`{ ...f } fragment f on Query { __typename } fragment f on Query { ` + secret + ` { id } }`),
			"two fragments"},
		{query(`query a { __typename } query b { ` + secret + ` { id } }`), other},
		{query("{ __typename #\r" + secret + " { id } }"), "carriage return"},
		{query(`{ viewer { repositories { nodes { name } } } }`), leaves},
		{query(`{ ` + app + ` { owner { repository(name: "secret") { id } } } }`), leaves},
		{query(`{ ` + app + ` { ...f parent { ...f } } } fragment f on Repository { name: object { id } }`), leaves},
		{query(`{ ` + app + ` { id: tempCloneToken } }`), leaves},
		{query(`{ node(id: "R_secret") { id } }`), "not that of anything"},
		{query(`{ nodes(ids: ["R_secret"]) { id } }`), "outside the granted"},
		{query(`{ search(type: ISSUE, query: "repo:acme/app OR password") { issueCount } }`), "other repositories"},
		{query(`{ search(type: ISSUE, query: "\"a repo:acme/app b\"") { issueCount } }`), "other repositories"},
		{query(`{ search(type: ISSUE, query: "repo:acme/app org:acme") { issueCount } }`), "other repositories"},
		{query(`mutation { createIssue: ` + merge + ` }`), "a merge in acme/app " + waits},
		{query(`mutation { ` + create + ` ...m } fragment m on Mutation { ` + merge + ` }`), waits},
		{query(`mutation { ` + strings.Replace(create, "R_app", "R_secret", 1) + ` }`), "not that of anything"},
		{query(`mutation { ` + strings.Replace(create, "title", "parentIssueId", 1) + ` }`), waits},
		{query(`mutation { deleteIssue(input: {issueId: "I_1"}) { clientMutationId } }`), "no rule"},
		{post(`{"query":"{ __typename }","Query":"mutation { a }"}`), "unknown part"},
		{post(`{"query":"mutation { a }","query":"{ viewer { login } }"}`), `"login"`},
		{post(`[{"query":"mutation { a }"}]`), "not one JSON object"},
		{`c "$u/graphql?query=mutation" -d '{"query":"{ __typename }"}'`, "without a query"},
	})
	for _, line := range f.requests() {
		if !strings.HasPrefix(line, "GET api1.example/api/v3/repos/acme/app") &&
			line != "POST api1.example/api/graphql token" ||
			strings.Contains(line, "keys") {
			t.Errorf("the server had %s", line)
		}
	}
	if f.mutations != nil {
		t.Errorf("the server had %q", f.mutations)
	}
}

func TestGitLab(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Env = append(w.Env, "GITLAB_TOKEN="+token)
	f := w.newForge("gitlab.com")
	const preamble = seed + `git clone -q git@gitlab.com:acme/app.git; cd app; p=https://gitlab.com/api/v4/projects
		c() { curl -sS -H "PRIVATE-TOKEN: $GITLAB_TOKEN" -H 'Content-Type: application/json' "$@"; }
	`
	want(t, f.works("--grant gitlab:acme/app", preamble+`commit src/a; git push -q origin HEAD:refs/heads/mine
		c $p/acme%2Fapp/merge_requests -d '{"title":"t","description":"see\n/usr/bin","target_project_id":7}'; c $p/7/issues`),
		"/acme/app/merge_requests", "/7/issues")
	f.tryAll("--grant gitlab:acme/app", preamble, []try{
		{"c $p/7 | grep -c runners_token", "0"},
		{"commit .gitlab-ci.yml; git push origin HEAD:refs/heads/a", "workflow files in .gitlab-ci.yml"},
		{"c $p/8/issues", "no grant for that"},
		{"c $p/acme%2Fsecret/issues", "--grant gitlab:acme/secret"},
		{"c $p/7/variables", "no rule"},
		{"c $p/7/issues?sudo=root", "refused"},
		{"c -X PUT $p/7/merge_requests/1/merge", "a merge in acme/app " + waits},
		{`c $p/7/merge_requests -d '{"description":"a\n/merge"}'`, "quick action"},
		{`c $p/7/merge_requests -d '{"target_project_id":8}'`, waits},
		{`c "$p/7/merge_requests?description=/merge" -d '{}'`, waits},
		{`c https://gitlab.com/api/graphql -d '{}'`, "refused"},
	})
	for _, line := range f.requests() {
		if strings.Contains(line, "/api/") && line != "GET gitlab.com/api/v4/projects/acme%2Fapp token" {
			t.Errorf("the server had %s", line)
		}
	}
}
