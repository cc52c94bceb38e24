package run

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// lfsFilter is what git lfs install writes. Without it, every large file looks
// changed inside, and a commit takes it whole.
const lfsFilter = `[filter "lfs"]
	clean = git-lfs clean -- %f
	smudge = git-lfs smudge -- %f
	process = git-lfs filter-process
	required = true
`

// gitSettings returns those of the user's settings that decide what a commit
// holds and whose it is, and none of their helpers, tokens or signing keys.
func (p place) gitSettings(ctx context.Context, hostPrograms, trueInodes bool) []sandbox.File {
	var all []byte
	for _, path := range p.gitSettingsPaths() {
		data, _ := textfile.Read(path, maxSettings) // git passes over a missing file too
		all = append(append(all, data...), '\n')
	}
	value := func(section, key string) string { return gitfile.ConfigValue(all, section, key) }
	if bytes.Contains(bytes.ToLower(all), []byte("[include")) {
		value = p.askGit(ctx, value)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace
	text := fmt.Sprintf("[user]\n\tname = \"%s\"\n\temail = \"%s\"\n",
		quote(cmp.Or(value("user", "name"), "Airlock sandbox")),
		quote(cmp.Or(value("user", "email"), os.Getenv("EMAIL"), "sandbox@airlock.invalid")))
	for _, s := range []struct{ section, key string }{
		{"init", "defaultbranch"}, {"core", "autocrlf"}, {"core", "eol"},
	} {
		if found := value(s.section, s.key); found != "" {
			text += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", s.section, s.key, quote(found))
		}
	}
	if hostPrograms && bytes.Contains(all, []byte("git-lfs clean")) {
		if _, err := exec.LookPath("git-lfs"); err == nil {
			text += lfsFilter
		}
	}
	if !trueInodes { // the index has the host's
		text += "[core]\n\tcheckStat = minimal\n"
	}
	files := []sandbox.File{{Path: filepath.Join(p.home, ".gitconfig"), Mode: 0o644, Data: []byte(text)}}
	// Without these rules, git add -A would commit the user's .env.
	source := cmp.Or(p.expandHome(value("core", "excludesfile")), filepath.Join(p.gitFolder(), "ignore"))
	if target := filepath.Join(p.home, ".config/git/ignore"); filepath.IsAbs(source) && !fspath.Within(target, p.Root) {
		if rules, _ := textfile.Read(source, maxSettings); len(rules) > 0 {
			files = append(files, sandbox.File{Path: target, Mode: 0o644, Data: rules})
		}
	}
	return files
}

func (p place) gitFolder() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.home, ".config")), "git")
}

// gitSettingsPaths lists the files in the order in which git reads them.
func (p place) gitSettingsPaths() []string {
	const system = "/etc/gitconfig"
	if path := os.Getenv("GIT_CONFIG_GLOBAL"); path != "" {
		return []string{system, path}
	}
	return []string{system, filepath.Join(p.gitFolder(), "config"), filepath.Join(p.home, ".gitconfig")}
}

// askGit has git itself follow includes, whose conditions choose between a
// person's addresses. It reads only the user's own files, never the project's,
// and the system's git is used because PATH may lead into the project.
func (p place) askGit(ctx context.Context, fallback func(section, key string) string) func(section, key string) string {
	cmd := exec.CommandContext(ctx, "/usr/bin/git", "config", "--global", "--includes", "--null", "--get-regexp",
		`^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile))$`)
	cmd.Dir = p.Dir
	out, _ := cmd.Output() // without an answer, the fallback stands
	values := make(map[string]string)
	for entry := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		values[key] = value
	}
	return func(section, key string) string { return cmp.Or(values[section+"."+key], fallback(section, key)) }
}
