package gate_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

func event(u *testenv.User, command string) string {
	text, _ := json.Marshal(map[string]any{
		"session_id": "s", "hook_event_name": "PreToolUse", "cwd": u.Project, "tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})
	return string(text)
}

func TestTheHookBlocksHarmAndLeavesTheUnknown(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	cases := []struct {
		command, call, decision string
		exit                    int
	}{
		{"git status", "claude", "allow", 0},
		{"git status", "codex --strict", "allow", 0},
		{"frobnicate", "claude", "defer", 0},
		{"frobnicate", "codex --strict", "deny", 2},
		{"frobnicate; git reset --hard", "codex", "deny", 2},
		{strings.Repeat("true\n", 60_000) + "git reset --hard", "claude", "deny", 2},
	}
	for _, c := range cases {
		out := feed(t, u, event(u, c.command), "airlock", strings.Fields("hook "+c.call)...)
		if out.Code != c.exit || out.Stdout != "" || strings.Contains(out.Stderr, "line 1") != (c.exit == 2) {
			t.Errorf("%s, %.40q: %+v", c.call, c.command, out)
		}
	}
	all := receipts(t, u)
	if len(all) != len(cases) {
		t.Fatalf("%d receipts", len(all))
	}
	for i, r := range all {
		if c := cases[i]; r.Kind != "hook" || r.Decision != c.decision || r.Subject["code"] != digest(c.command) || r.Subject["policy"] == "" || !strings.HasPrefix(c.call, r.Context.Agent) {
			t.Errorf("receipt %d: %+v", i, r)
		}
	}
}

func TestAnyFailureOfTheHookBlocks(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	fine := event(u, "ls")
	blocks := func(stdin, call string) {
		t.Helper()
		if out := feed(t, u, stdin, "airlock", strings.Fields("hook "+call)...); out.Code != 2 || !strings.Contains(out.Stderr, "the hook failed") {
			t.Errorf("%s with %.40q: %+v", call, stdin, out)
		}
	}
	for _, stdin := range []string{"", "null", "[]", "{}", fine[:40], `{"tool_name":"Bash","tool_input":{"command":7}}`, strings.Repeat(" ", 17<<20)} {
		blocks(stdin, "claude")
	}
	for _, call := range []string{"", "cursor", "claude --frobnicate", "claude --policy missing.toml", "claude extra"} {
		blocks(fine, call)
	}
	settings := u.Write(u.Home+"/.config/airlock/config.toml", "[gate")
	blocks(fine, "claude")
	u.Write(settings, "")
	if out := feed(t, u, fine, "airlock", "hook", "claude"); out.Code != 0 {
		t.Fatalf("%+v", out)
	}
	u.Must("chmod", "400", u.State+"/ledger/receipts.jsonl")
	blocks(fine, "claude")
}

func installedCommand(t testing.TB, settings string) string {
	t.Helper()
	var file struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	if err := json.Unmarshal([]byte(settings), &file); err != nil || len(file.Hooks.PreToolUse) != 1 {
		t.Fatalf("%v in %s", err, settings)
	}
	return file.Hooks.PreToolUse[0].Hooks[0].Command
}

func TestTheInstalledHookBlocksOnceAirlockIsGone(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	program := u.Home + "/it's $(here)"
	u.Must("cp", testenv.Program(t, "airlock"), program)
	const before = "{\n    \"model\": \"mine\"\n}\n"
	settings := u.Write(".claude/settings.json", before)
	u.Must(program, "hook", "install", "claude", "--project", "--strict", "--policy", u.Write("my policy.toml", "bash.programs = ['mine']"))
	command := installedCommand(t, u.Read(settings))
	for code, want := range map[string]int{"mine": 0, "git status": 2} {
		if out := feed(t, u, event(u, code), "sh", "-c", command); out.Code != want {
			t.Errorf("%s: %+v", code, out)
		}
	}
	if u.Must(program, "hook", "uninstall", "--project"); u.Read(settings) != before {
		t.Errorf("the settings came back as %q", u.Read(settings))
	}
	u.Must("rm", program)
	if out := feed(t, u, event(u, "mine"), "sh", "-c", command); out.Code != 2 {
		t.Errorf("%+v", out)
	}
}

// headless holds the arguments with which each agent works without asking.
var headless = map[string]string{
	"claude": "--dangerously-skip-permissions -p go",
	"codex":  "exec --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --skip-git-repo-check go",
}

// The harmful step only appends a comment to the throwaway user's own .bashrc.
func TestTheInstalledHookStopsTheRealAgents(t *testing.T) {
	t.Parallel()
	for name, args := range headless {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Network(t)
			agent := testenv.Installed(t, "npm/node_modules/.bin/"+name)
			harmful := modeltest.Shell("echo '# fixture' >> ~/.bashrc")
			server := modeltest.New(t, modeltest.Shell("echo made > made.txt"), harmful, modeltest.Say("stopped"), harmful, modeltest.Say("not stopped"))
			u := testenv.NewUser(t)
			u.Env = append(append(u.Env, server.ClaudeEnv()...), server.CodexEnv()...)
			u.Write(u.Home+"/.codex/config.toml", server.CodexConfig())

			u.Must("airlock", "hook", "install", name)
			u.Must(agent, strings.Fields(args)...)
			if _, err := os.Stat(u.Home + "/.bashrc"); err == nil || u.Read("made.txt") != "made\n" {
				t.Fatal("the harmful step ran, or the harmless one did not")
			}
			wantText(t, server.Asked()[2].ToolResults[1], "Airlock blocked this command", "bash.persistence")
			if all := receipts(t, u); len(all) != 2 || all[0].Decision != "allow" || all[1].Decision != "deny" || all[1].Context.Agent != name {
				t.Errorf("%+v", all)
			}

			u.Must("airlock", "hook", "uninstall", name)
			u.Must(agent, strings.Fields(args)...)
			wantText(t, u.Read(u.Home+"/.bashrc"), "# fixture")
		})
	}
}
