package sandbox

import "testing"

func TestSizes(t *testing.T) {
	for text, want := range map[string]Size{"2G": 2 * GiB, "512m": 512 * MiB, "1.5 GiB": 1536 * MiB, "64KB": 64 * KiB, "100": 100, "7B": 7} {
		var got, again Size
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
		if err := again.Set(got.String()); err != nil || again != want {
			t.Errorf("%q is printed as %q", text, got)
		}
	}
	for _, text := range []string{"", "G", "-1G", "0", "NaN", "Inf", "1e30", "2X", "2 apples"} {
		if size := new(Size); size.Set(text) == nil {
			t.Errorf("%q was taken as %d", text, *size)
		}
	}
}

func TestImpossibleLimitsAreRefused(t *testing.T) {
	for _, l := range []Limits{{Memory: 512}, {CPUs: -1}, {CPUs: 0.001}, {PIDs: -1}, {PIDs: 1}, {Disk: 10}, {Timeout: -1}} {
		if l.Check() == nil {
			t.Errorf("%+v passed", l)
		}
	}
}

func TestLowerTakesZeroForNoLimit(t *testing.T) {
	low, high := Limits{Memory: MiB, CPUs: 0.5, PIDs: 2, Disk: MiB, Timeout: 1}, Limits{Memory: GiB, CPUs: 2, PIDs: 9, Disk: GiB, Timeout: 9}
	for _, c := range []struct{ a, b, want Limits }{
		{low, high, low}, {high, Limits{}, high}, {Limits{}, Limits{}, Limits{}},
		{Limits{Memory: MiB, PIDs: 9}, Limits{Memory: GiB, PIDs: 2, Disk: GiB}, Limits{Memory: MiB, PIDs: 2, Disk: GiB}},
	} {
		if one, other := c.a.Lower(c.b), c.b.Lower(c.a); one != c.want || other != c.want {
			t.Errorf("%+v and %+v gave %+v and %+v", c.a, c.b, one, other)
		}
	}
}
