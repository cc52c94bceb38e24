package agents_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/model/modeltest"
)

// TestGitsHabitsComeHomeUsable has Claude Code work with git as it does for people.
func TestGitsHabitsComeHomeUsable(t *testing.T) {
	t.Parallel()
	const commit = "echo work > work.txt && git add -A && git commit -qm work"
	for _, c := range []struct {
		name, start, inside, push, want string
		flags                           []string
	}{
		{name: "a feature branch", inside: "git switch -qc feature && " + commit, push: "feature", want: "work first"},
		{name: "a worktree", flags: []string{"--worktree", "w"}, inside: commit, push: "worktree-w", want: "work first"},
		{
			name: "a rebase", start: "git switch -qc topic; " + commit + "; git switch -q main; git commit -q --allow-empty -m newer; git switch -q topic",
			inside: "git rebase -q main", push: "topic", want: "work newer first",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := claude.user(t, modeltest.New(t, modeltest.Shell(c.inside), modeltest.Say("done")))
			u.Env = append(u.Env, claude.keyVariable+"="+key)
			u.Write(u.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
			u.Must("sh", "-ec", `git init -qb main; git add .; git commit -qm first
				git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main; `+c.start)
			u.Must("airlock", slices.Concat([]string{"run", "claude"}, c.flags, []string{"-p", "go"})...)

			out := u.Run("airlock", "apply")
			_, command, _ := strings.Cut(out.Stderr, "into your work tree: ")
			command, _, _ = strings.Cut(command, "\n")
			got := u.Must("sh", "-ec", "git status --porcelain\n"+command+" >/dev/null\ngit status --porcelain\ngit push -q origin "+c.push+
				"\ngit -C ../remote log --format=%s "+c.push+" | xargs")
			if out.Code != 0 || got != c.want+"\n" {
				t.Errorf("after %+v, git says %q", out, got)
			}
			wantText(t, u.Must("airlock", "gc"), "has an agent's conversation")
			wantText(t, u.Must("airlock", "gc", "--older-than", "0s"), "all applied")
		})
	}
}
