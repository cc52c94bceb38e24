package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Processes returns the command lines of the user's live processes that
// contain text. For a throwaway user, empty text finds all that a test started.
func (u *User) Processes(text string) []string {
	var found []string
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		info, err := os.Stat(path)
		arguments, _ := os.ReadFile(path + "/cmdline") // empty for one that has ended
		line := strings.ReplaceAll(string(arguments), "\x00", " ")
		if err == nil && len(line) > 0 && int(info.Sys().(*syscall.Stat_t).Uid) == u.UID && strings.Contains(line,
			text) {
			found = append(found, line)
		}
	}
	return found
}

// AwaitGone fails the test unless all that [User.Processes] finds for text comes to an end.
func (u *User) AwaitGone(text string) {
	u.t.Helper()
	var left []string
	if !Eventually(func() bool { left = u.Processes(text); return len(left) == 0 }) {
		u.t.Errorf("processes are left: %q", left)
	}
}

// IsThrowaway reports whether the user owns nothing but its home, and so may
// run destructive cases.
func (u *User) IsThrowaway() bool { return u.UID != os.Geteuid() }
