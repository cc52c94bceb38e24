package gitfile

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

func TestValuesAreWhatGitReads(t *testing.T) {
	for _, value := range []string{`" hooks "`, ` a  b ; c`, `a\tb\n\\n`, "a \\\n b", `"" a "" `, `"#" # "`} {
		config := "[core]\nhooksPath = " + value + "\n"
		git := exec.CommandContext(t.Context(), "git", "config", "--file", "-", "--null", "core.hookspath")
		git.Stdin, git.Env = strings.NewReader(config), []string{}
		want, err := git.Output()
		if got := ConfigValue([]byte(config), "core", "hookspath"); err != nil || got+"\x00" != string(want) {
			t.Errorf("%s is %q, and to git %q, %v", value, got, want, err)
		}
	}
}

func FuzzConfigValue(f *testing.F) {
	f.Add("[user]\nname = \"a ; b\" # c\n", ` a "b" \ #;`)
	f.Add("[a \"]\"] key = b\\\n", "é")
	f.Fuzz(func(t *testing.T, before, name string) {
		ConfigValue([]byte(before), "user", "name")
		if strings.ContainsFunc(name, unicode.IsControl) {
			return
		}
		written := "[User]\n\tName = \"" + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + "\" ; a comment\n"
		if got := ConfigValue([]byte(before+"\n\n"+written), "user", "name"); got != name {
			t.Errorf("%q after %q reads as %q", written, before, got)
		}
	})
}
