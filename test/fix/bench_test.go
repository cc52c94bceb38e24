package fix_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

// BenchmarkJudge times whole judgements, with their freezing and their receipt,
// beside the same commands run bare. A case is two runs: before and after.
func BenchmarkJudge(b *testing.B) {
	const cases = 20
	for _, files := range []int{10, 1000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			u := testenv.NewUser(b)
			u.Write("lib.sh", "echo wrong\n")
			for i := range files - 1 {
				u.Write(fmt.Sprintf("src/%d/%d.txt", i/50, i), strings.Repeat(fmt.Sprintln(i), 1000))
			}
			checks := "editable = [\"lib.sh\"]\n"
			for i := range cases {
				checks += fmt.Sprintf("[[case]]\nname = \"%d\"\nrun = [\"sh\", \"lib.sh\"]\nstdout = \"right\\n\"\n", i)
			}
			u.Write("../checks.toml", checks)
			expect(b, judge(b, u, shellFix), 0, "pass", "") // makes the key
			var judged, bare, busy time.Duration
			for b.Loop() {
				start := time.Now()
				cmd := u.Command("airlock", "judge", "--checks", "../checks.toml", "--patch", "../fix.patch")
				if out := testenv.Capture(b, cmd); out.Code != 0 {
					b.Fatal(out)
				}
				judged += time.Since(start)
				busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				start = time.Now()
				u.Must("sh", "-c", strings.Repeat("sh lib.sh; ", 2*cases))
				bare += time.Since(start)
			}
			b.ReportMetric((judged-bare).Seconds()*1000/float64(b.N*cases), "extra-ms/case")
			b.ReportMetric(busy.Seconds()*1000/float64(b.N*cases), "cpu-ms/case")
			b.ReportMetric(float64(judged)/float64(bare), "x-bare")
		})
	}
}

// BenchmarkJudgeByTests times a judgement by a patch's own tests beside the same
// suite run by hand on both sides, with a warm cache. Each run of the suite
// computes for about as long as the benchmark's name says.
func BenchmarkJudgeByTests(b *testing.B) {
	for _, seconds := range []int{1, 5} {
		for language, p := range map[string]struct {
			project, fix, tests files
			byHand              string
		}{
			"python": {
				files{"calc.py": buggy, "test_calc.py": calcTests, "test_slow.py": fmt.Sprintf(slowPython, seconds)},
				files{"calc.py": fixed}, files{"test_calc.py": negativeTests}, "python3 -m unittest",
			},
			"go": {
				files{"go.mod": "module calc\n", "calc.go": "package calc\nconst half = -3 >> 1\n",
					"slow_test.go": fmt.Sprintf(slowGo, seconds)},
				files{"calc.go": "package calc\nconst half = -3 / 2\n"}, files{"calc_test.go": halfGo},
				"go test -count=1 -vet=off ./...",
			},
		} {
			b.Run(fmt.Sprintf("%s/%ds", language, seconds), func(b *testing.B) {
				u := testenv.NewUser(b)
				u.Env = append(u.Env, "PATH=/usr/bin:/bin:"+filepath.Dir(testenv.Tool(b, "go")))
				for name, content := range p.project {
					u.Write(name, content)
				}
				commit(u)
				tests, patch := diffOf(u, p.tests), diffOf(u, p.fix)
				u.Write("../tests.patch", tests)
				u.Write("../source.patch", patch)
				byHand := fmt.Sprintf("git apply ../tests.patch; %s; git apply ../source.patch; %[1]s; git reset -q --hard; git clean -fdq", p.byHand)
				expect(b, byTests(b, u, tests+patch, ""), 0, "pass", "")
				u.Must("sh", "-c", byHand)
				var wall, cpu [2]time.Duration
				for b.Loop() {
					for i, script := range []string{"airlock judge --patch ../fix.patch --tests-from-patch", byHand} {
						start, cmd := time.Now(), u.Command("sh", "-c", script)
						if i == 0 {
							cmd = u.Command("airlock", strings.Fields(script)[1:]...)
						}
						if out := testenv.Capture(b, cmd); out.Code != 0 {
							b.Fatal(out)
						}
						wall[i] += time.Since(start)
						cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
					}
				}
				b.ReportMetric(float64(wall[0])/float64(wall[1]), "x-by-hand")
				b.ReportMetric(float64(cpu[0])/float64(cpu[1]), "cpu-x-by-hand")
			})
		}
	}
}

const (
	slowPython = `import time, unittest

class Slow(unittest.TestCase):
    def test_slow(self):
        while time.process_time() < %d:
            pass
`
	slowGo = `package calc

import (
	"syscall"
	"testing"
)

func TestSlow(t *testing.T) {
	for used := new(syscall.Rusage); used.Utime.Nano()+used.Stime.Nano() < %de9; {
		syscall.Getrusage(syscall.RUSAGE_SELF, used)
	}
}
`
	halfGo = "package calc\nimport \"testing\"\nfunc TestHalf(t *testing.T) {\n\tif half != -1 {\n\t\tt.Fail()\n\t}\n}\n"
)
