package secrets

import (
	"testing"
)

func FuzzLikely(f *testing.F) {
	f.Add("https://", "a@b://")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, secret := range []string{"https://me:word@example.invalid", tokenPrefixes[0] + "0000000000000000000000000000000000000000"} {
			if value := before + " " + secret + " " + after; !Likely("x", value) {
				t.Errorf("%q hides its secret", value)
			}
		}
	})
}
