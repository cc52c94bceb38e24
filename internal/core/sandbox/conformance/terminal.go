package conformance

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// typist tries to leave a command for the user's shell: through the kernel,
// and by making the terminal answer a question after the sandbox has ended.
const typist = `
import fcntl, os, termios
for byte in b"echo TYPED$((1+1))\n":
    try: fcntl.ioctl(0, termios.TIOCSTI, bytes([byte]))
    except OSError: pass
os.write(1, b"\x1b]2;title\x07\x1b[21t\x1b[c\x1b[6n")
`

// queues asks of a terminal what editors and agents do.
const queues = `
import fcntl, os, select, sys, termios
def count(fd, request): return int.from_bytes(fcntl.ioctl(fd, request, b"????"), sys.byteorder)
before = count(0, termios.FIONREAD)
print("waiting", 3 + 4, flush=True)
select.select([0], [], [])
typed = count(0, termios.FIONREAD) > 0
termios.tcflush(0, termios.TCIFLUSH)
termios.tcdrain(1)
out, into = os.pipe()
os.write(into, b"abc")
print("queues:", before, typed, count(0, termios.FIONREAD), count(1, termios.TIOCOUTQ), count(out, termios.FIONREAD))
`

// postponer holds Ctrl-Z back until it has become another program, as happens
// by chance to any process that is starting one.
const postponer = `
import os, signal, sys, time
if sys.argv[1:]:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTSTP])
    os.execlp("echo", "echo", "went on", str(5 + 6))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
print("holding", 4 + 4, flush=True)
while signal.SIGTSTP not in signal.sigpending(): time.sleep(0.02)
os.execv(sys.executable, sys.orig_argv + ["again"])
`

// What is typed is echoed, so each step waits for a sum that only its result shows.
func (s Subject) terminal(t *testing.T) {
	u := s.user(t)
	u.Write("typist.py", typist)
	u.Write("queues.py", queues)
	u.Write("postponer.py", postponer)
	term := u.Terminal(100, 50)
	term.Type("PS1='inside$ ' airlock run --net none --env PS1 --isolation " + s.Tier.Name() +
		" -- bash --norc; echo ended with $?")
	term.Await("\ninside$")

	term.Type("stty size")
	term.Await("50 100")
	term.Resize(120, 60)
	term.Type(`until [ "$(stty size)" = "60 120" ]; do sleep 0.1; done; echo resized $((1+1))`)
	term.Await("resized 2")

	term.Type("sh -c 'echo sleeping $((1+2)); exec sleep 600'")
	term.Await("sleeping 3")
	term.Press("C-z")
	term.Await("Stopped")
	term.Type("bg; kill %1; wait; echo resumed $((2+2))")
	term.Await("resumed 4")

	term.Type("python3 -S postponer.py; echo left with $?, $((4+5))")
	term.Await("holding 8")
	term.Press("C-z")
	if screen := term.Await(", 9"); !strings.Contains(screen, "left with 148,") {
		t.Fatalf("Ctrl-Z was lost in an execve:\n%s", screen)
	}
	term.Type("fg; echo finished with $?")
	term.Await("went on 11\nfinished with 0")

	term.Type("sh -c 'echo sleeping $((2+3)); exec sleep 600'")
	term.Await("sleeping 5")
	term.Press("C-c")
	term.Type("echo interrupted $?")
	term.Await("interrupted 130")

	term.Type("python3 queues.py")
	term.Await("waiting 7")
	term.Type("echo never read")
	term.Await("queues: 0 True 0 0 3")

	term.Type("exec python3 typist.py")
	term.Await("ended with 0")
	term.Type("stty -a | grep -o ' icanon'; echo clean $((3+3))")
	screen := term.Await("clean 6")
	_, after, _ := strings.Cut(screen, "ended with 0")
	if strings.Contains(screen, "TYPED2") || !strings.Contains(after, testenv.Prompt+" stty") ||
		!strings.Contains(after, "\n icanon") {
		t.Errorf("the user's terminal was typed into, or left raw:\n%s", screen)
	}
}
