package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// The cases share one sandbox, which is their point. The last one ends it.
func (s Subject) manyCommands(t *testing.T) {
	l := s.prepare(t, sandbox.Limits{})
	t.Run("Files", l.files)
	t.Run("FileRights", l.fileRights)
	t.Run("Attributes", l.attributes)
	t.Run("Watching", l.watching)
	t.Run("AtOnce", l.atOnce)
	t.Run("Sharing", l.sharing)
	t.Run("SameWalls", l.sameWalls)
	t.Run("OneEnds", l.oneEnds)
	t.Run("Terminals", l.terminals)
	t.Run("Pause", l.pause)
	t.Run("TheMainCommandEndsAll", l.mainEndsAll)
}

// Each command waits for all the others, and must get its own input, output and code.
func (l live) atOnce(t *testing.T) {
	const commands = 8
	var events []timeline.Event
	stop := l.Observe(func(e timeline.Event) { events = append(events, e) })
	var all sync.WaitGroup
	for i := range commands {
		all.Go(func() {
			input := strings.Repeat(fmt.Sprintln("line of", i), 20_000)
			var stdout, stderr bytes.Buffer
			cmd := shell(fmt.Sprintf(`: >/tmp/here.$N; until set -- /tmp/here.*; [ $# = %d ]; do sleep 0.1; done
				cat; echo $N >&2; exit $N`, commands))
			cmd.Env = sandbox.Environ("", fmt.Sprint("N=", i))
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
			result, err := l.Exec(t.Context(), cmd)
			if err != nil || result.ExitCode != i || stdout.String() != input || stderr.String() != fmt.Sprintln(i) {
				t.Errorf("command %d: %+v, %v, with %d bytes and %q", i, result, err, stdout.Len(), &stderr)
			}
		})
	}
	all.Wait()
	stop()
	for i := range commands {
		if !slices.ContainsFunc(events, func(e timeline.Event) bool { return e.Path == fmt.Sprint("/tmp/here.", i) }) {
			t.Errorf("the write of command %d is not among %d events", i, len(events))
		}
	}
}

// The server outlives its command, and writes to that command's output afterwards.
func (l live) sharing(t *testing.T) {
	const server = `import socket
s = socket.create_server(("127.0.0.1", 8123)); open("/tmp/listening", "w")
c = s.accept()[0]; print("to nobody" * 20000, flush=True); c.sendall(b"served\n"); s.accept()`
	if out := l.sh(t, `python3 -S -c '`+server+`' & echo $! >/tmp/server; echo left`); out != "left\n" {
		t.Errorf("starting a server printed %.40q", out)
	}
	out := l.sh(t, `until [ -e /tmp/listening ]; do sleep 0.1; done
		bash -c 'read -r line </dev/tcp/127.0.0.1/8123; echo $line'; kill $(cat /tmp/server)`)
	if out != "served\n" {
		t.Errorf("its client printed %q", out)
	}
}

func (l live) sameWalls(t *testing.T) {
	out := l.sh(t, `cat /opt/tools/token; grep CapEff /proc/self/status
		exec 2>/dev/null; echo x >/opt/tools/new && echo wrote; unshare -U true && echo unshared
		for task in /proc/1/task/*; do prlimit --pid ${task##*/} --nofile=0:0 && echo limited the guest; done
		sh -c 'kill -HUP $$; echo ignores signals'; true`)
	if want := "CapEff:\t0000000000000000\n"; out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func (l live) oneEnds(t *testing.T) {
	signals := make(chan os.Signal, 1)
	cmd := shell(`trap 'exit 9' TERM; sleep 600 & echo ready; wait`)
	cmd.Signals = signals
	bystander := background(t, l.Exec, cmd)
	bystander.await(t, "", "ready")

	doomed := background(t, l.Exec, shell(`(sleep 601 & echo $! >/tmp/doomed)
		setsid sleep 602 & echo $$ $! >>/tmp/doomed; echo ready; wait`))
	doomed.await(t, "", "ready")
	doomed.cancel()
	if _, err := doomed.wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	cmd = shell(`for pid in $(cat /tmp/doomed); do while kill -0 $pid; do sleep 0.1; done; done`)
	cmd.Timeout = sandbox.Duration(time.Minute)
	background(t, l.Exec, cmd).exits(t, 0)

	cmd = shell("sleep 600")
	cmd.Timeout = sandbox.Duration(100 * time.Millisecond)
	background(t, l.Exec, cmd).exits(t, sandbox.ExitTimeout)
	missing := background(t, l.Exec, sandbox.Command{Argv: []string{"no-such-program"}})
	missing.exits(t, 127)
	missing.await(t, "", "not found")
	cmd = shell("true")
	cmd.Dir = "/absent"
	if _, err := l.Exec(t.Context(), cmd); !errors.Is(err, syscall.ENOENT) {
		t.Errorf("in a folder that is not there: %v", err)
	}

	signals <- syscall.SIGTERM
	bystander.exits(t, 9)
}

// What is typed is echoed, so each step waits for a sum that only its result shows.
func (l live) terminals(t *testing.T) {
	open := func(size sandbox.WindowSize, resized <-chan sandbox.WindowSize) *job {
		return background(t, l.Exec, sandbox.Command{
			Argv: []string{"bash", "--norc"}, Env: sandbox.Environ("", "PS1=ready$ "),
			Terminal: &sandbox.Terminal{Size: size, Resized: resized},
		})
	}
	resized := make(chan sandbox.WindowSize)
	first := open(sandbox.WindowSize{Rows: 30, Columns: 100}, resized)
	second := open(sandbox.WindowSize{Rows: 5, Columns: 70}, nil)
	first.await(t, "", "ready$")
	second.await(t, "", "ready$")
	first.await(t, "stty size\r", "30 100")
	first.await(t, `sh -c 'trap "stty size; exit" WINCH; echo $((6*7)); while :; do sleep 0.1; done'`+"\r", "42")
	resized <- sandbox.WindowSize{Rows: 40, Columns: 120}
	first.await(t, "", "40 120")
	second.await(t, "stty size\r", "5 70")

	second.await(t, `sh -c 'echo asks $((1+1)); read x; echo "[$x]"'`+"\r", "asks 2")
	second.await(t, "ab\x7fc\r", "[ac]")
	first.await(t, "sh -c 'echo sleeps $((1+2)); exec sleep 600'\r", "sleeps 3")
	first.await(t, "\x1a", "Stopped")
	first.await(t, "kill -9 %1; sh -c 'echo sleeps $((2+2)); exec sleep 600'\r", "sleeps 4")
	first.await(t, "\x03", "^C")
	first.await(t, "echo interrupted $?\r", "interrupted 130")
	first.await(t, "sleep 600 & seq 3000; exit 3\r", "\n3000\r")
	first.exits(t, 3)
	second.await(t, "t=$(tty); exec sh -c 'sleep 0.2; echo still $((2+3)) >$0' $t <&- >&- 2>&-\r", "still 5")
	second.exits(t, 0)
}

func (l live) pause(t *testing.T) {
	size := func() int64 {
		info, err := os.Stat(l.work + "/ticks")
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	// With job control, the shell would go on if it saw its job stop.
	const ticker = `echo >/work/ticks; echo ready; until [ -e /tmp/enough ]; do echo >>/work/ticks; done; exit 5`
	writer := background(t, l.Exec, sandbox.Command{
		Argv: []string{"bash", "--norc", "-ic", `sh -c "$0"; exit $?`, ticker},
		Env:  sandbox.Environ(""), Terminal: &sandbox.Terminal{},
	})
	writer.await(t, "", "ready")
	for range 3 {
		resume, err := l.Pause(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		before := size()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := l.Exec(ctx, shell("echo >>/work/ticks")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a command during a pause: %v", err)
		}
		cancel()
		if info, err := l.Stat(t.Context(), "/work/ticks"); err != nil || info.Size != before || size() != before {
			t.Errorf("during a pause %d bytes became %d, and inside %d (%v)", before, size(), info.Size, err)
		}
		for resume(); size() == before; {
			time.Sleep(5 * time.Millisecond)
		}
	}
	l.sh(t, ": >/tmp/enough")
	writer.exits(t, 5)
}

func (l live) mainEndsAll(t *testing.T) {
	other := background(t, l.Exec, shell("echo ready; sleep 600"))
	other.await(t, "", "ready")
	cmd := shell(`cat /tmp/note; read x; exit 4`)
	cmd.Terminal, cmd.Files = &sandbox.Terminal{}, []sandbox.File{{Path: "/tmp/note", Data: []byte("noted")}}
	main := background(t, l.Run, cmd)
	main.await(t, "", "noted")
	l.sh(t, "true")
	main.await(t, "last\r", "last")
	if result, err := main.wait(); err != nil || result.ExitCode != 4 || result.Survivors != 0 {
		t.Errorf("the main command: %+v, %v", result, err)
	}
	other.exits(t, 137)
	if _, err := l.Exec(t.Context(), shell("true")); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("a command afterwards: %v", err)
	}
}

// The limits are the sandbox's: two commands cannot have one each, and hitting one is not the end.
func (s Subject) liveLimits(t *testing.T) {
	l := s.prepare(t, sandbox.Limits{PIDs: 24})
	const hog = `for i in $(seq 16); do sleep 600 & echo $! >>/tmp/hogs; done`
	l.sh(t, hog)
	result, err := l.Exec(t.Context(), shell(hog))
	if err != nil || result.ExitCode == 0 || result.Hit != sandbox.PIDs {
		t.Errorf("32 processes under a limit of 24: %+v, %v", result, err)
	}
	l.sh(t, "while read -r pid; do kill $pid; done </tmp/hogs")

	waiting := background(t, l.Exec, shell("echo ready; read x"))
	waiting.await(t, "", "ready")
	if err := l.Close(); err != nil {
		t.Error(err)
	}
	if _, err := waiting.wait(); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("a command whose sandbox was closed: %v", err)
	}
}
