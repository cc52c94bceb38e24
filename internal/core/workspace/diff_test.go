package workspace

import (
	"slices"
	"strings"
	"testing"
)

func TestDiffGoesByContent(t *testing.T) {
	r := newRig(t, "put forged aaa; put touched; put rewritten; put mode; put gone/in; ln -s mode link; put type")
	w := r.run(`cp -p forged ../t; put forged bbb; touch -r ../t forged; touch -d 2001-01-01 touched; rm rewritten; put rewritten
		chmod 600 mode; rm -r gone type; ln -sf forged link; mkdir empty; mkfifo pipe type; put "$(printf 'odd\n\377')" '\0'`)
	r.wantChanges(w, "added empty/", "modified forged", "deleted gone/in", "modified link", "modified mode", "added odd\n\xff", "deleted type")
}

func TestWhatRunsLaterIsFlaggedAndHeld(t *testing.T) {
	const start = `git init -q; put package.json '{"version":"1"}'; put sub/package.json '{}'; put tool.sh; put plain; put scripts/check
		ln -s ../../scripts/check .git/hooks/pre-push; git config core.hooksPath tools/h; ln -s /etc out; put .gitignore '.envrc\n'
		git add .; git commit -qm one`
	for script, want := range map[string]string{
		`put package.json '{"version":"2"}'`:                    "modified package.json",
		`put package.json '{"scripts":{"postinstall":"true"}}'`: "modified package.json [build-script]",
		"rm sub/package.json":                                   "deleted sub/package.json [build-script]",
		"put .git/hooks/pre-commit":                             "added .git/hooks/pre-commit [git-hook]",
		"put .GIT/hooks/pre-commit":                             "added .GIT/hooks/pre-commit [git-hook]",
		"put .git/HOOKS/pre-commit":                             "added .git/HOOKS/pre-commit [git-hook]",
		"put .Git/CONFIG":                                       "added .Git/CONFIG [git-settings]",
		"git config core.pager true":                            "modified .git/config [git-settings]",
		"put scripts/check changed":                             "modified scripts/check [git-hook]",
		"put TOOLS/h/post-merge":                                "added TOOLS/h/post-merge [git-hook]",
		"put bare/HEAD 'ref: refs/heads/main'":                  "added bare/HEAD [git-settings]",
		"put .github/workflows/ci.yml":                          "added .github/workflows/ci.yml [ci]",
		"put sub/CLAUDE.md":                                     "added sub/CLAUDE.md [agent-settings]",
		"put .vscode/tasks.json":                                "added .vscode/tasks.json [editor]",
		"put .envrc":                                            "added .envrc [shell]",
		"chmod +x tool.sh":                                      "modified tool.sh [executable]",
		"ln -s plain l":                                         "added l",
		"ln -s ../elsewhere l":                                  "added l [link]",
		"ln -s out/passwd l":                                    "added l [link]",
		"ln -s OUT/passwd l":                                    "added l [link]",
		"ln -s sub/../plain l":                                  "added l [link]",
		"ln -s .git/hooks l":                                    "added l [link]",
		"ln -s scripts .github":                                 "added .github [ci agent-settings]",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRigIn(t, tempDir(t, fastFolder()), start)
			w := r.run(script)
			r.wantChanges(w, want)
			outcome, flagged := r.apply(w, Selection{Paths: []string{"."}}), strings.Count(want, "[")
			equal(t, [2]int{1 - flagged, flagged}, [2]int{len(outcome.Files), len(outcome.Held)})
			equal(t, flagged, len(r.apply(w, Selection{Paths: strings.Fields(want)[1:2]}).Files))
		})
	}
}

func TestIgnoredFilesAreSummedUpAndAppliedByName(t *testing.T) {
	r := newRig(t, `git init -q; put .gitignore 'node_modules/\n*.o\n'; put tracked.o; put src/main.c; git add -f .; git commit -qm one`)
	w := r.run(`put node_modules/a/package.json; put node_modules/a/run; chmod +x node_modules/a/run; put node_modules/.envrc
		for i in 1 2 3 4; do put src/$i.o; done; put tracked.o changed; put src/main.c changed; echo main.c >> .gitignore`)
	r.wantChanges(w, "modified .gitignore", "modified src/main.c", "modified tracked.o", "ignored node_modules/ 3", "ignored src/ 4")
	applied := func(s Selection) (paths []string) {
		for _, f := range r.apply(w, s).Files {
			paths = append(paths, f.Path)
		}
		return paths
	}
	equal(t, []string{".gitignore", "src/main.c", "tracked.o"}, applied(Selection{}))
	equal(t, []string{"src/2.o"}, applied(Selection{Paths: []string{"src/2.o"}}))
	equal(t, []string{"node_modules/a/package.json", "node_modules/a/run"}, applied(Selection{Paths: []string{"node_modules"}}))
	equal(t, []string{"src/1.o", "src/3.o", "src/4.o"}, applied(Selection{Ignored: true}))
}

func TestDeletedRepositoryStaysUnlessNamed(t *testing.T) {
	r := newRig(t, "git init -q; put a; git add .; git commit -qm one")
	w := r.run("rm -rf .git a")
	r.apply(w, Selection{Flagged: true, Ignored: true})
	equal(t, " D a\n", r.sh(r.project, "git status -s"))
	equal(t, true, slices.ContainsFunc(r.diff(w).Ignored, func(g *Group) bool { return g.Repository == Deleted }))
}
