package agents_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestLoginIsRenewedOnTheHost(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		users := make(chan *testenv.User, 1)
		file, expired, _ := a.subscription(time.Now().Add(-time.Minute), "max")
		h := newHosted(t, func(r modeltest.Request) modeltest.Turn {
			if len(r.ToolResults) > 0 {
				return modeltest.Say("done")
			}
			// The night passes while the agent works.
			if err := os.WriteFile((<-users).Home+"/"+file, []byte(expired), 0o600); err != nil {
				t.Error(err)
			}
			return modeltest.Shell(searchInside)
		})
		u := h.user(t, a)
		u.Write(u.Home+"/.codex/config.toml", "model = 'scripted'\n")
		u.Env = append(u.Env, "OPENAI_API_KEY="+key)
		// Nothing of the project's may run on the host.
		u.Write(".claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ~/ran"}]}]}}`)
		first := logIn(u, a, time.Now().Add(time.Hour))
		users <- u

		wantText(t, u.Must("airlock", append(a.command("run", "--net", "none"), "work all night")...), "done")
		asked := h.Asked()
		if len(asked) != 2 || asked[0].Header.Get("Authorization") != "Bearer "+first ||
			!strings.HasSuffix(asked[1].Header.Get("Authorization"), "-renewed1") {
			t.Fatalf("the model was asked %d times, last with %v", len(asked), asked[len(asked)-1].Header)
		}
		wantNoSecretInside(t, asked[1].ToolResults[0])
		wantText(t, u.Read(u.Home+"/"+file), refreshToken(1))
		if _, err := os.Stat(u.Home + "/ran"); err == nil {
			t.Error("the project's hook ran on the host")
		}
	})
}

func TestExpiredLoginIsRenewedAtTheStart(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		h := newHosted(t, func(modeltest.Request) modeltest.Turn { return modeltest.Say("done") })
		u := h.user(t, a)
		logIn(u, a, time.Now().Add(-time.Hour))
		u.Must("airlock", append(a.command("run"), "hello")...)
		wantText(t, h.Asked()[0].Header.Get("Authorization"), "-renewed1")

		logIn(u, a, time.Now().Add(-time.Hour)) // with the refresh token that is spent
		out := u.Run("airlock", append(a.command("run"), "hello")...)
		if wantText(t, out.Stderr, "expired", "hint: start "+a.name+" outside Airlock"); out.Code != 125 {
			t.Errorf("exit %d", out.Code)
		}
	})
}
