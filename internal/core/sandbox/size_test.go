package sandbox

import (
	"math"
	"testing"
)

func FuzzSize(f *testing.F) {
	for _, seed := range []string{"512M", " 1.5 GiB", "1", "1e3k", "nanB", "0x1p62"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size, shown Size
		if size.Set(text) != nil {
			return
		}
		// Showing rounds to a tenth of the unit, which may pass the largest size.
		if size < 1 || size < math.MaxInt64/4 && (shown.Set(size.String()) != nil || math.Abs(float64(shown-size)) > 0.051*float64(size)) {
			t.Errorf("%q is %d, shown as %s, which is %d", text, int64(size), size, int64(shown))
		}
	})
}
