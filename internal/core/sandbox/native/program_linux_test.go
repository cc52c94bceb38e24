package native_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// Each refusal is set up in namespaces of the test's own, and changes nothing outside.
func TestRefusalsNameTheirCure(t *testing.T) {
	for name, c := range map[string]struct{ setUp, cure string }{
		"user namespaces": {"echo 0 >/proc/sys/user/max_user_namespaces", "sysctl user.max_user_namespaces"},
		"procfs":          {"mount --bind /dev/null /proc/uptime", "systempaths=unconfined"},
		"nothing":         {"true", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := testenv.NewUser(t)
			for command, refusal := range map[string]int{"run -- echo ran": 125, "doctor": 1} {
				out := u.Run("unshare", "--map-root-user", "--mount", "sh", "-c", c.setUp+` && exec "$0" `+command, testenv.Program(t, "airlock"))
				if c.cure == "" {
					refusal = 0
				}
				if out.Code != refusal || !strings.Contains(out.Stdout+out.Stderr, c.cure) || c.cure != "" && out.Stdout == "ran\n" {
					t.Errorf("%s: exit %d\n%s%s", command, out.Code, out.Stdout, out.Stderr)
				}
			}
		})
	}
}

func TestCtrlZSuspendsTheWholeRun(t *testing.T) {
	term := testenv.NewUser(t).Terminal(100, 40)
	term.Type(`airlock run -- sh -c 'echo started $((1+1)); read line; echo "got $line"'`)
	term.Await("started 2")
	term.Press("C-z")
	term.Await("Stopped")
	term.Type("echo outside $((1+2)); fg; echo ended with $?")
	term.Await("outside 3")
	term.Type("more")
	term.Await("got more")
	term.Await("ended with 0")
}

func TestAPipelineKeepsTheTerminal(t *testing.T) {
	term := testenv.NewUser(t).Terminal(100, 40)
	term.Type(`airlock run -- sh -c 'echo started $((1+1)) >&2; test -t 1 || cat' | tr a-z A-Z; airlock run -- yes | head -n 1; echo ended with $?`)
	term.Await("started 2")
	term.Type("words")
	term.Await("WORDS")
	term.Press("C-d")
	term.Await("ended with 0")
}

func TestTheWatchdogSeesHiddenUse(t *testing.T) {
	for name, c := range map[string]struct{ flag, hog string }{
		"many small processes": {"--memory", `
for _ in range(8):
    if os.fork() == 0: held = b"x" * (32 << 20); time.sleep(30); os._exit(0)
sys.exit(os.wait()[1] != 0)`},
		"a memory file": {"--memory", `fd = os.memfd_create("x"); [os.write(fd, b"x" * (1 << 20)) for _ in range(256)]`},
		"scratch space": {"--memory", `f = open("/dev/shm/x", "wb"); [f.write(b"x" * (1 << 20)) for _ in range(256)]`},
		"deleted files": {"--disk", `
for n in range(8): fd = os.open(".", os.O_TMPFILE | os.O_WRONLY); os.write(fd, b"x" * (32 << 20))`},
		"a locked folder": {"--disk", `
os.mkdir("d"); fds = [os.open(f"d/{n}", os.O_CREAT | os.O_WRONLY) for n in range(8)]; os.chmod("d", 0)
for fd in fds: os.write(fd, b"x" * (32 << 20))`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := testenv.NewUser(t).Run("airlock", "run", c.flag, "100M", "--", "python3", "-c", "import os, sys, time\n"+c.hog+"\ntime.sleep(30)")
			if out.Code == 0 || !strings.Contains(out.Stderr, "raise it with "+c.flag) {
				t.Errorf("exit %d\n%s", out.Code, out.Stderr)
			}
		})
	}
}

func TestSharedPagesCountOnce(t *testing.T) {
	testenv.NewUser(t).Must("airlock", "run", "--memory", "200M", "--", "python3", "-c", `
import os, sys, time
held = b"x" * (64 << 20)
for _ in range(8):
    if os.fork() == 0: time.sleep(0.5); os._exit(0)
sys.exit(any([os.wait()[1] for _ in range(8)]))`)
}

// Go raises the limit on open files for itself, and ignores the signals that nohup did.
func TestTheCommandInheritsNothingOfTheGuestsRuntime(t *testing.T) {
	got := testenv.NewUser(t).Must("prlimit", "--nofile=1000:1020", "nohup", testenv.Program(t, "airlock"), "run", "--",
		"sh", "-c", `ulimit -Sn; ulimit -Hn; exec grep -E '^Sig(Blk|Ign)' /proc/self/status`)
	if want := "1000\n1020\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000"; strings.TrimSpace(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
