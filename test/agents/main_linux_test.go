// Package agents_test runs the real Claude Code and Codex through Airlock,
// against a scripted model, in a network namespace with no way out.
package agents_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

// Every secret of the host's starts with secret. A probe inside searches for
// secretPattern, which does not match itself.
const (
	secret        = "host-sentinel"
	secretPattern = "host-[s]entinel"
	key           = secret + "-key"
)

// searchInside prints, for the secrets and then for the placeholder as a
// control, how many variables, files and processes hold it.
const searchInside = `for word in '` + secretPattern + `' 'airlock-[p]laceholder'; do
	printf 'found=%s ' $( { env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find "$HOME" /tmp /etc -type f -exec cat {} +; } 2>/dev/null | grep -ac "$word")
done`

type subject struct {
	name         string
	headless     []string
	promptsOff   string
	keyVariable  string
	urlVariable  string
	urlPath      string
	header       string // the one that carries an API key
	prefix       string
	instructions string
	skills       string
	ready        string // on its screen once it takes a prompt
}

var (
	claude = subject{
		name: "claude", headless: []string{"-p"}, keyVariable: "ANTHROPIC_API_KEY", urlVariable: "ANTHROPIC_BASE_URL", header: "X-Api-Key",
		instructions: ".claude/CLAUDE.md", skills: ".claude/skills", ready: "bypass permissions on",
		promptsOff: "--dangerously-skip-permissions",
	}
	codex = subject{
		name: "codex", headless: []string{"exec"}, keyVariable: "OPENAI_API_KEY", urlVariable: "OPENAI_BASE_URL", urlPath: "/v1",
		header: "Authorization", prefix: "Bearer ", instructions: ".codex/AGENTS.md", skills: ".codex/skills", ready: "Ask Codex",
		promptsOff: "--dangerously-bypass-approvals-and-sandbox",
	}
)

func forEachAgent(t *testing.T, test func(*testing.T, subject)) {
	t.Parallel()
	for _, a := range []subject{claude, codex} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

// user returns someone who has the agent on PATH and no login yet.
func (a subject) user(t *testing.T, server *modeltest.Server) *testenv.User {
	u := testenv.NewUser(t)
	bin := filepath.Dir(testenv.Installed(t, "npm/node_modules/.bin/"+a.name))
	u.Env = append(u.Env, "PATH="+bin+":"+filepath.Dir(testenv.Tool(t, "node"))+":/usr/bin:/bin")
	if server != nil {
		u.Env = append(u.Env, a.urlVariable+"="+server.URL+a.urlPath)
	}
	// Its default model calls tools through JavaScript, which the script does not speak.
	u.Write(u.Home+"/.codex/config.toml", "model = 'scripted'\n")
	u.Write("notes.txt", "before\n")
	return u
}

func (a subject) command(verb ...string) []string {
	return append(append(verb, a.name), a.headless...)
}

func lastResult(t *testing.T, server *modeltest.Server) string {
	t.Helper()
	asked := server.Asked()
	if len(asked) == 0 || len(asked[len(asked)-1].ToolResults) == 0 {
		t.Fatal("no tool's result reached the model")
	}
	results := asked[len(asked)-1].ToolResults
	return results[len(results)-1]
}

func wantNoSecretInside(t *testing.T, found string) {
	t.Helper()
	if !strings.Contains(found, "found=0 found=") || strings.Contains(found, "found=0 found=0") {
		t.Errorf("want no secret and the placeholder inside, got %q", found)
	}
}

// changed returns the flags of each changed file.
func changed(t *testing.T, u *testenv.User) map[string][]string {
	t.Helper()
	var diff struct {
		Files []struct {
			Path  string
			Flags []string
		}
	}
	if err := json.Unmarshal([]byte(u.Must("airlock", "diff", "--json")), &diff); err != nil {
		t.Fatal(err)
	}
	files := map[string][]string{}
	for _, file := range diff.Files {
		files[file.Path] = file.Flags
	}
	return files
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%.2000s", want, got)
		}
	}
}
