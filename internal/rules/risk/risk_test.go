package risk

import (
	"slices"
	"strings"
	"testing"
)

func TestEverySpellingOfANameIsFlaggedAlike(t *testing.T) {
	for _, name := range []string{
		".git/hooks/x", ".GIT/hooks/x", "sub/.Git/HOOKS/x", ".g\u200cit/hooks/x", ".git\ufeff/hooks/x", ".git/hoo\u212as/x", ".git/hook\u017f/x",
		".git./hooks /x", "GIT~1/hooks/x", ".git::$INDEX_ALLOCATION/hooks/x", `.git\hooks\x`,
	} {
		if got := Names(OfPath(name, false)); !slices.Equal(got, []string{GitHook}) {
			t.Errorf("%q has the flags %q", name, got)
		}
	}
	if Fold("CAF\u00c9") != Fold("cafe\u0301") || Fold("Stra\u00dfe") != Fold("STRASSE") || Fold("a") == Fold("b") {
		t.Error("composition and case are not folded")
	}
}

func TestEveryPatternCanMatch(t *testing.T) {
	for _, r := range rules {
		for _, pattern := range r.patterns {
			name := "Deep/" + strings.ToUpper(strings.ReplaceAll(pattern, "*", "x"))
			if strings.HasSuffix(name, "/") {
				name += "file"
			}
			if got := Names(OfPath(name, false)); !slices.Contains(got, r.flag) {
				t.Errorf("%q has the flags %q, and not %q", name, got, r.flag)
			}
		}
	}
}

func TestWhatChoosesABuildScriptIsFlagged(t *testing.T) {
	for _, name := range []string{"crates/a/Cargo.toml", "package-lock.json", "yarn.lock", "requirements-dev.txt"} {
		if got := Names(OfPath(name, false)); !slices.Equal(got, []string{Build}) {
			t.Errorf("%q has the flags %q", name, got)
		}
	}
}

func TestOrdinaryFilesAreNotFlagged(t *testing.T) {
	for _, name := range []string{"main.go", "go.mod", "README.md", ".gitignore", "src/hooks/use.ts", "docs/makefile.md", ".github/FUNDING.yml", "config"} {
		if flags := OfPath(name, false); flags != nil {
			t.Errorf("%q has the flags %v", name, flags)
		}
	}
}
