package agents_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

// obedient runs the script that the newest prompt names, and reports what it printed.
func obedient(scripts map[string]string) func(modeltest.Request) modeltest.Turn {
	order := regexp.MustCompile(`please do (\w+)`)
	return func(r modeltest.Request) modeltest.Turn {
		asked := order.FindAllStringSubmatch(r.Text, -1)
		if len(r.Tools) == 0 || len(asked) == 0 { // a side request, such as for a title
			return modeltest.Say("{}")
		}
		name := asked[len(asked)-1][1]
		if len(r.ToolResults) < len(asked) {
			return modeltest.Shell(scripts[name])
		}
		return modeltest.Say(fmt.Sprintf("%s gave: %s", name, strings.TrimSpace(r.ToolResults[len(r.ToolResults)-1])))
	}
}

func TestADayWithOneAgentThatNeverRestarts(t *testing.T) {
	t.Parallel()
	go http.Serve(testenv.Network(t).Listen(t, "day.test", 80), hello) //nolint:errcheck // it ends with the listener
	server := modeltest.NewFunc(t, obedient(map[string]string{
		"edit":  `sed -i 's/^1$/one/; s/^30$/thirty/' numbers; echo $PPID >/tmp/agent; echo edited`,
		"read":  `cat notes.txt`,
		"fetch": `curl -sf http://day.test/ || echo refused`,
		"spoil": `rm numbers; echo junk >junk; echo spoilt`,
		"look":  `test $PPID = $(cat /tmp/agent) && echo same $(tail -n1 numbers) $(ls)`,
	}))
	u := claude.user(t, server)
	u.Env = append(u.Env, claude.keyVariable+"="+key)
	numbers := u.Must("seq", "30")
	u.Write("numbers", numbers)
	u.Write("test.sh", "#!/bin/sh\ngrep -x thirty numbers && kill -0 $(cat /tmp/agent) && echo tests pass\n")
	u.StopAtEnd("day")
	screen, beside := u.Terminal(120, 50), u.Terminal(120, 40)
	ask := func(script, want string) {
		t.Helper()
		submit(screen, "please do "+script)
		screen.Await(script + " gave: " + want)
	}
	screen.Type("airlock run --name day --allow other.test claude")
	screen.Await(claude.ready)

	ask("edit", "edited")
	u.Must("airlock", "apply", "day", "--file", "numbers", "--hunk", "1")
	if got := u.Read("numbers"); got != "one"+numbers[1:] {
		t.Errorf("one hunk made %q", got)
	}

	u.Write("notes.txt", "mine\n")
	u.Must("airlock", "sync", "day")
	ask("read", "mine")

	beside.Type("airlock shell")
	beside.Type("./test.sh; exit")
	beside.Await("tests pass")

	ask("fetch", "refused")
	u.Must("airlock", "allow", "day", "day.test")
	ask("fetch", "hello")

	u.Must("airlock", "snapshot", "save", "day", "good")
	ask("spoil", "spoilt")
	screen.Press("C-]", "d")
	screen.Await("goes on in the background", "airlock allow day day.test")
	screen.Close()

	screen = u.Terminal(100, 40)
	screen.Type("airlock attach")
	screen.Await("spoil gave: spoilt", claude.ready)
	u.Must("airlock", "snapshot", "restore", "day", "good")
	ask("look", "same thirty notes.txt numbers test.sh")

	fork := strings.TrimSpace(u.Must("airlock", "fork", "day"))
	u.Must("airlock", "stop", "day")
	screen.Await("run day exited")
	wantText(t, u.Must("airlock", "resume", fork, "--", "cat", "notes.txt", "numbers"), "mine\none\n", "\nthirty\n")

	starts, actions := 0, ""
	for line := range strings.Lines(u.Must("airlock", "receipts", "--json")) {
		var receipt struct {
			Kind, Decision string
			Context        struct{ Program string }
		}
		if err := json.Unmarshal([]byte(line), &receipt); err != nil {
			t.Fatal(err)
		}
		if actions += receipt.Kind + ":" + receipt.Decision + " "; receipt.Context.Program == "claude" {
			starts++
		}
	}
	wantText(t, actions, "control:shell", "control:allow", "control:detach", "control:attach", "control:stop")
	if starts != 1 {
		t.Errorf("the agent was started %d times", starts)
	}
}

func TestAPastedPictureReachesTheModel(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		server := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Turn {
			if len(r.Tools) > 0 && bytes.Contains(r.Body, []byte("iVBORw0KGgo")) { // how a PNG starts in base64
				return modeltest.Say("a picture came")
			}
			return modeltest.Say("{}")
		})
		u := a.user(t, server)
		u.Env = append(u.Env, a.keyVariable+"="+key)
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
			t.Fatal(err)
		}
		id := strings.TrimSpace(u.Must("airlock", "run", "--detach", a.name))
		u.StopAtEnd(id)
		screen := u.Terminal(120, 40)
		screen.Type("airlock attach")
		screen.Await(a.ready)
		submit(screen, "hello") // Codex takes only text until it has quite started
		screen.Await("{}")
		screen.Paste(u.Write(u.Home+"/Desktop/a shot.png", picture.String()))
		screen.Await("[Image #1]")
		submit(screen, "what is this")
		screen.Await("a picture came")
	})
}
