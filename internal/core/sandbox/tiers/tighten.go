package tiers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// Tighten returns the stronger of two choices' tiers, with the lower of each limit.
// The image is c's: other may name the same one, and cannot have another fetched.
func (c Choice) Tighten(other Choice) (Choice, error) {
	if _, err := Named(cmp.Or(other.Isolation, "native")); err != nil {
		return c, err
	}
	if other.Image != "" && other.Image != c.Image {
		return c, hint.Wrap(fmt.Errorf("the image %q is asked for, and %q is offered", other.Image,
			cmp.Or(c.Image, NoImage)),
			"start the worker with that --image, or leave the flag out")
	}
	if Strength(other.Isolation) > Strength(c.Isolation) {
		c.Isolation = other.Isolation
	}
	c.Limits = c.Lower(other.Limits)
	return c, other.Check()
}

// Strength ranks a tier by its name: the stronger, the higher. An unknown name has -1.
func Strength(name string) int {
	return slices.IndexFunc(All(), func(tier sandbox.Tier) bool { return tier.Name() == name })
}
