package grants_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/airlock/airlock/internal/testenv"
)

// A forge is real git behind a mock of GitHub's and GitLab's APIs. It has the
// private repositories acme/app and acme/secret, and the public open/lib.
type forge struct {
	*world
	root string
	// mutations are those that reached it.
	mutations []string
}

const seed = `export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@a.invalid GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@a.invalid
commit() { mkdir -p "$(dirname "$1")"; seq 300 >"$1"; echo "$RANDOM $2" >>"$1"; git add -A; git commit -qm "$1"; }
`

func (w *world) newForge(host string) *forge {
	f := &forge{world: w, root: w.t.TempDir()}
	f.onServer(`git init -q -b main work; cd work; commit README; commit .github/workflows/ci.yml; commit .gitlab-ci.yml
		echo 'module ` + host + `/acme/app' >go.mod; echo 'package app; const Word = "private"' >app.go
		for i in $(seq 40); do echo $i >file$i; done; commit src/a; git tag v1.0.0; git branch release
		for r in acme/app acme/secret open/lib; do git clone -q --bare . ../$r.git; git -C ../$r.git config http.receivepack true; done
		git checkout -qb fork; commit .github/workflows/fork.yml; git push -q ../acme/app.git HEAD:refs/pull/1/head; git checkout -q main`)
	git := &cgi.Handler{Path: testenv.Tool(w.t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{
			"GIT_PROJECT_ROOT=" + f.root, "GIT_HTTP_EXPORT_ALL=1",
		}}
	serve := func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // CGI needs the length
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		switch {
		case strings.HasSuffix(r.URL.Path, "/graphql"):
			f.graphQL(rw, body)
		case r.Host != host || strings.HasPrefix(r.URL.Path, "/api/"):
			rw.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(rw, `{"id":7,"served":%q,"temp_clone_token":"t","runners_token":"t","installed_version":"3.17.0"}`, r.URL.Path)
		case r.URL.RawQuery == "go-get=1":
			fmt.Fprintf(rw, `<meta name="go-import" content="%s%s git https://%[1]s%[2]s.git">`, host, r.URL.Path)
		default:
			git.ServeHTTP(rw, r)
		}
	}
	w.serve(host, 443, func(rw http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/open/") {
			serve(rw, r)
		} else {
			private(serve)(rw, r)
		}
	})
	w.serve("api."+host, 443, private(serve))
	return f
}

func (f *forge) onServer(script string) string {
	f.t.Helper()
	cmd := exec.Command("bash", "-ec", seed+script)
	cmd.Dir, cmd.Env = f.root, []string{"PATH=" + filepath.Dir(testenv.Tool(f.t, "git")) + ":/usr/bin:/bin",
		"HOME=" + f.root}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func (f *forge) refs() string { return f.onServer("git -C acme/app.git for-each-ref") }

// graphQL answers any query in its own shape, from a table of values.
func (f *forge) graphQL(w http.ResponseWriter, body []byte) {
	var request struct {
		Query     string
		Variables map[string]any
	}
	_ = json.Unmarshal(body, &request) // and then the query is empty
	document, err := parser.ParseQuery(&ast.Source{Input: request.Query})
	if err != nil || len(document.Operations) == 0 {
		http.Error(w, "bad query", http.StatusBadRequest)
		return
	}
	values := map[string]any{
		"id": "R_app", "name": "app", "login": "acme", "nameWithOwner": "acme/app", "hasIssuesEnabled": true,
		"viewerPermission": "WRITE", "number": 1, "title": "the first", "state": "OPEN", "mergeStateStatus": "CLEAN",
		"url": "https://github.com/acme/app/pull/1", "baseRefName": "main", "headRefName": "release", "totalCount": 1,
	}
	if request.Variables["id"] == "R_secret" {
		values["nameWithOwner"] = "acme/secret"
	}
	var fill func(ast.SelectionSet, string, map[string]any) map[string]any
	fill = func(set ast.SelectionSet, parent string, into map[string]any) map[string]any {
		for _, selection := range set {
			switch s := selection.(type) {
			case *ast.InlineFragment:
				fill(s.SelectionSet, parent, into)
			case *ast.FragmentSpread:
				fill(document.Fragments.ForName(s.Name).SelectionSet, parent, into)
			case *ast.Field:
				switch {
				case s.Name == "name" && parent == "defaultBranchRef":
					into[s.Alias] = "main"
				case s.Name == "__typename" && parent == "issueOrPullRequest":
					into[s.Alias] = "Issue"
				case s.SelectionSet == nil:
					into[s.Alias] = values[s.Name]
				case s.Name == "nodes" && parent == "issues":
					into[s.Alias] = []any{fill(s.SelectionSet, s.Name, map[string]any{})}
				case s.Name == "nodes" || s.Name == "fields" || s.Name == "enumValues" || s.Name == "reactionGroups" ||
					strings.HasSuffix(s.Name, "Templates") || s.Name == "edges":
					into[s.Alias] = []any{}
				case s.Name == "parent" || s.Name == "autoMergeRequest":
					into[s.Alias] = nil
				default:
					into[s.Alias] = fill(s.SelectionSet, s.Name, map[string]any{})
				}
			}
		}
		return into
	}
	operation := document.Operations[0]
	data := fill(operation.SelectionSet, "", map[string]any{})
	for name := range data {
		if operation.Operation == ast.Mutation {
			f.mu.Lock()
			f.mutations = append(f.mutations, name)
			f.mu.Unlock()
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}
