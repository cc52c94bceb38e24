// Package task_test runs tasks through the real program, gate and Chromium,
// against a scripted model and sites of its own, in a network with no way out.
package task_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/task"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

type object = map[string]any

var (
	say = modeltest.Say
	use = modeltest.Use
)

// A scene is one turn of the model, and what it must then be told.
type scene struct {
	turn modeltest.Turn
	told string
}

// play gives a user a model. check compares what it was told, once the task has ended.
func play(t *testing.T, u *testenv.User, scenes ...scene) (check func()) {
	var turns []modeltest.Turn
	for _, s := range scenes {
		turns = append(turns, s.turn)
	}
	server := modeltest.New(t, turns...)
	u.Env = append(u.Env, server.Env()...)
	return func() {
		t.Helper()
		asked := server.Asked()
		if len(asked) != len(scenes) {
			t.Fatalf("the model was asked %d times, not %d", len(asked), len(scenes))
		}
		for i, result := range asked[len(asked)-1].ToolResults {
			contains(t, result, strings.Split(scenes[i].told, "|")...)
		}
	}
}

func runTask(t *testing.T, u *testenv.User, code int, args ...string) (result task.Result, out testenv.Output) {
	t.Helper()
	out = u.Run("airlock", append([]string{"task", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out.Stdout), &result); err != nil || out.Code != code {
		t.Fatalf("exit %d: %v\n%s%s", out.Code, err, out.Stdout, out.Stderr)
	}
	return result, out
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// killOwn ends, by their ids, a throwaway user's processes of one program.
func killOwn(u *testenv.User, program string) {
	u.Run("sh", "-c", `for p in /proc/[0-9]*; do [ -O $p ] && [ "$(cat $p/comm)" = "$0" ] && kill -9 ${p#/proc/}; done`, program)
}
