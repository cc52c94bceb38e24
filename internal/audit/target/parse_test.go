package target

import (
	"path"
	"strings"
	"testing"
)

// Whatever comes before it, the last line for a key decides.
func FuzzNpmrc(f *testing.F) {
	f.Add("registry=https://other.invalid\n[section]\n'=\"\n")
	f.Fuzz(func(t *testing.T, before string) {
		for line, want := range map[string]string{
			"registry = https://a.invalid ; ours": "https://a.invalid",
			`registry="https://a.invalid/#b"`:     "https://a.invalid/#b",
			"registry=${HOST}\n#registry=x":       "<HOST>",
		} {
			if got := parseNpmrc(before+"\n"+line, func(name string) string { return "<" + name + ">" })["registry"]; got != want {
				t.Errorf("%q gives %q", line, got)
			}
		}
	})
}

func FuzzGitURL(f *testing.F) {
	f.Add("https://git.invalid/a/b/-/tree/main/skills/x")
	f.Add("git+ssh://git.invalid/a#v1:/../x")
	f.Fuzz(func(t *testing.T, name string) {
		repository, ref, folder := splitGitURL(name)
		if !strings.HasPrefix(strings.TrimPrefix(name, "git+"), repository) || strings.Contains(repository, "#") || ref == "" || path.IsAbs(folder) || path.Clean(folder) != folder {
			t.Errorf("got %q, %q, %q", repository, ref, folder)
		}
	})
}

func TestALoginIsFoundAsNPMFindsIt(t *testing.T) {
	settings := npmrc(parseNpmrc(`//r.invalid/:_authToken=host
//r.invalid/team/:_authToken=${TOKEN}
//r.invalid:8443:_authToken=pa$$
//${HOST}/npm/:_auth=YTpi
//b.invalid/:username=a
//b.invalid/:_password=Yg==`, func(name string) string { return map[string]string{"TOKEN": "team", "HOST": "c.invalid"}[name] }))
	for address, want := range map[string]string{
		"https://r.invalid/npm/deep/a":    "Bearer host",
		"https://R.invalid:443/team/a":    "Bearer team",
		"https://r.invalid/teammate/a":    "Bearer host",
		"https://r.invalid:8443/a":        "Bearer pa$$",
		"https://b.invalid/a":             "Basic YTpi",
		"https://c.invalid/files/a.tgz":   "Basic YTpi", // the registry's host
		"https://r.invalid.x.invalid/a":   "",
		"https://x.invalid/r.invalid/a":   "",
		"https://c.invalid:444/npm/a.tgz": "",
	} {
		if got := settings.authorization(address, "https://c.invalid/npm/"); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
