package review_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/airlock/airlock/internal/testenv"
)

// wantShared fails unless the one run stands on a base.
const wantShared = `test -n "$(ls ~/.local/state/airlock/bases)"; test "$(airlock ls --json | head -1 | jq .bytes)" -lt 4000000` + "\n"

func TestSharedStorageIsLikeAPlainCopy(t *testing.T) {
	testenv.Tool(t, "python3")
	t.Parallel()
	calls, err := os.ReadFile("testdata/calls.py")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range 2 * *modelSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			tell := func(share bool, check string) []string {
				u := withRepository(withGit(t, "/usr/bin"), `for d in t/a/a/a t/a/b/a t/b/a/a t/c/a/a t/c/b/a; do mkdir -p $d; for f in d e; do seq 9 >$d/$f; echo $d >$d/../$f; done; done`)
				u.Write(u.Home+"/.config/airlock/config.toml", fmt.Sprintf("[run]\nshare = %t\n", share))
				u.Write(u.Home+"/tools/calls.py", string(calls))
				// The user's edits between two runs give the base a second layer.
				return strings.Split(bash(u, large+fmt.Sprintf(`inside true; airlock rm "$(airlock ls --json | jq -r .id)" >/dev/null
					rm -r t/c/b t/a/a/d; mkdir t/a/a/d t/d; echo later | tee t/a/a/d/a t/d/a >>t/b/a/e
					inside "python3 $HOME/tools/calls.py %[1]d" --mount ~/tools
					%[2]s
					again "python3 $HOME/tools/calls.py %[1]db; git status -s; git add -A; git write-tree"
					airlock diff; airlock apply --flagged >/dev/null 2>&1
					find t -printf '%%p %%y %%l\n' | sort; find t -type f | sort | xargs -r sha256sum`, seed, check)), "\n")
			}
			if diff := cmp.Diff(tell(false, ""), tell(true, wantShared)); diff != "" {
				t.Errorf("plain (-) and shared (+) differ:\n%s", diff)
			}
		})
	}
}

func TestRunsShareOneBase(t *testing.T) {
	testenv.Tool(t, "runsc")
	const used = `used() { du -sm ~/.local/state/airlock | cut -f1; }` + "\n"
	runScripts(t, map[string]string{
		"however many they are": used + large + `for n in 1 2 3 4 5; do inside "echo $n >>a"; done; test $(used) -lt 22
			` + wantShared,
		"and see none of the user's later edits": large + `inside 'echo run >b' --name first; echo mine >>a; echo x >>pad; echo c >c
			is "$(inside 'tail -1 a; cat c' | xargs)" "mine c"
			is "$(airlock resume first --quiet -- sh -c 'tail -1 a; ls; stat -c %s pad' | xargs)" "20 a b pad $((17 << 20))"`,
		"through more edits than it has layers": large + `for n in {1..11}; do head -c 9M /dev/urandom >big$((n % 2)); echo $n >n; inside 'cp n seen' --name r$n; done
			for n in 1 6 11; do is "$(airlock resume r$n --quiet -- cat n seen | xargs)" "$n $n"; done
			is "$(airlock resume r11 --quiet -- sha256sum big0 big1)" "$(sha256sum big0 big1)"`,
		"whose old layers go unasked": used + large + `for n in {1..6}; do head -c 17M /dev/urandom >pad; inside true --name r; airlock rm r; done
			test $(used) -lt 40`,
		"which goes with its last run": used + large + `inside 'echo b >b' --name r; airlock gc --caches; is "$(again 'wc -c <pad')" $((17 << 20))
			airlock rm r; airlock gc --caches; test $(used) -lt 3`,
		"and git finds its index fresh": large + `is "$(inside 'git diff-files --name-only')" ""; echo b >b; commit b
			is "$(inside 'git diff-files --name-only')" ""`,
		"but not its secrets": large + `echo .env >>.git/info/exclude; echo API_KEY=sk-live-0123456789abcdef >.env
			has "$(inside 'cat .env' --secrets keep)" 0123456789; not grep 0123456789 <<<"$(inside 'cat .env' --secrets mask)"
			has "$(inside 'cat .env' --secrets keep)" 0123456789`,
		"on which another tier can go on": large + `inside 'echo b >b; rm a'; ` + wantShared + `
			is "$(airlock resume --quiet --isolation gvisor -- ls | xargs)" "b pad"; is "$(again ls | xargs)" "b pad"
			airlock apply; is "$(ls | xargs)" "b pad"`,
	})
}
