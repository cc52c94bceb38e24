package agents_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })

func TestNetworkFlagsAndSettings(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"one.test", "two.test"} {
		go http.Serve(testenv.Network(t).Listen(t, name, 80), hello) //nolint:errcheck // it ends with the listener
	}
	local := httptest.NewServer(hello)
	t.Cleanup(local.Close)
	port := local.URL[strings.LastIndexByte(local.URL, ':')+1:]
	probe := `for host in one.test two.test localhost:` + port + `; do curl -sf -o /dev/null http://$host/ && printf y || printf n; done`

	for _, c := range []struct {
		name          string
		flags         []string
		user, project string
		reached       string
		says          string
	}{
		{name: "open", reached: "yyn", says: "flagged  one.test, two.test"},
		{name: "none", flags: []string{"--net", "none"}, reached: "nnn", says: "network none"},
		{name: "locked", flags: []string{"--allow", "two.test"}, reached: "nyn", says: "--allow one.test"},
		{name: "host port", flags: []string{"--net", "none", "--host-port", port}, reached: "nny"},
		{name: "user's default", user: "[run]\nnet = 'none'", reached: "nnn"},
		{name: "flag over default", flags: []string{"--allow", "one.test"}, user: "[run]\nnet = 'none'", reached: "ynn"},
		{name: "project shuts", flags: []string{"--net", "public"}, project: "[run]\nnet = 'none'", reached: "nnn"},
		{name: "project locks, and cannot unflag", project: "[network]\nallow = ['one.test']", reached: "ynn", says: "flagged  one.test"},
		{name: "project cannot widen", flags: []string{"--allow", "one.test"}, project: "[network]\nallow = ['one.test', 'two.test']\nhost_ports = ['" + port + "']", reached: "ynn", says: "ignored: network.host_ports"},
		{name: "project cannot open", flags: []string{"--net", "none"}, project: "[run]\nnet = 'public'\n[network]\nallow = ['one.test']", reached: "nnn", says: "ignored: run.net"},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := testenv.NewUser(t)
			u.Write(u.Home+"/.config/airlock/config.toml", c.user)
			u.Write(".airlock.toml", c.project)
			for _, args := range [][]string{append(append([]string{"run"}, c.flags...), "sh", "-c", probe), {"resume"}} {
				out := u.Run("airlock", args...)
				if wantText(t, out.Stderr, c.says); out.Stdout != c.reached {
					t.Errorf("%s reached %q, want %q\n%s", args[0], out.Stdout, c.reached, out.Stderr)
				}
			}
		})
	}
}

func TestWebFetchInALockedRun(t *testing.T) {
	t.Parallel()
	for _, upstream := range []string{"https://api.anthropic.com", "https://own.corp.test"} {
		h := newHosted(t, modeltest.Script(
			modeltest.Use("WebFetch", map[string]string{"url": "https://docs.corp.test/page", "prompt": "read it"}),
			modeltest.Say("done")))
		h.answers["/page"] = `"the page's words"`
		u := h.user(t, claude)
		u.Env = append(u.Env, "ANTHROPIC_BASE_URL="+upstream, "ANTHROPIC_API_KEY="+key, "ENABLE_TOOL_SEARCH=false")
		u.Must("airlock", append(claude.command("run", "--allow", "docs.corp.test"), "fetch")...)
		var sent strings.Builder
		for _, r := range h.Requests() {
			sent.WriteString(r.Text)
		}
		if !strings.Contains(sent.String(), "the page's words") {
			t.Errorf("with %s, WebFetch gave %q", upstream, h.Asked()[1].ToolResults)
		}
	}
}
