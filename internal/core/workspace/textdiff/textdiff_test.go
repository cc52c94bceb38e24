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
		_, total := Pick(old, now, nil)
		var all []int
		for i := range total {
			all = append(all, i+1)
		}
		if picked, _ := Pick(old, now, all); !slices.Equal(picked, now) {
			t.Errorf("all hunks give %q", picked)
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
		{"xaBcde", "abCde", "xa<Bc=bC>de", 3},
		{"abcdex", "abcdey", "abcde<x=y>", 6},
		{"ae", "abCde", "a<=bCd>e", 2},
	} {
		merged, conflict := Merge(lines("abcde"), lines(c.ours), lines(c.theirs))
		if merged = strings.NewReplacer("<<<<<<< yours", "<", "=======", "=", ">>>>>>> the run's", ">", "\n", "").Replace(merged); merged != c.want || conflict != c.conflict {
			t.Errorf("%v: got %q, %d", c, merged, conflict)
		}
	}
}
