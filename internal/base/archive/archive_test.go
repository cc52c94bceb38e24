package archive

import (
	"errors"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/base/archive/archivetest"
)

func TestTheBudgetStopsBombs(t *testing.T) {
	files := []string{"a", "1", "b", strings.Repeat("0", 1<<20), "c", "3"}
	for _, data := range [][]byte{archivetest.Zip(t, files...), archivetest.Tgz(t, files...)} {
		for budget, want := range map[Budget]string{{3, 1<<20 + 2, 0}: "abc", {2, 2 << 20, 0}: "ab", {3, 1000, 0}: "a"} {
			got := ""
			err := Walk("x", data, &budget, func(m Member) { got += m.Name })
			if got != want || errors.Is(err, ErrBudget) != (want != "abc") {
				t.Errorf("read %q with %v, want %q", got, err, want)
			}
		}
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(archivetest.Zip(f, "a/b", "c", `..\d`, "e"))
	f.Add(archivetest.Tgz(f, "a", "-> /etc", "a/b", "c"))
	f.Fuzz(func(t *testing.T, data []byte) {
		files, size := 0, 0
		_ = Walk("x.gz", data, &Budget{Files: 5, Bytes: 1000}, func(m Member) {
			if files++; m.Mode.IsRegular() {
				size += len(m.Data)
			}
			if files > 5 || size > 1000 || !m.Escapes() && strings.Contains("/"+m.Name+"/", "/../") {
				t.Errorf("member %d, %q, brings the size to %d", files, m.Name, size)
			}
		})
	})
}

func TestAFileAboveTheLargestIsNotHeldAndHidesNoOther(t *testing.T) {
	files := []string{"a", "1", "b", strings.Repeat("0", 1<<20), "c", "3"}
	for _, data := range [][]byte{archivetest.Zip(t, files...), archivetest.Tgz(t, files...)} {
		budget, got := Budget{Files: 3, Bytes: 2 << 20, Largest: 1000}, ""
		err := Walk("x", data, &budget, func(m Member) {
			if got += m.Name + string(m.Data); errors.Is(m.Err, ErrLarge) {
				got += "!"
			}
		})
		if err != nil || got != "a1b!c3" || budget.Bytes != 1<<20-2 {
			t.Errorf("got %.20q, %v, with %d bytes left", got, err, budget.Bytes)
		}
	}
}
