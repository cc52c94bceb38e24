package tiers

import (
	"slices"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
)

func TestAnImagesVariablesAreDefaults(t *testing.T) {
	image := []string{"PATH=/opt/bin", "A=image", "B=image"}
	for path, want := range map[string]string{"/own:" + sandbox.SystemPath: "/own:/opt/bin", "/chosen": "/chosen"} {
		if got := withImage([]string{"A=user", "PATH=" + path}, image); !slices.Equal(got, []string{"A=user", "PATH=" + want, "B=image"}) {
			t.Errorf("with %s: %q", path, got)
		}
	}
}

func TestAJobCannotHaveAnImageFetched(t *testing.T) {
	for _, c := range []struct {
		worker, job string
		ok          bool
	}{{"/a", "/a", true}, {"/a", "", true}, {"/a", "/b", false}, {NoImage, "/b", false}, {"", "/b", false}} {
		if got, err := (Choice{Image: c.worker}).Tighten(Choice{Image: c.job}); (err == nil) != c.ok || got.Image != c.worker {
			t.Errorf("%+v: %q, %v", c, got.Image, err)
		}
	}
}
