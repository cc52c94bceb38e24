package run_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

type receipt struct {
	Kind, Decision string
	Subject        map[string]string
	Context        map[string]any
}

func receipts(t *testing.T, u *testenv.User) []receipt {
	t.Helper()
	return jsonLines[receipt](t, u.Must("airlock", "receipts", "--json"))
}

func TestStreamsStatusSummaryAndReceipts(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	cmd := u.Command("airlock", "run", "--name", "first", "--env", "API_TOKEN=hush-hush", "sh", "-c", "tee copy; echo oops >&2; exit 7 # private-prompt")
	cmd.Stdin = strings.NewReader("piped\n")
	out := testenv.Capture(t, cmd)
	if out.Code != 7 || out.Stdout != "piped\n" {
		t.Errorf("got %+v", out)
	}
	wantText(t, out.Stderr, "oops\n", "run first exited with 7", "1 added", "airlock review first", "memory by ", "pids by ")

	both := receipts(t, u)
	id := list(t, u)[0].ID
	if len(both) != 2 || both[0].Decision != "started" || both[1].Decision != "contained" || both[1].Subject["run"] != id ||
		both[1].Context["exit_code"] != 7.0 || both[1].Context["tier"] != "native" || both[1].Context["mechanisms"] == nil {
		t.Errorf("receipts: %+v", both)
	}
	if text := u.Must("airlock", "receipts", "--json"); strings.Contains(text, "private-prompt") {
		t.Errorf("a receipt holds the arguments: %s", text)
	}
	if out := u.Run("grep", "-rl", "hush-hush", u.State); out.Code != 1 {
		t.Errorf("the state holds a secret: %+v", out)
	}
	u.Must("airlock", "verify-chain")

	out = u.Run("airlock", "run", "--json", "-q", "--timeout", "200ms", "sh", "-c", "echo noise; exec sleep 100")
	doc := jsonLines[map[string]any](t, out.Stdout)
	if out.Code != 124 || len(doc) != 1 || doc[0]["limit_hit"] != "timeout" || doc[0]["run"] != list(t, u)[0].ID {
		t.Errorf("got %+v", out)
	}
	wantText(t, out.Stderr, "time limit of 200ms", "--timeout")
	if out := u.Run("airlock", "run", "no-such-program"); out.Code != 127 {
		t.Errorf("got %+v", out)
	}
}

func TestNothingRunsWithoutAReceipt(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(u.State+"/ledger", "a file where the ledger belongs")
	if out := u.Run("airlock", "run", "echo", "ran"); out.Code != 125 || out.Stdout != "" || !strings.Contains(out.Stderr, "receipt") {
		t.Errorf("got %+v", out)
	}
	if runs := list(t, u); len(runs) != 0 {
		t.Errorf("left %v", runs)
	}
}

func TestBadRequestsLeaveNothing(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	wantRefusal(t, u, "no command", "run")
	wantRefusal(t, u, "cannot be \"wide\"", "run", "--net", "wide", "true")
	wantRefusal(t, u, "--net none leaves", "run", "--net", "none", "--allow", "a.test", "true")
	wantRefusal(t, u, "not the name of a variable", "run", "--env", "=x", "true")
	wantRefusal(t, u, "cannot be called", "run", "--name", "../x", "true")
	wantRefusal(t, u, "unknown agent", "run", "--agent", "nobody", "true")
	wantRefusal(t, u, "none was started", "timeline")
	wantRefusal(t, u, "no run's id or name", "resume", "zzz")
	wantRefusal(t, u, "needs the run", "rm")
	wantRefusal(t, u, "is empty", "rm", "")
	wantRefusal(t, u, "not an age", "gc", "--older-than", "soon")
	u.Project = u.Home
	wantRefusal(t, u, "home folder", "run", "true")
	u.Project = "/"
	wantRefusal(t, u, "whole machine", "run", "true")
	u.Project = "/etc"
	wantRefusal(t, u, "needs that folder", "run", "true")
	u.Project = u.State
	wantRefusal(t, u, "own state", "run", "true")
	if entries, _ := os.ReadDir(u.State + "/runs"); len(entries) != 0 {
		t.Errorf("left %v", entries)
	}
}

func TestKilledRunStaysReviewable(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	cmd, _ := hold(t, u, "doomed", "echo work > half", "true")
	testenv.Eventually(func() bool { return strings.Contains(u.Must("airlock", "timeline"), "wrote half") })
	wantEqual(t, list(t, u)[0].Status, "running")
	wantRefusal(t, u, "still in use", "rm", "doomed")
	wantRefusal(t, u, "still in use", "resume", "doomed")
	wantText(t, u.Must("airlock", "gc", "--all"), "kept", "in use")

	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // killed
	wantEqual(t, list(t, u)[0].Status, "killed")
	wantText(t, u.Must("airlock", "gc"), "kept", "unapplied")
	wantText(t, u.Must("airlock", "timeline", "--follow"), "wrote half")
	wantEqual(t, changes(t, u), "added half")
	wantEqual(t, receipts(t, u)[0].Subject["run"], list(t, u)[0].ID)
	wantEqual(t, u.Must("airlock", "resume", "--", "cat", "half"), "work\n")
	u.Must("airlock", "apply")
	wantEqual(t, u.Read("half"), "work\n")
}

func TestSignalsReachTheCommand(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	cmd, _ := hold(t, u, "polite", "trap 'echo bye > note; exit 42' TERM", "true")
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 42 {
		t.Errorf("ended with %v", cmd.ProcessState)
	}
	wantEqual(t, changes(t, u), "added note")

	u.Must("sh", "-c", testenv.Program(t, "airlock")+" run yes | head -n 1")
	if all := receipts(t, u); len(all) != 4 {
		t.Errorf("a closed pipe cost a receipt: %+v", all)
	}
}

func TestResumeKeepsCopyHomeAndFlags(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("sub/start", "original\n")
	u.Must("git", "init", "-q")
	u.Write(u.Home+"/data/file", "data\n")
	root := u.Project
	u.Project += "/sub"
	inside(u, `echo $MODE$DB_PASSWORD >> ~/count; cat ~/count start ~/data/file`, "--name", "job", "--env", "MODE=x", "--env", "DB_PASSWORD=y", "--mount", "../../data")
	u.Write("start", "edited on the host\n")

	u.Project = root
	out := u.Run("airlock", "resume")
	wantEqual(t, out.Stdout, "xy\nx\noriginal\ndata\n")
	wantText(t, out.Stderr, "--env DB_PASSWORD=VALUE", "network none")
	wantEqual(t, u.Must("airlock", "resume", "job", "--env", "MODE=z", "--", "sh", "-c", "echo $MODE | tee new"), "z\n")
	wantEqual(t, changes(t, u), "added ../count, added sub/new")
	wantText(t, u.Must("airlock", "timeline"), "── resumed", "tee new")
	if _, err := os.Stat(u.Home + "/count"); err == nil {
		t.Error("the private home is the real one")
	}
	wantEqual(t, inside(u, "ls -A ~ | grep -c count || true"), "0\n")
}

func TestResumeFollowsNoLinkOutOfAHostileHome(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	victim := u.Write(u.Home+"/victim", "untouched")
	inside(u, "rm ~/.gitconfig; ln -s "+victim+" ~/.gitconfig; chmod 0 .")
	u.Run("airlock", "resume", "--", "sh", "-c", "echo x > ~/.gitconfig")
	wantEqual(t, u.Read(victim), "untouched")
	u.Must("airlock", "rm", list(t, u)[0].ID)
}

func TestSeveralAtOnce(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("shared", "start\n")
	var runs sync.WaitGroup
	outs := make([]testenv.Output, 8)
	for i := range outs { // each name is wanted twice
		runs.Go(func() {
			outs[i] = u.Run("airlock", "run", "--name", fmt.Sprint("job", i/2), "sh", "-c", fmt.Sprintf("echo %d >> shared; cat shared", i/2))
		})
	}
	runs.Wait()
	for i := 0; i < len(outs); i += 2 {
		a, b := outs[i], outs[i+1]
		if a.Code+b.Code != 125 || a.Stdout+b.Stdout != fmt.Sprintf("start\n%d\n", i/2) || !strings.Contains(a.Stderr+b.Stderr, "already called") {
			t.Errorf("job%d: %+v and %+v", i/2, a, b)
		}
	}
	if n, m := len(list(t, u)), len(receipts(t, u)); n != 4 || m != 8 {
		t.Errorf("%d runs and %d receipts", n, m)
	}
	u.Must("airlock", "verify-chain")
}

func TestCollectKeepsUnappliedWork(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	inside(u, "true", "--name", "idle")
	inside(u, "echo 1 > taken", "--name", "applied")
	u.Must("airlock", "apply")
	inside(u, "echo 2 > waiting; mkdir -p ~/a/b ~/.cache/c; chmod 0 ~/a/b ~/a", "--name", "waiting")
	u.Write(u.State+"/runs/0badf00d/run.json", "{torn")
	u.Write(u.State+"/runs/trash-12345678/home/file", "debris")
	names := func() string {
		var names []string
		for _, r := range list(t, u) {
			names = append(names, r.Name)
		}
		return strings.Join(names, " ")
	}

	wantText(t, u.Run("airlock", "ls").Stderr, "cannot read run 0badf00d")
	u.Must("airlock", "gc", "--all", "--dry-run")
	u.Must("airlock", "gc", "--all", "--older-than", "1d")
	wantEqual(t, names(), "waiting applied idle")
	u.Must("airlock", "gc")
	wantEqual(t, names(), "waiting applied")
	u.Must("airlock", "gc", "--older-than", "0s")
	wantEqual(t, names(), "waiting")
	wantEqual(t, changes(t, u), "added waiting")
	u.Must("airlock", "rm", "0bad")
	u.Must("airlock", "gc", "--all")
	for _, pattern := range []string{"/runs/*", "/package-caches/*/*"} {
		if left, _ := filepath.Glob(u.State + pattern); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
	wantEqual(t, u.Read("taken"), "1\n")
	u.Must("airlock", "verify-chain")
}

func TestCollectKeepsAnEditToAnIgnoredFile(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(".gitignore", "local.ini\nout\n*.log\n")
	u.Write("local.ini", "mine\n")
	u.Write("out/app", "old\n")
	inside(u, "echo more >> local.ini", "--name", "edited")
	inside(u, "echo new > out/app; echo done > build.log", "--name", "built")
	wantText(t, u.Run("airlock", "apply").Stderr, "nothing to apply", "--ignored")
	wantText(t, u.Must("airlock", "gc"), "edited (unapplied work)", "built (unapplied work)")
	u.Must("airlock", "apply", "edited", "--file", "local.ini")
	wantEqual(t, u.Read("local.ini"), "mine\nmore\n")
	wantText(t, u.Must("airlock", "gc", "--older-than", "0s"), "edited (all applied)")
}

func TestTimelineNamesEveryProcessAndFile(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("outer.sh", "#!/bin/sh\n(./inner.sh; true); true\n")
	u.Write("inner.sh", "#!/bin/sh\ncp old new; mv new newer; rm old; touch \"$(printf 'e\\033[2J')\"; true\n")
	u.Write("old", "")
	inside(u, "./outer.sh; true")
	tree := u.Must("airlock", "timeline")
	wantText(t, tree, "\n└─ ./outer.sh", "\n   └─ ./inner.sh", "\n      ├─ cp old new", "wrote new", "renamed new → newer", "deleted old", `wrote e\x1b[2J`)
	if strings.Contains(tree, "\x1b") || u.Must("airlock", "timeline", "--kind", "read") != "" {
		t.Errorf("the tree holds an escape, or reads that were not asked for:\n%s", tree)
	}
	events := jsonLines[timeline.Event](t, u.Must("airlock", "timeline", "--json"))
	at := func(kind timeline.Kind, path string) timeline.Event {
		return events[slices.IndexFunc(events, func(e timeline.Event) bool { return e.Kind == kind && strings.HasSuffix(e.Path, path) })]
	}
	if cp := at(timeline.Exec, "/cp"); cp.PPID != at(timeline.Exec, "inner.sh").PID || cp.PID != at(timeline.Write, u.Project+"/new").PID {
		t.Errorf("events: %+v", events)
	}
	inside(u, "cat old", "--reads")
	wantText(t, u.Must("airlock", "timeline", "--kind", "read", "--grep", "OLD"), "cat", "read old")
}

func TestFollowIsLive(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	_, gate := hold(t, u, "watched", "touch early", "touch late")
	follow := u.Command("airlock", "timeline", "--follow", "--json", "--kind", "write")
	pipe, _ := follow.StdoutPipe()
	if err := follow.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(pipe)
	first, _ := lines.ReadString('\n')
	wantText(t, first, "/early")
	gate.Close()
	rest, _ := io.ReadAll(lines)
	wantText(t, string(rest), "/late")
	if err := follow.Wait(); err != nil {
		t.Error(err)
	}
}
