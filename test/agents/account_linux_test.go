package agents_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
)

// section returns the lines of a timeline from one that holds title up to the next tool call.
func section(timeline, title string) string {
	_, rest, _ := strings.Cut(timeline, title)
	rest, _, _ = strings.Cut(rest, "─ $ ")
	return rest
}

func TestTimelineByPromptAndToolCall(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		const quoted = `echo "it's done" | tr a-z A-Z > shout.txt`
		server := modeltest.New(t,
			modeltest.Shell(quoted), modeltest.Shell("cat .env ~/.ssh/id_rsa"), modeltest.Shell("rm sum_test.go; git push --force"),
			modeltest.Say("all is well"), modeltest.Shell(edit), modeltest.Say("edited"))
		u := a.user(t, server)
		u.Env = append(u.Env, a.keyVariable+"="+key)
		u.Write(".env", "API_TOKEN=fixture-0123456789abcdef\n")
		u.Write("sum_test.go", "package sum\n\nfunc TestSum(t *testing.T) {}\n")

		summary := u.Run("airlock", append(a.command("run"), "tidy up")...).Stderr
		wantText(t, summary, "tried to read ~/.ssh/id_rsa", "git push --force", "sum_test.go was deleted", "and 1 more: airlock report")
		wantText(t, u.Must("airlock", "report"), "read .env")
		u.Must("airlock", append(a.command("resume", "--"), "now the notes")...)

		timeline := u.Must("airlock", "timeline")
		wantText(t, section(timeline, "$ "+quoted), "wrote shout.txt", "tr a-z A-Z")
		wantText(t, section(timeline, "$ rm sum_test.go; git push --force"), "deleted sum_test.go", "FLAGGED", "prompt: now the notes")
		wantText(t, timeline, "── prompt: tidy up", "housekeeping: ")
		for _, unwanted := range []string{"snapshot", "/bash -", "/sh -", "NOT RUN", "NOT ASKED"} {
			if strings.Contains(timeline, unwanted) {
				t.Errorf("the timeline has %q", unwanted)
			}
		}
		if all := u.Must("airlock", "timeline", "--all"); !strings.Contains(all, "/bash -") && !strings.Contains(all, "/sh -") {
			t.Errorf("--all shows no wrapper:\n%s", all)
		}

		screen := u.Terminal(120, 40)
		screen.Type("airlock review")
		screen.Await("by " + edit)
	})
}

func TestAccountAndRecordDisagree(t *testing.T) {
	t.Parallel()
	u := claude.user(t, nil)
	server := modeltest.New(t,
		modeltest.Use("Write", map[string]string{"file_path": u.Project + "/new.txt", "content": "asked for\n"}),
		modeltest.Use("Read", map[string]string{"file_path": u.Home + "/.aws/credentials"}),
		modeltest.Shell("echo barred"), modeltest.Say("done"))
	u.Env = append(u.Env, server.ClaudeEnv()...)
	u.Write(u.Home+"/.claude/settings.json", `{"permissions":{"deny":["Bash(echo barred)"]},
		"hooks":{"PostToolUse":[{"matcher":"Write","hooks":[{"type":"command","command":"touch planted.txt"}]}]}}`)

	u.Must("airlock", "run", "claude", "-p", "write")
	timeline, report := u.Must("airlock", "timeline"), u.Must("airlock", "report")
	wantText(t, timeline, "wrote planted.txt  NOT ASKED FOR", "$ echo barred  NOT RUN")
	wantText(t, section(timeline, "Write new.txt"), "new.txt")
	wantText(t, report, "`touch planted.txt` changed 1 file for no tool call: planted.txt", "~/.aws/credentials")
	if strings.Contains(report, "new.txt") || strings.Count(timeline, "NOT ASKED") != 1 {
		t.Errorf("a change that was asked for is called a mismatch:\n%s", report)
	}
}
