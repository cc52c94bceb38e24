package live_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestADetachedRunIsJoinedAndWaitedFor(t *testing.T) {
	onEachTier(t, func(t *testing.T, u user) {
		id := u.detach(`echo shared >/tmp/mark; printf '\e[31mhello\e[m\n'; printf '1%%\r99%%\n'
			until [ -e /tmp/end ]; do sleep 0.1; done; echo after >notes.txt; exit 7`)
		wantEqual(t, u.status(id), "running")
		await(t, "the shell saw the run's /tmp", func() bool { return u.shell(id, "cat /tmp/mark").Stdout == "shared\n" })
		wantEqual(t, u.shell(id, "echo out; echo err >&2; exit 3"), testenv.Output{Stdout: "out\n", Stderr: "err\n", Code: 3})
		wantEqual(t, u.Run("airlock", "shell", "--", "no-such-program").Code, 127)

		piped := u.Command("airlock", "shell", id, "--", "cat")
		input := strings.Repeat("\x00\xff\r\n\x1b]52;", 100_000)
		piped.Stdin = strings.NewReader(input)
		if out := testenv.Capture(t, piped); out.Stdout != input {
			t.Errorf("%d bytes came back of %d: %s", len(out.Stdout), len(input), out.Stderr)
		}

		client := start(t, u.Command("airlock", "shell", id, "--", "sh", "-c", "echo $$ >/tmp/pid; exec sleep 900"))
		alive := func() bool { return u.shell(id, "kill -0 $(cat /tmp/pid)").Code == 0 }
		await(t, "the command ran", alive)
		_ = client.Process.Kill()
		await(t, "it died with its client", func() bool { return !alive() })

		u.shell(id, "touch /tmp/end")
		for range 2 {
			out := u.Run("airlock", "wait", id)
			wantEqual(t, out.Code, 7)
			wantEqual(t, out.Stdout, "hello\n99%\n")
			wantText(t, out.Stderr, "exited with 7", "1 modified")
		}
		wantText(t, u.Must("airlock", "timeline", id), "cat /tmp/mark")
		u.wantRefusal("not running", "shell", id, "--", "true")

		wantEqual(t, u.Must("airlock", "resume", id, "--detach", "--", "sh", "-c", "cat notes.txt; sleep 900"), id+"\n")
		await(t, "it slept", func() bool { return u.shell(id, "grep -qx sleep /proc/*/comm").Code == 0 })
		u.Must("airlock", "stop")
		out := u.Run("airlock", "wait", id)
		wantEqual(t, out.Code, 143)
		wantEqual(t, out.Stdout, "after\n")
		wantText(t, u.actions(), "shell stop")
		u.wantNothingLeft()
	})
}

func TestStopEndsACommandThatDoesNotListen(t *testing.T) {
	u := newUser(t)
	id := u.detach(`trap '' TERM; echo kept >new; sleep 900`)
	await(t, "it wrote", func() bool { return u.shell(id, "test -e new").Code == 0 })
	shell := start(t, u.Command("airlock", "shell", id, "--", "sh", "-c", "touch /tmp/in; sleep 900"))
	await(t, "the shell ran", func() bool { return u.shell(id, "test -e /tmp/in").Code == 0 })
	u.Must("airlock", "stop", id)
	if shell.Wait() == nil {
		t.Error("a command that was cut short exited well")
	}
	wantEqual(t, u.status(id), "finished")
	wantEqual(t, u.Run("airlock", "wait", id).Code, 137)
	u.Must("airlock", "stop", id)
	wantText(t, u.Must("airlock", "diff", id), "+kept")
	u.wantNothingLeft()
}

func TestAKilledOwnerLeavesItsWork(t *testing.T) {
	u := newUser(t)
	id := u.detach(`echo kept >new; sleep 900`)
	await(t, "it wrote", func() bool { return u.shell(id, "test -e new").Code == 0 })
	if pid := u.OwnerOf(id); pid == 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatal("the owner was not found")
	}
	out := u.Run("airlock", "wait", id)
	wantEqual(t, out.Code, 137)
	wantText(t, out.Stderr, "was killed", "airlock resume "+id)
	u.wantNothingLeft()
	u.Must("airlock", "resume", id, "--detach", "--", "sleep", "900") // over the socket that was left
	wantEqual(t, u.shell(id, "cat new").Stdout, "kept\n")
}

func TestOutputIsKeptWithinBoundsAndWithoutSecrets(t *testing.T) {
	u := newUser(t)
	// The cursor's position is asked for, and nobody but Airlock is there to answer.
	id := u.detach(`echo "first $API_TOKEN"; stty -echo; printf '\e[6n'; read -rd R at; echo "at ${at#*[}"
		printf 'x\e[2000000000b\e]0;title\a\n'; seq 600000`, "--env", "API_TOKEN=dummy-0123456789abcdef")
	out := u.Must("airlock", "wait", id)
	wantText(t, out, "first [secret:API_TOKEN]\nat 2;1\nx\n1\n", "bytes left out", "\n600000\n")
	if len(out) > 1<<20 {
		t.Errorf("%d bytes were kept", len(out))
	}
}

func TestAFailedStartIsToldAtOnce(t *testing.T) {
	u := newUser(t)
	u.wantRefusal("cannot mount", "run", "--detach", "--mount", "/no/such/place", "true")
	wantEqual(t, u.Must("airlock", "ls", "--json"), "")
	u.wantRefusal("Airlock's own use", "owner")
	u.wantNothingLeft()
}

func TestAShellStartsInTheUsersFolder(t *testing.T) {
	u := newUser(t)
	u.Write("old/file", "")
	id := u.detach("sleep 900")
	u.Write("new/file", "")
	for dir, want := range map[string]string{"/old": "/old", "/new": "", "/..": ""} {
		cmd := u.Command("airlock", "shell", id, "--", "pwd")
		cmd.Dir += dir
		wantEqual(t, testenv.Capture(t, cmd).Stdout, u.Project+want+"\n")
	}
}

func TestNoSandboxControlsARun(t *testing.T) {
	u := newUser(t)
	// With a state of its own, a run can be shown the folder in which another's socket will appear.
	other := u.Home + "/shown/state"
	u.Write(other+"/.keep", "")
	u.Must("chmod", "700", other)
	program := testenv.Program(t, "airlock")
	spy := u.detach("sleep 900", "--mount", u.Home+"/shown", "--mount", program)
	own := u.Env
	u.Env = append(own[:len(own):len(own)], "AIRLOCK_HOME="+other)
	id := u.detach("sleep 900")

	outside := u.Run("unshare", "--user", "--map-current-user", program, "stop", id)
	wantText(t, outside.Stderr, "another user namespace")
	cmd := u.Command("airlock", "shell", spy, "--", "sh", "-c",
		fmt.Sprintf("ls %s/runs/%s; AIRLOCK_HOME=%[1]s %[3]s stop %[2]s", other, id, program))
	cmd.Env = own
	inside := testenv.Capture(t, cmd)
	wantText(t, inside.Stdout, "control.sock")
	wantEqual(t, inside.Code, 125)
	wantEqual(t, u.actions(), "")
	wantEqual(t, u.status(id), "running")
}

func TestAStateInTheProjectIsNotInTheCopy(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "AIRLOCK_HOME="+u.Project+"/state")
	id := u.detach("sleep 900")
	wantEqual(t, u.shell(id, "ls; find / -name control.sock -not -path '/usr/*' 2>/dev/null").Stdout, "notes.txt\n")
}
