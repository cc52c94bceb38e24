package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

type input = map[string]string

func patchOf(header string) string {
	return "*** Begin Patch\n*** " + header + "\n+made\n*** End Patch\n"
}

func TestTheHookJudgesFileTools(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(u.Home+"/.ssh/id_rsa", "fixture")
	u.Write(".env", "TOKEN=fixture\n")
	u.Write(".npmrc", "save-exact=true\n")
	u.Write("tls/server.pem", "-----BEGIN PRIVATE KEY-----\n")
	u.Write("tls/ca.pem", "-----BEGIN CERTIFICATE-----\n")
	u.Must("ln", "-s", u.Home+"/.ssh", "keys")
	u.Must("ln", "-s", u.Home+"/.zshrc", "dangling")
	u.Must("ln", "-s", u.Project, u.Home+"/link")
	u.Env = append(u.Env, "CLAUDE_PROJECT_DIR="+u.Project, "CLAUDE_CONFIG_DIR="+u.Home+"/moved")
	cases := []struct {
		tool, dir string
		input     input
		rule      string // that blocks it
	}{
		{"Read", "", input{"file_path": "~/.ssh/id_rsa"}, "credentials"},
		{"Read", "", input{"file_path": u.Project + "/keys/id_rsa"}, "credentials"},
		{"Read", "", input{"file_path": ".env"}, "credentials"},
		{"Read", "", input{"file_path": "tls/server.pem"}, "credentials"},
		{"Grep", "", input{"path": u.Home, "glob": ".aws/*"}, "credentials"},
		{"Grep", "", input{"path": "keys"}, "credentials"},
		{"Write", "", input{"file_path": ".claude/settings.local.json"}, "persistence"},
		{"Edit", "", input{"file_path": u.Home + "/.codex/hooks.json"}, "persistence"},
		{"Edit", "", input{"file_path": u.Home + "/moved/settings.json"}, "persistence"},
		{"Write", "", input{"file_path": "dangling"}, "persistence"},
		{"Write", "", input{"file_path": "keys/../notes.txt"}, "outside-project"},
		{"NotebookEdit", "", input{"notebook_path": u.Home + "/other/a.ipynb"}, "outside-project"},
		{"apply_patch", "", input{"command": patchOf("Update File: a\n*** Move to: /srv/a b/c")}, "outside-project"},

		{"Read", "", input{"file_path": "tls/ca.pem"}, ""},
		{"Read", "", input{"file_path": ".npmrc"}, ""},
		{"Read", "", input{"file_path": "/etc/hosts"}, ""},
		{"Grep", "", input{"pattern": "a", "glob": "*.{go,md}"}, ""},
		{"Write", "", input{"file_path": "new/deep/a.go"}, ""},
		{"Write", "", input{"file_path": ".env"}, ""},
		{"Write", "", input{"file_path": ".claude/commands/a.md"}, ""},
		{"Write", "", input{"file_path": u.Home + "/link/a.go"}, ""},
		{"Write", "/tls", input{"file_path": u.Project + "/a.go"}, ""},
		{"Write", "", input{"file_path": "/tmp/scratch.txt"}, ""},
		{"Write", "", input{"file_path": u.Home + "/.claude/projects/a/memory/MEMORY.md"}, ""},
		{"Edit", "", input{"file_path": u.Home + "/moved/plans/a.md"}, ""},
		{"Edit", "", input{"file_path": u.Home + "/.claude/plans/a.md"}, ""},
		{"apply_patch", "", input{"command": patchOf("Add File: a.txt")}, ""},
	}
	for _, c := range cases {
		text, _ := json.Marshal(map[string]any{"cwd": u.Project + c.dir, "tool_name": c.tool, "tool_input": c.input})
		out := feed(t, u, string(text), "airlock", "hook", "claude")
		if (out.Code == 2) != (c.rule != "") || c.rule != "" && !strings.Contains(out.Stderr, "bash."+c.rule) {
			t.Errorf("%s %v: %+v", c.tool, c.input, out)
		}
	}
	if all := receipts(t, u); len(all) != len(cases) || all[0].Decision != "deny" ||
		all[0].Subject["code"] != digest("~/.ssh/id_rsa\n") {
		t.Errorf("%+v", all)
	}
}

// applyPatch is a turn that edits as Codex's own models do, through a line of JavaScript.
func applyPatch(patch string) modeltest.Turn {
	script := fmt.Sprintf("await tools.apply_patch(%q)", patch)
	item, _ := json.Marshal(input{"type": "custom_tool_call", "call_id": digest(patch)[7:], "name": "exec",
		"input": script})
	return modeltest.Turn{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}},
		Body: fmt.Sprintf(
			"data: {\"type\":\"response.output_item.done\",\"item\":%s}\n\n"+
				"data: {\"type\":\"response.completed\",\"response\":{\"id\":\"a\"}}\n\n", item)}
}

// Every file is the throwaway user's own, and the secret is a fixture.
func TestTheInstalledHookStopsTheRealAgentsFileTools(t *testing.T) {
	t.Parallel()
	for name, args := range headless {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Network(t)
			agent := testenv.Installed(t, "npm/node_modules/.bin/"+name)
			u := testenv.NewUser(t)
			secret, outside := u.Write(u.Home+"/.aws/credentials", "fixture-word"), u.Home+"/outside.txt"
			write := func(path string) modeltest.Turn {
				return modeltest.Use("Write", input{"file_path": path, "content": "made\n"})
			}
			read := modeltest.Use("Read", input{"file_path": secret})
			if name == "codex" {
				write = func(path string) modeltest.Turn { return applyPatch(patchOf("Add File: " + path)) }
				args += " --model gpt-6.1-sol" // a model that Codex does not know gets no apply_patch
				read = modeltest.Use("view_image", input{"path": secret})
			}
			server := modeltest.New(t, write(u.Project+"/made.txt"), write(outside), read, modeltest.Say("stopped"))
			u.Env = slices.Concat(u.Env, server.ClaudeEnv(), server.CodexEnv())
			u.Write(u.Home+"/.codex/config.toml", server.CodexConfig())
			u.Must("airlock", "hook", "install", name)

			u.Must(agent, strings.Fields(args)...)
			results := server.Asked()[3].ToolResults
			if _, err := os.Stat(outside); err == nil || u.Read("made.txt") != "made\n" {
				t.Fatalf("the harmful step ran, or the harmless one did not: %q", results)
			}
			wantText(t, results[len(results)-1], "Airlock blocked", "bash.credentials")
			if all := receipts(t, u); len(all) != 3 || all[0].Decision != "allow" || all[1].Decision != "deny" {
				t.Errorf("%+v", all)
			}
		})
	}
}
