package plural

import "testing"

func TestOnlyOneIsSingular(t *testing.T) {
	for n, want := range map[int64]string{0: "0 branches", 1: "1 branch", 2: "2 branches", 21: "21 branches"} {
		if got := Count(n, "branch", "branches"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
