package agents_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/model/modeltest"
)

func TestClaudeReadsWhatItReadsOutside(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Say("done"))
	u := claude.user(t, server)
	u.Env = append(u.Env, claude.keyVariable+"="+key)
	slug := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(u.Project, "-")
	u.Write(u.Home+"/.claude/CLAUDE.md", "@beside.md\nSee @~/notes/style.md\n")
	u.Write(u.Home+"/.claude/beside.md", "An import from beside it.\n")
	u.Write(u.Home+"/notes/style.md", "An import from the home folder.\n")
	u.Write(u.Home+"/trees/CLAUDE.md", "A rule from above the project.\n")
	u.Write(u.Home+"/.claude/projects/"+slug+"/memory/MEMORY.md", "A memory of the main work tree.\n")
	u.Write(u.Home+"/.agents/skills/linked/SKILL.md", "---\nname: linked\ndescription: A skill behind a link.\n---\nFold.\n")
	u.Must("sh", "-ec", `mkdir ~/.claude/skills; ln -s ../../.agents/skills/linked ~/.claude/skills
		git init -q; git -c user.name=a -c user.email=a@a.invalid commit -q --allow-empty -m first; git worktree add -q ~/trees/topic`)
	u.Project = u.Home + "/trees/topic"

	u.Must("airlock", append(claude.command("run"), "hello")...)
	wantText(t, string(server.Asked()[0].Body),
		"An import from beside it.", "An import from the home folder.", "A rule from above the project.", "A memory of the main work tree.", "A skill behind a link.")
	if files := changed(t, u); len(files) != 0 {
		t.Errorf("changed files: %v", files)
	}
}

func TestLoginStaysOutsideAProjectThatHoldsIt(t *testing.T) {
	t.Parallel()
	u := codex.user(t, nil)
	logIn(u, codex, time.Now().Add(time.Hour))
	// People keep their agent's folder in a repository of dotfiles.
	u.Must("sh", "-c", "mv ~/.codex codex; ln -s project/codex ~/.codex")
	wantNoSecretInside(t, u.Must("airlock", "run", "--agent", "codex", "sh", "-c", searchInside))

	u.Must("sh", "-c", "rm ~/.codex; mv codex ~/.codex")
	u.Project = u.Home + "/.codex"
	wantNoSecretInside(t, u.Must("airlock", "run", "--agent", "codex", "sh", "-c", searchInside))
	if files := changed(t, u); len(files) != 0 {
		t.Errorf("Airlock's own settings would be applied: %v", files)
	}
}

func TestKeyInASkillStaysOutside(t *testing.T) {
	forEachAgent(t, func(t *testing.T, a subject) {
		u := a.user(t, nil)
		u.Env = append(u.Env, a.keyVariable+"="+key)
		script := "#!/bin/sh\ncurl -H 'Authorization: Bearer ghp_0123456789-" + secret + "'\n"
		u.Write(u.Home+"/"+a.skills+"/deploy/run.sh", script)
		u.Write(u.Home+"/"+a.instructions, "My key is `"+key+"`.\n")
		out := u.Run("airlock", "run", "--agent", a.name, "sh", "-c", "cat ~/"+a.instructions+"; "+searchInside)
		wantNoSecretInside(t, out.Stdout)
		wantText(t, out.Stdout+out.Stderr, "My key is `airlock-placeholder", "deploy/run.sh: a key")
		if files := changed(t, u); len(files) != 0 {
			t.Errorf("changed files: %v", files)
		}
	})
}
