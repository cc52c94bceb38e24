package textdiff

import (
	"slices"
	"strings"
	"testing"
)

func FuzzEditsAndMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc\nd")
	f.Add("", "a\r\n")
	f.Add(strings.Repeat("a\nb\n", 300), strings.Repeat("b\nb\na\nc\n", 200))
	f.Fuzz(func(t *testing.T, before, after string) {
		old, now := Split(before), Split(after)
		for _, sides := range [][2][]string{{old, now}, {now, old}, {now, now}} {
			if merged, conflict := Merge(old, sides[0], sides[1]); merged != after || conflict != 0 {
				t.Errorf("merged %q with a conflict at %d", merged, conflict)
			}
		}
		if hunks := slices.Collect(Unified(old, now)); (len(hunks) == 0) != (before == after) {
			t.Errorf("the hunks are %q", hunks)
		}
	})
}

func TestMerge(t *testing.T) {
	lines := func(letters string) []string { return Split(strings.Join(strings.Split(letters, ""), "\n") + "\n") }
	for _, c := range []struct {
		ours, theirs, want string
		conflict           int
	}{
		{"Abcde", "abcdE", "AbcdE", 0},
		{"xyabcde", "abde", "xyabde", 0},
		{"aBcde", "aBcdez", "aBcdez", 0},
		{"xaBcde", "abCde", "", 3},
		{"abcdex", "abcdey", "", 6},
		{"ae", "abCde", "", 2},
	} {
		merged, conflict := Merge(lines("abcde"), lines(c.ours), lines(c.theirs))
		if merged = strings.ReplaceAll(merged, "\n", ""); merged != c.want || conflict != c.conflict {
			t.Errorf("%v: got %q, %d", c, merged, conflict)
		}
	}
}
