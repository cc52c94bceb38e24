package live_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// BenchmarkShellTrue is a command in a live run, from the client's start to its exit
// and with its receipt, beside bubblewrap building like walls.
func BenchmarkShellTrue(b *testing.B) {
	u := testenv.NewUser(b)
	id := strings.TrimSpace(u.Must("airlock", "run", "--detach", "sleep", "9000"))
	u.StopAtEnd(id)
	testenv.Interleave(b,
		testenv.Contender{Name: "airlock", Do: func() { u.Must("airlock", "shell", id, "--", "true") }},
		testenv.Contender{Name: "bwrap", Do: func() {
			u.Must("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/usr", "/usr",
				"--ro-bind-try", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
				"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", u.Project, u.Project, "/usr/bin/true")
		}})
}
