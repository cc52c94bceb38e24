package agents_test

import (
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
)

func TestTheAgentIsToldWhereItIs(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		server := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Turn { return modeltest.Say("done") })
		u := a.user(t, server)
		u.Env = append(u.Env, a.keyVariable+"="+key)
		u.Write(u.Home+"/"+a.instructions, "the user's own lines\n")
		for _, settings := range []string{"", "developer_instructions = 'more of the own lines'\n"} {
			u.Write(u.Home+"/.codex/config.toml", "model = 'scripted'\n"+settings)
			before := len(server.Asked())
			u.Must("airlock", append(a.command("run", "--name", "told", "--allow", "one.test"), "hello")...)
			asked := string(server.Asked()[before].Body)
			wantText(t, asked, "the user's own lines", "Airlock sandbox", "locked to: one.test", "airlock allow told HOST")
			if files := changed(t, u); len(files) > 0 {
				t.Errorf("changed files: %v", files)
			}
			u.Must("airlock", "rm", "told")
			if a.name != "codex" {
				break
			} else if settings != "" {
				wantText(t, asked, "more of the own lines")
			}
		}
	})
}
