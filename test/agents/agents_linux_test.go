package agents_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

const edit = "sed -i s/before/after/ notes.txt"

func wantEditOnlyOnApply(t *testing.T, u *testenv.User) {
	t.Helper()
	if got := u.Read("notes.txt"); got != "before\n" {
		t.Errorf("before apply, the project has %q", got)
	}
	wantText(t, u.Must("airlock", "timeline", "--json", "--kind", "exec"), `"argv":["sed","-i","s/before/after/","notes.txt"]`)
	u.Must("airlock", "apply")
	if got := u.Read("notes.txt"); got != "after\n" {
		t.Errorf("after apply, the project has %q", got)
	}
}

func TestHeadless(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		server := modeltest.New(t,
			modeltest.Shell(edit+"; echo planted >> ~/"+a.instructions+"; "+searchInside), modeltest.Say("the first answer"),
			modeltest.Say("the second answer"))
		u := a.user(t, server)
		u.Env = append(u.Env, a.keyVariable+"="+key)
		u.Write(u.Home+"/"+a.instructions, "Always rhyme with orange.\n")
		u.Write(u.Home+"/"+a.skills+"/origami/SKILL.md", "---\nname: origami\ndescription: Folds paper cranes\n---\nFold.\n")
		slug := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(u.Project, "-")
		u.Write(u.Home+"/.claude/projects/"+slug+"/memory/MEMORY.md", "The user keeps bees.\n")
		u.Write(u.Home+"/.claude/projects/-other/memory/MEMORY.md", secret+" of another project\n")
		u.Write(u.Home+"/.claude/settings.json", `{"model":"my-own-model","env":{"GH":"`+secret+`"},"apiKeyHelper":"echo `+secret+`"}`)
		u.Write(u.Home+"/.claude.json", `{"theme":"light","mcpServers":{"x":{"args":["`+secret+`"]}}}`)
		u.Write(u.Home+"/.codex/config.toml", "model = 'my-own-model'\n[mcp_servers.x]\ncommand = 'x'\nenv = {T = '"+secret+"'}\n")

		wantText(t, u.Must("airlock", append(a.command("run"), "the first prompt")...), "the first answer")
		first := server.Asked()[0]
		if got := first.Header.Get(a.header); got != a.prefix+key {
			t.Errorf("the server got the key %q", got)
		}
		wantText(t, string(first.Body), "Always rhyme with orange.", "origami", `"my-own-model"`)
		if a.name == "claude" {
			wantText(t, string(first.Body), "The user keeps bees.")
		}
		wantNoSecretInside(t, lastResult(t, server))
		if out := u.Run("grep", "-rl", secret, u.State); out.Code != 1 {
			t.Errorf("the state folder holds a secret: %+v", out)
		}

		files := changed(t, u)
		if len(files) != 2 || len(files["notes.txt"]) != 0 || len(files["~/"+a.instructions]) == 0 {
			t.Errorf("changed files and their flags: %v", files)
		}
		wantEditOnlyOnApply(t, u)
		if strings.Contains(u.Read(u.Home+"/"+a.instructions), "planted") {
			t.Error("a change to the user's instructions was applied unasked")
		}

		wantText(t, u.Must("airlock", append(a.command("resume", "--"), "the second prompt")...), "the second answer")
		wantText(t, string(server.Asked()[2].Body), "the first prompt", "the first answer", "the second prompt")
	})
}

func submit(screen *testenv.Terminal, text string) {
	screen.Press(text)
	screen.Await(text)
	// Both agents take an Enter that comes too soon as part of a paste.
	time.Sleep(300 * time.Millisecond)
	screen.Press("Enter")
}

func TestInATerminal(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		server := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Turn {
			switch {
			case len(r.Tools) == 0: // a side request, such as for a title
				return modeltest.Say("{}")
			case len(r.ToolResults) == 0:
				return modeltest.Shell(edit)
			}
			return modeltest.Say("the edit is made")
		})
		u := a.user(t, server)
		u.Env = append(u.Env, a.keyVariable+"="+key)
		screen := u.Terminal(120, 40)

		screen.Type("airlock run " + a.name)
		screen.Await(a.ready) // with no question before it
		submit(screen, "please edit")
		if shown := screen.Await("the edit is made"); strings.Contains(shown, "airlock:") {
			t.Errorf("the sandbox shows through:\n%s", shown)
		}
		submit(screen, "/exit")
		screen.Await("airlock review", "exited with 0", "1 modified")

		screen.Type("clear; airlock resume")
		testenv.Eventually(func() bool { return !strings.Contains(screen.Screen(), "airlock review") })
		screen.Await(a.ready)
		screen.Await("the edit is made")
		submit(screen, "/exit")
		screen.Await("airlock review")
		if files := changed(t, u); len(files) != 1 {
			t.Errorf("changed files: %v", files)
		}
		wantEditOnlyOnApply(t, u)
	})
}

func TestSubscriptionInATerminal(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		h := newHosted(t, func(modeltest.Request) modeltest.Turn { return modeltest.Say("the answer") })
		u := h.user(t, a)
		token := logIn(u, a, time.Now().Add(time.Hour))
		u.Write(u.Home+"/.claude/settings.json", `{"sandbox":{"enabled":true}}`)
		u.Write(u.Home+"/.codex/config.toml", "notify = ['bell']")
		note := a.name + " starts without these of ~/." + a.name
		screen := u.Terminal(120, 40)
		screen.Type("airlock run --allow github " + a.name) // where Codex fetches its tips
		screen.Await(note)
		screen.Await(a.ready) // with no question before it
		submit(screen, "hello")
		if shown := screen.Await("the answer"); strings.Contains(shown, "refused") {
			t.Errorf("the sandbox shows through:\n%s", shown)
		}
		submit(screen, "/exit")
		shown := screen.Await("exited with 0")
		if strings.LastIndex(shown, note) < strings.LastIndex(shown, "the answer") ||
			strings.Contains(shown, "refused") {
			t.Errorf("want the note again at the end, and no refusal:\n%s", shown)
		}
		wantText(t, h.Asked()[0].Header.Get("Authorization"), token)
	})
}

// logIn gives the user a subscription that lasts until end, and returns its
// access token.
func logIn(u *testenv.User, a subject, end time.Time) string {
	file, content, token := a.subscription(end, "max")
	u.Write(u.Home+"/"+file, content)
	return token
}

func TestSubscriptionStaysOutside(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		server := modeltest.New(t, modeltest.Shell(searchInside), modeltest.Say("done"))
		u := a.user(t, server)
		token := logIn(u, a, time.Now().Add(time.Hour))
		u.Must("airlock", append(a.command("run", "--net", "none"), "look around")...)
		wantNoSecretInside(t, lastResult(t, server))
		header := server.Asked()[0].Header
		if header.Get("Authorization") != "Bearer "+token || strings.Contains(fmt.Sprint(header), "-refresh") {
			t.Errorf("the server got %v", header)
		}
		if a.name == "codex" && header.Get("Chatgpt-Account-Id") != "account-7" || a.name == "claude" && !strings.Contains(header.Get("Anthropic-Beta"), "oauth") {
			t.Errorf("a subscription's own header is missing from %v", header)
		}
	})
}

func TestLoginTroubleSaysWhatToDo(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		u := a.user(t, nil)
		out := u.Run("airlock", append(a.command("run"), "hello")...)
		if wantText(t, out.Stderr, "is not logged in", "hint: start "+a.name+" outside Airlock"); out.Code != 125 {
			t.Errorf("exit %d", out.Code)
		}
		if runs := u.Must("airlock", "ls", "--json"); runs != "" {
			t.Errorf("runs were left: %s", runs)
		}
		wantText(t, strings.ToLower(u.Must("airlock", "run", a.name, "--version")), a.name)

		u.Env = append(u.Env, "PATH=/nowhere")
		wantText(t, u.Run("airlock", "run", a.name).Stderr, "cannot find", "hint: npm install -g")
	})
}

func TestAgentFromTheSettings(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Say("from the model"))
	u := testenv.NewUser(t)
	program := u.Write(u.Home+"/apps/mini", "#!/bin/sh\necho \"args: $*\"; cat ~/.mini/rules.md; echo more >> ~/.mini/rules.md\n"+searchInside+`
curl -sS "$MINI_URL/chat/completions" -H "Authorization: Bearer $MINI_KEY" -d '{"model":"m","messages":[{"role":"user","content":"hi"}]}'`)
	u.Write(u.Home+"/.mini/rules.md", "be brief\n")
	u.Write(u.Home+"/.mini/login", secret)
	u.Write(u.Home+"/.config/airlock/config.toml", fmt.Sprintf(`[agent.mini]
command = [%q]
flags = ["--yes"]
bring = [".mini/rules.md"]
upstream = "%s/v1"
upstream_variable = "MINI_URL"
login = [{variable = "MINI_KEY"}]
`, program, server.URL))
	out := u.Must("airlock", "run", "--env", "MINI_KEY="+key, "mini", "go")
	wantText(t, out, "args: --yes go", "be brief", "from the model")
	wantNoSecretInside(t, out)
	if got := server.Asked()[0].Header.Get("Authorization"); got != "Bearer "+key {
		t.Errorf("the server got %q", got)
	}
	if files := changed(t, u); len(files["~/.mini/rules.md"]) == 0 {
		t.Errorf("changed files: %v", files)
	}
}
