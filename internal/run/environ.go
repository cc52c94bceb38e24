package run

import (
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	"github.com/airlock/airlock/internal/core/timeline"
)

// passed lists the host's variables, beside the terminal's and the locale's,
// that a sandbox gets unasked. They tell tools how to behave, and hold no secret.
var passed = []string{
	"CI", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
}

// mending lists variables that make a program behave inside as it does outside.
var mending = []string{
	// A chown to another user fails with EINVAL inside, where fakeroot expects EPERM.
	"FAKEROOTDONTTRYCHOWN=1",
	// Chromium's own sandbox needs a user namespace, which Airlock's refuses.
	"PUPPETEER_DANGEROUS_NO_SANDBOX=true", "ELECTRON_DISABLE_SANDBOX=1",
}

// redactor returns what keeps the secrets that came by --env out of the state.
func (s *session) redactor() *timeline.Redactor {
	given, _ := share.Env(s.env)
	return share.Redactor(given)
}

// redactedEntry returns the session as the record has it at the start.
func (s *session) redactedEntry() Session {
	entry := s.entry()
	entry.Argv = s.redactor().Strings(entry.Argv)
	return entry
}

// checkNotRedacted refuses to repeat a command that was stored without its secret.
func (r *Run) checkNotRedacted(argv []string) error {
	if slices.Equal(argv, r.Argv) && slices.ContainsFunc(argv, timeline.IsRedacted) {
		return hint.New("the run's command held a secret, so it was not kept for a resume",
			"give it again: airlock resume "+r.Ref()+" -- COMMAND")
	}
	return nil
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
		if len(share.Secrets(name, value)) > 0 {
			withheld = append(withheld, name)
		} else {
			kept = append(kept, entry)
		}
	}
	o.Env, o.Withheld = kept, withheld
	return o
}
