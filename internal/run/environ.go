package run

import (
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// passed lists the host's variables, beside the terminal's and the locale's,
// that a sandbox gets unasked. They tell tools how to behave, and hold no secret.
var passed = []string{
	"CI", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
}

// overlay returns a Getenv that looks in env before the host's environment.
func overlay(env []string) func(string) string {
	return func(name string) string {
		for _, entry := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return os.Getenv(name)
	}
}

// shell returns the user's shell if the sandbox has it, since agents run their
// commands in $SHELL.
func shell() string {
	for _, path := range []string{os.Getenv("SHELL"), "/bin/bash"} {
		if !fspath.Within(path, "/bin") && !fspath.Within(path, "/usr") || !strings.HasSuffix(path, "sh") {
			continue
		}
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return "/bin/sh"
}

// forRecord returns the options without the values that look like secrets.
func (o Options) forRecord() Options {
	var kept []string
	withheld := slices.Clone(o.Withheld)
	for _, entry := range o.Env {
		name, value, _ := strings.Cut(entry, "=")
		withheld = slices.DeleteFunc(withheld, func(old string) bool { return old == name })
		kept = slices.DeleteFunc(kept, func(old string) bool { return old == name || strings.HasPrefix(old, name+"=") })
		if secrets.Likely(name, value) {
			withheld = append(withheld, name)
		} else {
			kept = append(kept, entry)
		}
	}
	o.Env, o.Withheld = kept, withheld
	return o
}
