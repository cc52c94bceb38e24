package run_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestDoctorReadsEverySection(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	if out := u.Must("airlock", "doctor"); strings.Count(out, "no cgroup is delegated") > 1 {
		t.Errorf("a cure is repeated:\n%s", out)
	}
	for text, cause := range map[string]string{
		"[agent.mine]\ncomand = []":           `unknown key "agent.mine.comand"`,
		"[agent.mine]\nbring = ['../a']":      "in [agent.mine]",
		"[audit]\nstrict = true":              `unknown key "audit.strict"`,
		"[audits]\nstrict = true":             `unknown key "audits"`,
		"[template.a]\nimag = ''":             `unknown key "template.a.imag"`,
		"[gate]\nhook_policy = 'gone'":        `there is no policy "gone"`,
		"[ledger]\nquorum = 2":                "[ledger]",
		"[network]\nallow = 'github'":         "write a list",
		"[run]\nnet = 'none'\nNet = 'public'": `unknown key "Net"`,
		"[workers]\nnat = ''":                 `unknown key "workers.nat"`,
	} {
		u.Write(u.Home+"/.config/airlock/config.toml", text)
		if out := u.Run("airlock", "doctor"); out.Code != 1 || !strings.Contains(out.Stdout, cause) {
			t.Errorf("%q: exit %d\n%s", text, out.Code, out.Stdout)
		}
	}
}
