package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
)

func store(t *testing.T, id, record string) {
	t.Helper()
	folder := filepath.Join(os.Getenv("AIRLOCK_HOME"), runsFolder, id)
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, recordFile), []byte(record), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	t.Setenv("AIRLOCK_HOME", t.TempDir())
	root := fspath.Resolved(t.TempDir())
	for day, r := range []struct{ id, name, project, dir string }{
		{"aa000001", "", "/p", "/p"}, {"aa000002", "bb", "/p", "/p/sub"}, {"bb000003", "", "/p", "/p/other"}, {"cc000004", "", "/pq", "/pq"},
	} {
		store(t, r.id, fmt.Sprintf(`{"version":1,"name":%q,"project":%q,"dir":%q,"argv":["x"],"created":"2026-01-0%dT00:00:00Z"}`, r.name, root+r.project, root+r.dir, day+1))
	}
	store(t, "dd000005", `{"version":3,"argv":7}`)
	for _, c := range []struct{ dir, ref, want string }{
		{"/p", "", "aa000001"}, {"/p/sub", "", "aa000002"}, {"/p/third", "", "bb000003"}, {"/elsewhere", "", "none was started"},
		{"/p", "cc000004", "cc000004"}, {"/p", "c", "cc000004"}, {"/p", "bb", "aa000002"},
		{"/p", "aa", "ambiguous"}, {"/p", "../runs/aa000001", "no such run"}, {"/p", "dd", "upgrade Airlock"},
	} {
		if err := os.MkdirAll(root+c.dir, 0o700); err != nil {
			t.Fatal(err)
		}
		t.Chdir(root + c.dir)
		if r, err := Find(c.ref); err == nil && r.ID != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %s: got %v, %v; want %s", c.ref, c.dir, r, err, c.want)
		}
	}
	verdicts, _, _ := Collect(t.Context(), Sweep{Unapplied: true})
	if last := verdicts[len(verdicts)-1]; last.ID != "dd000005" || last.Removed {
		t.Errorf("a later release's run got %+v", last)
	}
}

// formatOne was written by the first release, and must always be readable.
const formatOne = `{"version":1,"id":"61ac07f2","name":"one","created":"2026-12-25T06:21:40Z","project":"\u0000L3D/","dir":"\u0000L3D/","argv":["make"],` +
	`"options":{"sandbox":{"isolation":"native","memory":"1073741824","timeout":"30s"},"net":"none","host_ports":["5432"],"env":["A=b"],"withheld":["KEY"],"mounts":["/data"],"reads":true},` +
	`"sessions":[{"started":"2026-12-25T06:21:40Z","ended":"2026-12-25T06:21:41Z","argv":["make"],"tier":"native","network":"none","limits":{"pids":4096},` +
	`"result":{"exit_code":3,"tier":"native","mechanisms":{"pids":"rlimit"},"survivors":0,"duration_ns":2050836},` +
	`"timeline":{"events":2,"processes":1,"flagged":0,"refused":0,"dropped":0},` +
	`"changes":{"added":4,"modified":0,"deleted":0,"flagged":1,"ignored":24,"branches":0,"skipped":0,"unapplied":true},"receipts":[4,5]}]}` + "\n"

func TestFormatOneOpensWhole(t *testing.T) {
	t.Setenv("AIRLOCK_HOME", t.TempDir())
	store(t, "61ac07f2", formatOne)
	r, err := Find("one")
	if err != nil {
		t.Fatal(err)
	}
	if r.Project != "/p\xff" || r.Options.Sandbox.Memory != sandbox.GiB || r.Status() != Finished || r.Last().Result.ExitCode != 3 {
		t.Errorf("read as %+v", r)
	}
	if err := r.save(); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(r.folder, recordFile))
	if diff := cmp.Diff(formatOne, string(data)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte(formatOne))
	f.Fuzz(func(t *testing.T, data []byte) {
		if record, err := parseRecord(data); err == nil && (len(record.Argv) == 0 || !filepath.IsAbs(record.Project)) {
			t.Errorf("accepted %+v", record)
		}
	})
}

func TestCollectPassesOverARunThatAnotherProcessRemoved(t *testing.T) {
	t.Setenv("AIRLOCK_HOME", t.TempDir())
	store(t, "aa000001", `{"version":1,"project":"/p","dir":"/p","argv":["x"],"created":"2026-01-01T00:00:00Z"}`)
	runs, _, err := List()
	if err != nil || len(runs) != 1 {
		t.Fatal(runs, err)
	}
	if err := runs[0].Remove(); err != nil {
		t.Fatal(err)
	}
	if _, err := runs[0].collect(t.Context(), Sweep{Unapplied: true}); err != nil {
		t.Error(err)
	}
}

func TestCollectClearsARunThatDiedWritingItsRecord(t *testing.T) {
	t.Setenv("AIRLOCK_HOME", t.TempDir())
	store(t, "aa000001", "{")
	folder, old := filepath.Join(os.Getenv("AIRLOCK_HOME"), runsFolder, "aa000001"), time.Now().Add(-time.Hour)
	torn := filepath.Join(folder, "."+recordFile+".tmp1")
	err := errors.Join(os.Rename(filepath.Join(folder, recordFile), torn), os.Chtimes(torn, old, old), os.Chtimes(folder, old, old))
	if err := errors.Join(err, collectDebris()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(folder); err == nil {
		t.Error("its folder is still there")
	}
}
