package fix_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/testenv"
)

// withAgents gives a user the real Claude Code and Codex, and a scripted provider.
func withAgents(t *testing.T, u *testenv.User, server *modeltest.Server) {
	bin := filepath.Dir(testenv.Installed(t, "npm/node_modules/.bin/codex"))
	u.Env = append(u.Env, "PATH="+bin+":"+filepath.Dir(testenv.Tool(t, "node"))+":/usr/bin:/bin",
		"ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+modeltest.Key, "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY="+modeltest.Key)
	u.Write(u.Home+"/.codex/config.toml", "model = 'scripted'\n")
}

func TestRealAgentsReproduceAndFix(t *testing.T) {
	t.Parallel()
	answer, _ := json.Marshal(calcAnswer())
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newCalc(t)
			site := testenv.Network(t).Listen(t, name+".test", 80)
			server := modeltest.New(t,
				modeltest.Shell(fmt.Sprintf("cat > airlock-answer.json <<'END'\n%s\nEND", answer)), say("Handed in."),
				modeltest.Shell(`sed -i 's|n // 2|int(n / 2)|' calc.py; ls; env | grep -c 'dummy-ke[y]'; curl -sm 20 http://`+site.Addr().String()), say("Mended."),
			)
			withAgents(t, u, server)
			doc := runFix(t, u, "--text", calcReport, "--agent", name)
			expectFix(t, doc, fix.Fixed, "")
			last := server.Asked()[len(server.Asked())-1]
			contains(t, last.Text, calcReport)
			contains(t, strings.Join(last.ToolResults, ""), "test_calc.py\n0\nairlock: ", "locked")
			if strings.Contains(string(last.Body), "9731") || strings.Contains(string(last.Body), "airlock-answer") || doc.Claim != "Mended." {
				t.Errorf("the fixer saw the cases, or its claim is %q", doc.Claim)
			}
		})
	}
}

func TestAgentsStepsAreBounded(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	server := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Turn { return modeltest.Shell("true") })
	withAgents(t, u, server)
	expectFix(t, runFix(t, u, append(withChecks, "--agent", "codex", "--max-steps", "2")...), fix.NotFixed, "budget of 2 steps")
	if n := len(server.Requests()); n != 2 {
		t.Errorf("the provider got %d requests", n)
	}
}
