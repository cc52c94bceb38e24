package review_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

const history = "git status -s; git log --format=%s; git branch --format='%(refname:short)' | sed 's,/[0-9a-f]*/,/RUN/,'"

func TestCommitsComeHomeAndGoBack(t *testing.T) {
	t.Parallel()
	const commit = "echo more >> a; git commit -qam second"
	for _, c := range []struct{ name, start, inside, meanwhile, says, want string }{
		{name: "fast-forward", inside: commit + "; echo loose > b", says: "1 new commit", want: "?? b\nsecond\nfirst\nmain\n"},
		{name: "a parked copy", start: "seq 1000 | xargs touch", inside: commit, meanwhile: "test -f ~/.local/state/airlock/runs/*/workspace/0.end",
			says: "1 new commit", want: "second\nfirst\nmain\n"},
		{name: "staged work", inside: commit, meanwhile: "echo mine > b; git add b", want: "A  b\nsecond\nfirst\nmain\n"},
		{name: "a new branch", inside: "git switch -qc topic; " + commit, want: "first\nmain\ntopic\n"},
		{name: "the user committed", inside: commit, meanwhile: "git commit -q --allow-empty -m mine",
			says: "your branch has moved since", want: "mine\nfirst\nairlock/RUN/main\nmain\n"},
		{name: "rewritten history", inside: "git commit -q --amend -m forged", says: "rewrote commits", want: "first\nairlock/RUN/main\nmain\n"},
		{name: "a flagged file", inside: "touch .envrc; git add .; git commit -qm second", says: "has not been applied", want: "first\nairlock/RUN/main\nmain\n"},
		{name: "a flagged file only in a commit", inside: "touch .envrc; git add .; git commit -qm second; rm .envrc",
			says: "that you have not seen", want: "first\nairlock/RUN/main\nmain\n"},
		{name: "an edit only in a commit", inside: "cp a /tmp; " + commit + "; cp /tmp/a a", says: "it is in no diff", want: "first\nairlock/RUN/main\nmain\n"},
		{name: "a file only in a commit", inside: "touch b; git add b; git commit -qm second; rm b", says: "it is in no diff", want: "first\nairlock/RUN/main\nmain\n"},
		{name: "a file no longer tracked", inside: "git rm -q --cached a; git commit -qm second", want: "?? a\nsecond\nfirst\nmain\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := withRepository(testenv.NewUser(t), c.start)
			inside(u, c.inside)
			before := sh(u, strings.ReplaceAll(c.meanwhile, "~/.local/state/airlock", u.State)+"\n"+history)
			wantText(t, u.Must("airlock", "apply"), c.says)
			wantEqual(t, sh(u, "git fsck --no-dangling; "+history), c.want)
			u.Must("airlock", "undo")
			wantEqual(t, sh(u, history), before)
		})
	}
}

func TestCommitsOfFilesThatTheRunDidNotChange(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "echo KEY=dummy > .env")
	u.Must("airlock", "run", "--net", "none", "--secrets", "exclude", "sh", "-c", "git rm -q --cached .env; git commit -qm second")
	wantText(t, u.Must("airlock", "apply", "--flagged"), `".env", which was left out of the copy`)
	wantEqual(t, sh(u, "git ls-files .env"), ".env\n")

	sh(u, "echo mine >> a")
	inside(u, "git commit -qam 'the edit of the user'")
	sh(u, "echo later >> a")
	u.Must("airlock", "apply")
	wantEqual(t, sh(u, "git status -s; git log -1 --format=%s"), " M a\nthe edit of the user\n")
}

func TestCommitsOfWorktreesAndSubmodules(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "seq 1000 | xargs touch")
	sh(u, "git clone -q . ../origin; git submodule -q add ../origin sub; git commit -qm sub; git worktree add -q ../tree")
	inside(u, "cd sub; echo more >> a; git commit -qam inner; cd ..; git commit -qam outer")
	u.Must("airlock", "apply")
	wantEqual(t, sh(u, "git status -s; git log -1 --format=%s; git -C sub log -1 --format=%s"), "outer\ninner\n")

	u.Project = u.Project + "/../tree"
	inside(u, "echo more >> a; git commit -qam beside")
	u.Must("airlock", "apply")
	wantEqual(t, sh(u, "git status -s; git log -1 --format=%s"), "beside\n")
}

func TestCommitFromASubfolderOfASubmodule(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "mkdir deep; touch deep/file")
	sh(u, "git clone -q . ../origin; git submodule -q add ../origin sub; git commit -qm sub")
	for _, folder := range []string{"/deep", "/../sub/deep"} {
		u.Project += folder
		inside(u, "test -f ../a; echo more >> file; git commit -qam below")
		u.Must("airlock", "apply")
		wantEqual(t, sh(u, "git status -s; git log -1 --format=%s; cat file"), "below\nmore\n")
	}
}

func TestWorktreesInTheProjectShareTheirBranches(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "echo trees > .gitignore")
	sh(u, "git worktree add -q trees/topic; git worktree add -q trees/idle")
	inside(u, "echo more >> a; git commit -qam second; git branch fresh; git -C trees/topic commit -q --allow-empty -m beside")
	u.Must("airlock", "apply")
	wantEqual(t, sh(u, history+"; git log -1 --format=%s topic"), "second\nfirst\nfresh\nidle\nmain\ntopic\nbeside\n")
}

func TestNothingOfTheCopysRepositoryRunsOutside(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "")
	inside(u, `echo more >> a; git commit -qam second; cd .git; mkdir -p hooks
		for hook in reference-transaction post-index-change; do printf '#!/bin/sh\ntouch ~/sentinel\n' > hooks/$hook; chmod +x hooks/$hook; done
		for key in core.fsmonitor core.pager diff.external uploadpack.packObjectsHook; do git config $key 'touch ~/sentinel'; done`)
	for _, args := range [][]string{{"diff"}, {"ls"}, {"apply"}, {"undo"}, {"apply", "--flagged"}, {"undo"}, {"gc"}} {
		u.Must("airlock", args...)
	}
	wantEqual(t, u.Run("test", "-e", u.Home+"/sentinel").Code, 1)
	wantEqual(t, sh(u, history), "first\nmain\n")
}
