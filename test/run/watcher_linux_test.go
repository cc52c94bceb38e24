package run_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

// One thread spells the same few paths while what they mean changes under it.
const movingPaths = `
import contextlib, os
def write(name, at=None):
    with contextlib.suppress(OSError):
        os.close(os.open(name, os.O_WRONLY | os.O_CREAT, dir_fd=at))
top = os.getcwd()
for name in "a", "b", "a/sub", "gone":
    os.mkdir(name)
os.chdir("a"); write("f"); write("sub/../g"); write("missing/../h"); write("missing/f"); write("f/f"); write("sub")
os.chdir("../b"); write("f")
os.rename(top + "/b", top + "/c"); write("f")
os.chdir(top); folder = os.open("a", os.O_RDONLY); write("f", folder)
os.dup2(os.open("c", os.O_RDONLY), folder); write("f", folder)
os.symlink("a/sub", "b"); write("b/f"); write("b/../i")
os.symlink("c/f", "link"); write("link"); os.unlink("link")
os.symlink("../c/new", "a/dangling"); write("a/dangling"); os.symlink("loop", "loop"); write("loop")
os.symlink("/usr", "system"); write("system/f"); write("/usr/f"); os.chdir("/usr"); write("f")
os.chdir(top + "/gone"); os.rmdir("../gone"); write("f"); os.chdir(top)
folders = [os.open("a" if i % 2 else "c", os.O_RDONLY) for i in range(40)]
for folder in folders * 2:
    write("f", folder)
`

func TestEventsNameThePlaceAtTheTimeOfTheCall(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Must("airlock", "run", "--", testenv.Tool(t, "python3"), "-IBc", movingPaths)
	var got []string
	for line := range strings.Lines(u.Must("airlock", "timeline", "--json", "--kind", "write,delete,rename")) {
		var e timeline.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		text := fmt.Sprint(e.Kind, " ", strings.TrimPrefix(e.Path, u.Project+"/"))
		if e.Refused {
			text += " refused"
		}
		got = append(got, text)
	}
	want := []string{
		"write a/f", "write a/g", "write b/f", "rename c", "write c/f", "write a/f", "write c/f",
		"write b", "write a/sub/f", "write a/i", "write link", "write c/f", "delete link",
		"write a/dangling", "write c/new", "write loop",
		"write system", "write /usr/f refused", "write /usr/f refused", "write /usr/f refused", "delete gone",
	}
	for range 40 {
		want = append(want, "write c/f", "write a/f")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The guest's own timers are loosened, and a child inherits that.
func TestCommandsGetTheUsualTimers(t *testing.T) {
	t.Parallel()
	wantEqual(t, testenv.NewUser(t).Must("airlock", "run", "cat", "/proc/self/timerslack_ns"), "50000\n")
}
