package agents_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

// uncompared are the headers that differ between any two runs outside too, or belong to one hop.
var uncompared = []string{
	"Accept-Encoding", "Connection", "Proxy-Connection", "Content-Length",
	"X-Claude-Code-Session-Id", "X-Claude-Code-Prompt-Id", "X-Client-Request-Id",
	"Session-Id", "Thread-Id", "X-Codex-Window-Id", "X-Codex-Turn-Metadata", "X-Codex-Installation-Id",
}

// traits lists what is compared of a request, as sorted lines.
func traits(r modeltest.Request) []string {
	lines := []string{"upstream " + r.Host, "path " + r.Path, "model " + r.Model}
	for field := range strings.SplitSeq(r.Query, "&") {
		lines = append(lines, "query "+field)
	}
	for _, tool := range r.Tools {
		lines = append(lines, "tool "+tool)
	}
	for name, values := range r.Header {
		for value := range strings.SplitSeq(strings.Join(values, ","), ",") {
			if slices.Contains(uncompared, name) {
				continue
			}
			lines = append(lines, name+": "+strings.TrimSpace(value))
		}
	}
	slices.Sort(lines)
	return lines
}

// differences marks with - what only the request from outside has, and with + what only the one from inside has.
func differences(outside, inside []string) (lines []string) {
	for mark, pair := range map[string][2][]string{"-": {outside, inside}, "+": {inside, outside}} {
		for _, line := range pair[0] {
			if !slices.Contains(pair[1], line) {
				lines = append(lines, mark+line)
			}
		}
	}
	return lines
}

func TestInsideIsLikeOutside(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		for _, s := range setups(a) {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				s.compare(t, a)
			})
		}
	})
}

func (s setup) compare(t *testing.T, a subject) {
	h := newHosted(t, func(modeltest.Request) modeltest.Turn { return modeltest.Say("done") })
	maps.Copy(h.answers, s.answers)
	u := h.user(t, a)
	u.Env = append(u.Env, s.env...)
	spell := strings.NewReplacer("PROJECT", u.Project, "PROXY_URL", h.url).Replace
	etc := map[string]string{}
	for name, content := range s.files {
		if strings.HasPrefix(name, "/etc/") {
			etc[name] = content
		} else {
			u.Write(u.Home+"/"+name, spell(content))
		}
	}
	if s.prepare != nil {
		s.prepare(u)
	}
	ask := func(program string, args ...string) ([]string, testenv.Output) {
		before := len(h.Asked())
		out := runWithEtc(t, u, etc, program, slices.Concat(args, a.headless, s.args, []string{"hello"})...)
		if asked := h.Asked()[before:]; len(asked) > 0 {
			return traits(asked[0]), out
		}
		return nil, out
	}

	inside, out := ask("airlock", slices.Concat([]string{"run"}, s.flags, []string{a.name})...)
	wantText(t, out.Stderr, s.says...)
	if strings.Contains(out.Stdout+out.Stderr, secret) {
		t.Errorf("a secret was printed: %+v", out)
	}
	if s.refused {
		if wantText(t, out.Stderr, "hint: "); out.Code != 125 || len(h.Requests()) > 0 {
			t.Errorf("it was not refused: %+v", out)
		}
		return
	}
	if out.Code != 0 || inside == nil || len(s.says) == 0 && strings.Contains(out.Stderr, "starts without") ||
		strings.Contains(out.Stderr, "refused") {
		t.Fatalf("inside: %+v", out)
	}
	search := slices.Concat([]string{"run"}, s.flags, []string{"--agent", a.name, "sh", "-c", searchInside})
	wantNoSecretInside(t, runWithEtc(t, u, etc, "airlock", search...).Stdout)

	outside, out := ask(testenv.Installed(t, "npm/node_modules/.bin/"+a.name), a.promptsOff)
	if outside == nil {
		t.Fatalf("outside: %+v", out)
	}
	for _, want := range s.want { // or the set-up would prove nothing
		line, absent := strings.CutPrefix(want, "no ")
		if slices.Contains(outside, line) == absent {
			t.Errorf("want %q outside, got %q", want, outside)
		}
	}
	unused := maps.Clone(s.explained)
	for _, line := range differences(outside, inside) {
		if s.explained[line] == "" {
			t.Errorf("unexplained: %s", line)
		}
		delete(unused, line)
	}
	for line := range unused {
		t.Errorf("explained, but not seen: %s", line)
	}
}
