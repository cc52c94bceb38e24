package report_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/rules/secretread"
	"github.com/airlock/airlock/internal/testenv"
)

// BenchmarkWatchingForSecrets times everyday commands in a sandbox that watches
// the secrets' names, and in one that watches no read.
func BenchmarkWatchingForSecrets(b *testing.B) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	goroot, tools := strings.TrimSpace(string(out)), filepath.Dir(testenv.Installed(b, "npm"))
	tier, _, err := tiers.Choice{Isolation: os.Getenv("BENCH_ISOLATION")}.Resolve()
	if err != nil {
		b.Fatal(err)
	}
	for _, work := range [][2]string{
		{"grep", "grep -rc func " + goroot + "/src"},
		{"gcc", "gcc -O2 -c -o /tmp/a.o /usr/share/doc/zlib1g-dev/examples/example.c"},
		{"pytest", tools + "/conda/tabulate/bin/pytest -q -p no:cacheprovider --pyargs colorama.tests.ansi_test"},
		{"tape", testenv.Tool(b, "node") + " " + tools + "/npm/node_modules/minimist/test/parse.js"},
		{"go-list", goroot + "/bin/go list -deps net/http"},
		{"only-opens", "cat " + goroot + "/src/*/*.go"},
	} {
		b.Run(work[0], func(b *testing.B) {
			contender := func(name string, names []string) testenv.Contender {
				s, err := session.Start(context.Background(), session.Spec{Tier: tier, Walls: sandbox.Spec{
					Mounts: []sandbox.Mount{{Source: goroot, Target: goroot}, {Source: tools, Target: tools}}, WatchNames: names,
				}})
				if err != nil {
					b.Fatal(err)
				}
				b.Cleanup(func() { _ = s.Close() })
				return testenv.Contender{Name: name, Do: func() {
					result, err := s.Exec(context.Background(), sandbox.Command{Argv: []string{"sh", "-c", work[1]}})
					if err != nil || result.ExitCode != 0 {
						b.Fatal(result.ExitCode, err)
					}
				}}
			}
			testenv.Interleave(b, contender("watched", secretread.Names()), contender("unwatched", nil))
		})
	}
}
