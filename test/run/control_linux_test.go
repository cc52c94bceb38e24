package run_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/run"
	"github.com/airlock/airlock/internal/testenv"
)

func TestAPauseHoldsARunStillUnderALongStatePath(t *testing.T) {
	u := testenv.NewRoot(t)
	u.State = filepath.Join(u.Home, strings.Repeat("long", 50))
	u.Env = append(u.Env, "AIRLOCK_HOME="+u.State)
	t.Setenv("AIRLOCK_HOME", u.State)
	cmd, stdin := hold(t, u, "busy", "echo >~/beat; { while :; do echo >>~/beat; sleep 0.01; done & }", "true")
	r, err := run.Find("busy")
	if err != nil {
		t.Fatal(err)
	}
	beats := func() int64 {
		info, _ := os.Stat(filepath.Join(u.State, "runs", r.ID, "home", "beat"))
		return info.Size()
	}
	release, err := r.Pause(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	held := beats()
	if time.Sleep(200 * time.Millisecond); beats() != held {
		t.Error("the run wrote while it was paused")
	}
	wantText(t, u.Must("airlock", "receipts", "--json"), `"decision":"pause"`)
	release()
	if !testenv.Eventually(func() bool { return beats() > held }) {
		t.Error("the run did not go on")
	}
	stdin.Close()
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Pause(t.Context()); !errors.Is(err, run.ErrNotLive) {
		t.Errorf("pausing an ended run: %v", err)
	}
}
