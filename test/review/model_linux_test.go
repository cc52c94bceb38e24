package review_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

var modelSeeds = flag.Int("seeds", 12, "how many stories TestNoContentIsEverLost tries with each git")

// What a run and a user do. Each % becomes a word that is found nowhere else, F
// and G become files, and B a branch.
var (
	runSteps = []string{
		"echo % >>F", "echo % >>F", "echo % >F", "mkdir -p out; echo % >out/%", "rm F", "mv F G", "mv d moved", "mkdir -p out; mv F out/",
		"git add -A", "git add -A; git commit -qm c", "git add -A; git commit -qm c", "git commit -qam c", "git commit -qa --amend -m amended",
		"git switch -qc B", "git switch -q B", "git switch -q main", "git switch -q --detach", "git rebase -q old", "git merge -q B",
		"git stash -q", "git stash -qu", "git stash pop -q", "git reset -q --hard", "git reset -q --hard HEAD~1", "git clean -fdq", "git checkout -q .",
		"git tag -am % tag-%", "git notes append -m %", "git branch -qD B", "git pack-refs --all", "git gc -q", "git update-index --split-index",
		"echo % >Makefile", "mkdir -p ../other; echo % >../other/%",
		"git worktree add -q ../side -b side", "git worktree add -q .claude/worktrees/w", "echo % >>../side/a", "echo % >.claude/worktrees/w/%",
		"git -C ../side commit -qam side", "echo % >>F; git add F; echo % >F",
	}
	userSteps = []string{
		"echo % >>F", "echo % >>F", "sed -i '1i %' F", "echo % >%", "git add -A", "git add -A; git commit -qm mine", "git stash -q", "git switch -qc B",
	}
	airlockSteps = []string{
		"apply", "apply", "apply", "apply --ignored", "apply --merge", "apply --here", "apply --branch", "apply --no-commits", "apply --file F",
		"apply --flagged --ignored --merge", "apply --flagged --ignored --merge --here", "undo", "gc", "gc --older-than 0s", "gc --older-than 0s",
	}
)

// reachable prints all that a person can get at from a project: files in and
// around it, and what refs, the stash and the index of each worktree lead to.
const reachable = `
	find . ../side ../other -name .git -prune -o -type f -print0 2>/dev/null | xargs -0r cat
	git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r tree; do git -C "$tree" ls-files -s 2>/dev/null | cut -d' ' -f2; done >/tmp/ids.$$
	git rev-list --objects --all $(git stash list --format=%H) | cut -d' ' -f1 | cat - /tmp/ids.$$ | git cat-file --batch; rm /tmp/ids.$$`

var uniqueWord = regexp.MustCompile(`\bw\d+x\b`)

type story struct {
	*testing.T
	*rand.Rand
	user  *testenv.User
	words int
}

func (s *story) pick(from ...string) string { return from[s.IntN(len(from))] }

// script returns some steps, any of which may fail.
func (s *story) script(steps []string, count int) (script string) {
	for range count {
		step := strings.NewReplacer("F", s.pick("a", "b", "d/c", "new"), "G", s.pick("b", "d/e", "f"), "B", s.pick("topic", "old")).Replace(s.pick(steps...))
		for strings.Contains(step, "%") {
			s.words++
			step = strings.Replace(step, "%", fmt.Sprintf("w%dx", s.words), 1)
		}
		script += "(" + step + ") >/dev/null 2>&1 || true\n"
	}
	return script
}

func (s *story) reach(dir string) map[string]bool {
	words := map[string]bool{}
	for line := range strings.Lines(s.user.Must("bash", "-c", "cd "+dir+reachable)) {
		if word := strings.TrimSpace(line); uniqueWord.FindString(word) == word && word != "" {
			words[word] = true
		}
	}
	return words
}

// TestNoContentIsEverLost does the same in a run and in a twin of the project.
// Whatever then happens, the user keeps what they had, and the twin's content
// is at home or in a run that says that it has unapplied work.
func TestNoContentIsEverLost(t *testing.T) {
	t.Parallel()
	for name, git := range gits(t) {
		for seed := range *modelSeeds {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				s := &story{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), uint64(len(git)))), user: withGit(t, git)}
				if name == "newest" && seed%2 == 1 {
					s.user.Env = append(s.user.Env, "GIT_DEFAULT_REF_FORMAT=reftable")
				}
				s.tell()
			})
		}
	}
}

func (s *story) tell() {
	do := func(who, script string) {
		s.Logf("%s:\n%s", who, strings.ReplaceAll(script, ") >/dev/null 2>&1 || true", ")"))
		bash(s.user, script)
	}
	withRepository(s.user, "")
	do("start", "echo out/ >.gitignore; mkdir d; seq 30 >b; seq 5 >d/c; commit second; git switch -qc old; seq 9 >o; commit old; git switch -q main")
	do("user", s.script(userSteps[:6], s.IntN(3)))
	had := s.reach(".")
	work := s.script(runSteps, 2+s.IntN(9))
	s.user.Write(s.user.Home+"/work.sh", work)
	do("run", `mkdir ~/twin; cp -a . ~/twin/project; inside "$(cat ~/work.sh)"; cd ~/twin/project`+"\n"+work)
	made := s.reach("~/twin/project")
	maps.DeleteFunc(made, func(word string, _ bool) bool { return had[word] })
	inTwin := s.reach("~/twin/project")
	for range 6 {
		if s.IntN(3) == 0 {
			do("user", s.script(userSteps, 1+s.IntN(2)))
		}
		before, command := s.reach("."), strings.Replace(s.pick(airlockSteps...), "F", s.pick("a", "b"), 1)
		out := s.user.Run("airlock", strings.Fields(command)...)
		s.Logf("airlock %s: exit %d\n%s%s", command, out.Code, out.Stdout, out.Stderr)
		if refusals := regexp.MustCompile("--here|not among|no commits"); out.Code > 1 && !refusals.MatchString(out.Stderr) {
			s.Fatal("it failed")
		}
		if _, advice, given := strings.Cut(out.Stderr, "into your work tree: "); given && s.IntN(2) == 0 {
			s.follow(strings.SplitN(advice, "\n", 2)[0])
		}
		after := s.reach(".")
		for word := range before {
			named := had[word] && !inTwin[word] && (strings.Contains(command, "--flagged") || strings.Contains(command, "--file"))
			if !after[word] && !made[word] && !named {
				s.Fatalf("the user has lost %s", word)
			}
		}
		listed := s.user.Must("airlock", "ls", "--json")
		for word := range made {
			if !after[word] && !strings.Contains(listed, `"unapplied":true`) {
				s.Fatalf("%s is not at home, and the runs are %s", word, listed)
			}
		}
		if listed == "" {
			break
		}
	}
	bash(s.user, "git fsck --no-dangling; not test -e .git/index.lock")
}

// follow types the command that apply gave. Git may find a conflict, but must not refuse.
func (s *story) follow(command string) {
	out := s.user.Run("bash", "-c", command)
	s.Logf("%s: exit %d\n%s%s", command, out.Code, out.Stdout, out.Stderr)
	if out.Code != 0 && !strings.Contains(out.Stdout+out.Stderr, "CONFLICT") {
		s.Fatal("git refuses the command")
	}
	if out.Code != 0 {
		bash(s.user, "git merge --abort || git rebase --abort")
	}
}
