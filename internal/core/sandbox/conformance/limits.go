package conformance

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/testenv"
)

// Each hog ends by itself, and says "unchecked" if nothing stopped it. It
// lingers first, as a limit that is sampled needs.
const (
	memoryHog = `
import time
held = [b"x" * (8 << 20) for _ in range(128)]
time.sleep(20); print("unchecked")`

	forkHog = `
import os, time
for n in range(500):
    try:
        if os.fork() == 0: os.execv("/bin/sleep", ["sleep", "60"])
    except OSError:
        print(n); break
else:
    time.sleep(20); print("unchecked")`

	diskHog = `for i in $(seq 64); do head -c 4000000 /dev/zero >"$0/$i" || exit; done; sleep 20; echo unchecked`

	// cpuHog prints the share of a core that two spinning processes got.
	cpuHog = `
import os, time
began = time.monotonic()
for _ in range(2):
    if os.fork() == 0:
        while time.monotonic() < began + 2: pass
        os._exit(0)
os.wait(); os.wait()
print(sum(os.times()[2:4]) / (time.monotonic() - began))`
)

// hog runs a command that must hit the limit that flag sets.
func (s Subject) hog(t *testing.T, limit sandbox.Limit, value string, argv ...string) testenv.Output {
	t.Helper()
	flag := "--" + string(limit)
	out := testenv.Capture(t, s.run(s.user(t), []string{flag, value}, argv...))
	if strings.Contains(out.Stdout, "unchecked") || !strings.Contains(out.Stderr, "raise it with "+flag) {
		t.Errorf("with %s %s: exit %d\n%s%s", flag, value, out.Code, out.Stdout, out.Stderr)
	}
	return out
}

func (s Subject) memoryLimit(t *testing.T) {
	s.hog(t, sandbox.Memory, "256M", "python3", "-c", memoryHog)
}

func (s Subject) processLimit(t *testing.T) {
	out := s.hog(t, sandbox.PIDs, "32", "python3", "-c", forkHog)
	// A tier may kill the sandbox instead of refusing the fork; then nothing is printed.
	if forks, _ := strconv.Atoi(strings.TrimSpace(out.Stdout)); forks > 32 {
		t.Errorf("%d processes under a limit of 32", forks)
	}
}

func (s Subject) diskLimit(t *testing.T) {
	for _, dir := range []string{".", "/tmp"} {
		s.hog(t, sandbox.Disk, "16M", "sh", "-c", diskHog, dir)
	}
}

// A busy machine can only lower the share, so this is no timed test.
func (s Subject) cpuLimit(t *testing.T) {
	out := testenv.Capture(t, s.run(s.user(t), []string{"--cpus", "0.5", "--timeout", "3m"}, "python3", "-c", cpuHog))
	var share float64
	if _, err := fmt.Sscan(out.Stdout, &share); err != nil || share > 0.75 {
		t.Errorf("under a limit of half a core: exit %d\n%s%s", out.Code, out.Stdout, out.Stderr)
	}
}
