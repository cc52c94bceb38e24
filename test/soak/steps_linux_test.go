package soak_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

const edit = `echo after | tee kept/a kept/b >new; rm gone`

var (
	before = map[string]string{"kept/a": "a\n", "kept/b": "b\n", "gone": "gone\n", "say.sh": "echo wrong\n"}
	after  = map[string]string{"kept/a": "after\n", "kept/b": "after\n", "new": "after\n", "say.sh": "echo wrong\n"}
)

func (l *lane) furnish() {
	for name, content := range before {
		l.Write(filepath.Join(l.dir, name), content)
	}
	l.Write("../checks.toml", "editable = [\"say.sh\"]\n[[case]]\nname = \"bug\"\nrun = [\"sh\", \"say.sh\"]\nstdout = \"right\\n\"\n")
	l.Write("../fix.patch", "--- a/say.sh\n+++ b/say.sh\n@@ -1 +1 @@\n-echo wrong\n+echo right\n")
	l.Write("../skill/SKILL.md", "---\nname: greeter\ndescription: Says hello.\n---\nRun scripts/hello.sh.\n")
	l.Write("../skill/scripts/hello.sh", "#!/bin/sh\necho hello\n")
	l.Must("tar", "-C", l.Home, "-czf", l.Home+"/skill.tgz", "skill")
}

// step does one thing at random, and counts the sandboxes that it asked for.
func (l *lane) step() {
	l.started.Add(1)
	switch n := l.random.IntN(100); {
	case n < 40:
		if out, ok := l.try(0, "exec", "--json", "--lang", "bash", "-c", "sleep 9 & seq 3 | tee f | wc -l"); ok && !strings.Contains(out, `"3\n"`) {
			l.t.Errorf("exec gave %s", out)
		}
	case n < 42:
		l.try(0, "exec", "--json", "--isolation", "gvisor", "--lang", "bash", "-c", "sleep 9 & true")
	case n < 45:
		l.try(124, "exec", "--json", "--timeout", "20ms", "--lang", "bash", "-c", "sleep 9")
	case n < 55:
		l.try(0, "audit", "--json", "--no-llm", l.Home+"/skill.tgz")
	case n < 65:
		l.started.Add(1)
		l.try(0, "judge", "--json", "--no-prepare", "--checks", "../checks.toml", "--patch", "../fix.patch")
	case n < 70:
		l.detached()
	case n < 80:
		l.try(0, "run", "--", "sh", "-c", "setsid sleep 9 & exit 0")
	default:
		l.applyAndUndo()
	}
	if l.random.IntN(50) == 0 {
		l.try(0, "gc", "--all", "--older-than", "20s")
	}
	if files := l.files(); !maps.Equal(files, before) {
		l.t.Errorf("the project has become %q", files)
	}
}

// applyAndUndo demands whole files at every stop, and the old project in the end.
func (l *lane) applyAndUndo() {
	name := fmt.Sprint("edit", l.random.Uint64())
	if _, ok := l.try(0, "run", "--name", name, "--", "sh", "-ec", edit); !ok {
		return
	}
	for _, command := range []string{"apply", "undo"} {
		_, ok := l.try(0, command, name)
		files := l.files()
		for path, content := range before {
			if got, there := files[path]; got != content && (got != after[path] || there == (got == "")) {
				l.t.Errorf("after %s, %s holds %q", command, path, got)
			}
		}
		if ok && command == "apply" && !maps.Equal(files, after) {
			l.t.Errorf("apply made %q", files)
		}
	}
	l.room.RLock()
	defer l.room.RUnlock()
	for _, args := range [][]string{{"undo", name}, {"rm", name}} {
		cmd := l.Command("airlock", args...)
		cmd.Dir = l.dir
		if out, err := cmd.CombinedOutput(); err != nil {
			l.t.Errorf("%q: %v\n%s", args, err, out)
		}
	}
}

func (l *lane) files() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(l.dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path[len(l.dir)+1:]] = string(content)
		return err
	})
	if err != nil {
		l.t.Error(err)
	}
	return files
}
