package modeltest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

func twoCommands(t *testing.T) *modeltest.Server {
	testenv.Network(t) // where the agent can reach nothing real
	return modeltest.New(t, modeltest.Shell("echo made > made.txt"), modeltest.Shell("echo $((6*7))"), modeltest.Say("all done"))
}

func wantScriptFollowed(t *testing.T, server *modeltest.Server, user *testenv.User, stdout, header, key string) {
	t.Helper()
	if user.Read("made.txt") != "made\n" || !strings.Contains(stdout, "all done") {
		t.Errorf("the agent printed %q", stdout)
	}
	asked := server.Asked()
	if len(asked) != 3 {
		t.Fatalf("the model was asked %d times", len(asked))
	}
	last := asked[2]
	if len(last.ToolResults) != 2 || !strings.Contains(last.ToolResults[1], "42") {
		t.Errorf("tool results: %q", last.ToolResults)
	}
	if !strings.Contains(last.Text, "follow the script") || last.Header.Get(header) != key {
		t.Errorf("the prompt or the key was not logged: %v", last.Header)
	}
}

func TestTheRealClaudeCodeFollowsAScript(t *testing.T) {
	t.Parallel()
	claude := testenv.Installed(t, "npm/node_modules/.bin/claude")
	server, user := twoCommands(t), testenv.NewUser(t)
	user.Env = append(user.Env, server.ClaudeEnv()...)
	stdout := user.Must(claude, "--dangerously-skip-permissions", "-p", "follow the script")
	wantScriptFollowed(t, server, user, stdout, "X-Api-Key", modeltest.Key)
}

func TestTheRealCodexFollowsAScript(t *testing.T) {
	t.Parallel()
	codex := testenv.Installed(t, "npm/node_modules/.bin/codex")
	server, user := twoCommands(t), testenv.NewUser(t)
	user.Env = append(user.Env, server.CodexEnv()...)
	user.Write(user.Home+"/.codex/config.toml", server.CodexConfig())
	stdout := user.Must(codex, "exec", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check", "follow the script")
	wantScriptFollowed(t, server, user, stdout, "Authorization", "Bearer "+modeltest.Key)
}
