package console_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

const shop = "def total(prices):\n    result = 0\n    for price in prices:\n        result += price\n    return result\n"

func exists(u *testenv.User, name string) bool {
	_, err := os.Lstat(filepath.Join(u.Project, name))
	return err == nil
}

func TestTheRunsPage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("shop.py", shop)
	u.Write("old.txt", "old\n")
	u.Write("agent.sh", `sed -i 's/return result/return round(result, 2)/' shop.py; rm old.txt
mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml
curl -s -m 5 http://packages.example.invalid/ || true`)
	s := serve(t, u)
	b := open(t, s, "runs")
	b.see("main", "No runs yet")
	finish := hold(t, u, "rounding", "sh agent.sh", "cp shop.py notes.md")
	b.see("table", "rounding", "running")
	b.click("rounding")
	b.see(".tree", "sed -i", "shop.py", "packages.example.invalid")
	if nested := b.text(".tree details details details"); !strings.Contains(nested, "rm old.txt") || strings.Contains(nested, "cp shop.py notes.md") {
		t.Errorf("below the script there is:\n%s", nested)
	}
	finish()
	b.see(".tree .touch", "notes.md")
	b.see("h1", "finished")
	b.look("timeline")

	b.click("Events")
	b.enter("input[type=search]", "old.txt")
	b.until("the events are not narrowed", func() bool { return b.count("tbody tr") == 2 })
	b.see("tbody", "delete", "rm old.txt")
	b.look("events")

	b.click("Changes")
	b.see(".changes", "Flagged: your CI runs it", "+    return round(result, 2)", "Last changed by")
	b.click("notes.md")
	b.look("changes")
	b.click("Apply 2 changes")
	b.see("#delivery", "Applied 2 changes", "VERIFIED")
	if !strings.Contains(u.Read("shop.py"), "round") || exists(u, "old.txt") || exists(u, "notes.md") || exists(u, ".github") {
		t.Error("what was applied is not what was ticked")
	}
	b.click(".github/workflows/ci.yml")
	b.click("Apply 1 change, 1 flagged")
	b.see("#delivery", "Applied 1 change")
	wantText(t, u.Read(".github/workflows/ci.yml"), "on: push")
	b.look("applied")
	b.click("Undo")
	b.see("#delivery", "Undid")
	if exists(u, ".github") || exists(u, "old.txt") {
		t.Error("Undo did not take back its one file")
	}
	b.click("Undo all")
	b.see("#delivery", "Undid 2 changes")
	if u.Read("shop.py") != shop || u.Read("old.txt") != "old\n" {
		t.Error("the project is not as it was")
	}

	mine := strings.Replace(shop, "return result", "return int(result)", 1)
	u.Write("shop.py", mine)
	b.click("Tick unflagged")
	b.click("Apply 3 changes")
	b.see("#delivery", "Applied 2 changes, with 1 conflict", "shop.py")
	if !exists(u, "notes.md") || exists(u, "old.txt") {
		t.Error("the page names changes that were not made")
	}
	if u.Read("shop.py") != mine {
		t.Error("the user's edit was lost")
	}
	b.click("Runs")
	b.see("table", "flagged", "finished")
	b.look("runs")
}

func TestCommitsAndIgnoredFilesHaveTicksOfTheirOwn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write(".gitignore", "build/\n")
	u.Write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
	u.Must("sh", "-c", "git init -qb main && git add . && git commit -qm first")
	u.Must("airlock", "run", "--name", "r", "--", "sh", "-ec", "seq 1500 > a; git add a; git commit -qm second; mkdir build; echo 1 > build/out")
	b := open(t, serve(t, u), "runs/r/changes")
	b.see("main", "Ignored by git: 1 file", "Bring the commits home")
	b.click("Show more of 502 lines")
	b.see(".lines > :last-child", "+1500")
	b.click("Apply 1 change")
	b.see("#delivery", "Branch main has moved")
	if log := u.Must("git", "log", "--format=%s"); log != "second\nfirst\n" || exists(u, "build") {
		t.Errorf("the log is %q, and build exists: %v", log, exists(u, "build"))
	}
	b.click("build/")
	b.click("Apply 1 change")
	b.until("the ignored folder was not applied", func() bool { return exists(u, "build/out") })
	b.click("Undo all")
	b.see("#delivery", "Undid")
	if log := u.Must("git", "log", "--format=%s"); log != "first\n" || exists(u, "a") || exists(u, "build") {
		t.Errorf("after the undo the log is %q, beside %q", log, u.Must("ls"))
	}

	// An undo does not overtake an apply that is slow on its way.
	eval[bool](b, `() => {
		const send = fetch, gate = Promise.withResolvers()
		window.letThrough = gate.resolve
		window.sent = []
		window.fetch = async (url, init) => {
			if (url.endsWith("/apply")) await gate.promise
			if (init.method === "POST") sent.push(url.split("/").at(-1))
			return send(url, init)
		}
		return !document.querySelector("#delivery").replaceChildren()
	}`)
	b.click("Apply 1 change")
	b.click("Undo all")
	eval[bool](b, `() => !letThrough()`)
	b.until("the buttons stay busy", func() bool { return b.count("[aria-busy]") == 0 })
	if sent := eval[string](b, `() => sent.join()`); sent != "apply,undo" || exists(u, "a") {
		t.Errorf("the page sent %s, and the project has %q", sent, u.Must("ls"))
	}
	wantText(t, b.text("#delivery"), "Undid 1 change")
}

func TestHostileNamesAndContentStayText(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	names := []string{markup, "a\u202etxt.sh", "two\nlines", "\x1b[2Jclear", "bad\xff", "bad\xfe", "__proto__", "100%25 #?&.txt", `"]`, strings.Repeat("long", 60)}
	u.Must("airlock", slices.Concat([]string{"run", "--name", "hostile", "--", "sh", "-c", `for name; do printf '%s\n' "in $name" > "$name"; done`, "sh"}, names)...)
	b := open(t, serve(t, u), "runs/hostile")
	b.see(".tree", markup, `a\u202etxt.sh`, `two\nlines`, `\x1b[2Jclear`)
	b.look("hostile-timeline")
	b.click("Events")
	b.see("tbody", markup, `two\nlines`)
	b.look("hostile-events")
	b.click("Changes")
	b.see(".changes", markup, `a\u202etxt.sh`, `two\nlines`, `bad\xff`, `bad\xfe`)
	eval[bool](b, `() => !document.querySelectorAll(".change details").forEach(d => d.open = true)`)
	b.until("a file's lines are missing", func() bool { return b.count(".lines") == len(names) && b.count(".lines:empty") == 0 })
	b.see(".lines", "+in "+markup, "+in 100%25 #?&.txt", "+in __proto__")
	b.look("hostile-changes")

	b.click("Tick none")
	for _, name := range []string{`bad\xff`, `two\nlines`, markup} {
		b.click(name)
	}
	b.until("Apply is not ready", func() bool { return eval[bool](b, `() => !document.querySelector("main .primary").disabled`) })
	b.click(b.text("main .primary"))
	b.see("#delivery", "Applied 3 changes")
	for _, name := range names {
		if want := name == "bad\xff" || name == "two\nlines" || name == markup; exists(u, name) != want {
			t.Errorf("%q is in the project: %v", name, !want)
		}
	}
}

func TestRunsThroughTheAPI(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := serve(t, u)
	finish := hold(t, u, "r", "echo 1 > a; echo 1 > .envrc", "echo 2 > b")
	wantText(t, s.must("GET /v1/runs", nil).body, `"status":"running"`)
	var seen struct{ Digest string }
	s.must("GET /v1/runs/r/diff", nil).into(t, &seen)
	s.must("POST /v1/runs/r/apply", object{"digest": seen.Digest})
	if !exists(u, "a") {
		t.Error("a live run was not applied")
	}
	s.must("POST /v1/runs/r/undo", nil)
	finish()

	s.refused(409, "no longer those that were listed", "POST /v1/runs/r/apply", object{"digest": seen.Digest})
	s.refused(400, `unknown field \"file\"`, "POST /v1/runs/r/apply", object{"file": []string{"a"}})
	s.refused(400, "not among", "POST /v1/runs/r/apply", object{"files": []string{"../a"}})
	s.refused(400, "empty", "POST /v1/runs/r/undo", object{"files": []string{}})
	s.must("POST /v1/runs/r/apply", object{"files": []string{}})
	if exists(u, "a") {
		t.Fatal("a refused or empty apply changed the project")
	}
	wantText(t, s.must("GET /v1/runs/r", nil).body, `"status":"finished"`)
	wantText(t, s.must("GET /v1/runs/r/tree", nil).body, `/b"`)
	wantText(t, s.must("GET /v1/runs/r/events?kind=write&q=envrc", nil).body, `"total":1}`)
	wantText(t, s.must("GET /v1/runs/r/lines?path=b", nil).body, `"+2"`)
	if got, want := s.must("GET /v1/runs/r/patch", nil).body, u.Must("airlock", "diff", "r"); got != want {
		t.Errorf("the API's patch is\n%s\nand the command's\n%s", got, want)
	}
	wantText(t, s.must("POST /v1/runs/r/apply", nil).body, `"held":[{"path":".envrc"`)
	if !exists(u, "a") || !exists(u, "b") || exists(u, ".envrc") {
		t.Error("apply with no names did not take exactly the unflagged files")
	}
	s.must("POST /v1/runs/r/undo", nil)
	if exists(u, "a") {
		t.Error("undo left a file")
	}
	s.refused(404, "no such process", "GET /v1/runs/r/tree?branch=9.9", nil)
	s.refused(400, "kind of event", "GET /v1/runs/r/events?kind=x", nil)
	s.refused(404, "nonesuch", "GET /v1/runs/nonesuch", nil)
}
