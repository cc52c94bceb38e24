package kit

import (
	"strings"
	"testing"
)

func FuzzAptListing(f *testing.F) {
	f.Add("linux-image-amd64\n  Depends: linux-image-6.1.0-1-amd64\n |Depends: -o\n  Depends: linux-modules-\n")
	f.Fuzz(func(t *testing.T, listing string) {
		for _, name := range kernelDependencies(listing) {
			if !strings.HasPrefix(name, "linux-") || !strings.Contains(listing, "Depends: "+name) {
				t.Errorf("apt would be asked for %q", name)
			}
		}
	})
}
