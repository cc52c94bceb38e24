package sandbox

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// SystemPath finds the system's programs inside.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// User is the name of the user inside, unless the Spec names another.
const User = "sandbox"

// inherited lists the host's variables that say how to talk to the user, and
// nothing about who they are.
var inherited = []string{
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "NO_COLOR", "TZ",
	"LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME",
}

// Environ returns an environment that holds nothing of the host's: a few fixed
// variables, then extra. Of two entries with one name, the later stays.
// An empty home means [Home].
func Environ(home string, extra ...string) []string {
	env := []string{
		"PATH=" + SystemPath, "HOME=" + cmp.Or(home, Home), "USER=" + User, "LOGNAME=" + User, "LANG=C.UTF-8",
	}
	for _, entry := range extra {
		name, _, _ := strings.Cut(entry, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		env = append(env, entry)
	}
	return env
}

// Inherited returns the host's terminal and locale variables, for [Environ].
func Inherited() []string {
	var env []string
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
