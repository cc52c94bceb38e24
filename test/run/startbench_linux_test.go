package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

var coldStarts = map[string][]string{"run": {"run", "--", "true"}, "exec": {"exec", "--lang", "bash", "-c", "true"}}

func smallProject(b *testing.B) *testenv.User {
	u := testenv.NewUser(b)
	u.Write("README", "a small project\n")
	return u
}

func starting(u *testenv.User, name, program string, args ...string) testenv.Contender {
	return testenv.Contender{Name: name, Do: func() { u.Must(program, args...) }}
}

// BenchmarkPeers is a whole run of `true`, with its copy, network and two receipts, beside
// the other tools that contain an agent. Each may write in the project, and none makes a copy.
func BenchmarkPeers(b *testing.B) {
	for name, command := range map[string]func(*testing.B, *testenv.User) []string{
		"bwrap": func(_ *testing.B, u *testenv.User) []string {
			return []string{
				"bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/usr", "/usr",
				"--ro-bind-try", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
				"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", u.Project, u.Project,
			}
		},
		"codex": func(b *testing.B, _ *testenv.User) []string {
			// Its own program, without the Node.js script that starts it.
			found, _ := filepath.Glob(testenv.Installed(b, "npm/node_modules/@openai") + "/codex-linux-*/vendor/*/bin/codex")
			if len(found) != 1 {
				b.Fatalf("Codex's program is not where it was: %q", found)
			}
			return []string{found[0], "sandbox", "--permission-profile", ":workspace", "--"}
		},
		"nono": func(b *testing.B, _ *testenv.User) []string {
			nono, err := exec.LookPath("nono") // it takes too long to build for .ci/install
			if err != nil {
				b.Skip("missing: nono (cargo install --no-default-features --root /usr/local nono-cli)")
			}
			return []string{nono, "run", "--silent", "--allow", ".", "--block-net", "--"}
		},
	} {
		b.Run(name, func(b *testing.B) {
			u := smallProject(b)
			u.Env = append(u.Env, "NONO_NO_UPDATE_CHECK=1")
			peer := command(b, u)
			testenv.Interleave(b,
				starting(u, "airlock", "airlock", coldStarts["run"]...),
				starting(u, name, peer[0], append(peer[1:], "/usr/bin/true")...))
		})
	}
}

// BenchmarkColdStart is `run` and `exec` beside those of the build that AIRLOCK_BASELINE names.
func BenchmarkColdStart(b *testing.B) {
	baseline := os.Getenv("AIRLOCK_BASELINE")
	if baseline == "" {
		b.Skip("missing: AIRLOCK_BASELINE, the path of another build of airlock")
	}
	for name, args := range coldStarts {
		b.Run(name, func(b *testing.B) {
			// How a program was written decides how the kernel caches it, and so how many
			// page faults its start takes. Both are therefore copied in the same way.
			copied := func(name, program string) testenv.Contender {
				u := smallProject(b)
				data, err := os.ReadFile(program)
				if err != nil {
					b.Fatal(err)
				}
				program = u.Write("../airlock", string(data))
				u.Must("chmod", "+x", program)
				return starting(u, name, program, args...)
			}
			testenv.Interleave(b, copied("airlock", testenv.Program(b, "airlock")), copied("baseline", baseline))
		})
	}
}
