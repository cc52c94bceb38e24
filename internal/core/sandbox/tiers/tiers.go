// Package tiers turns the user's choice of isolation into a tier.
package tiers

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/image"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/gvisor"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/sandbox/vm"
)

// Choice is what a user asked for, by flags or in the [sandbox] section of
// the settings. A zero field asks for nothing.
type Choice struct {
	Isolation string `toml:"isolation" json:"isolation,omitempty"`
	// Image names the root, in place of the host's programs; see [image.ParseReference].
	Image string `toml:"image" json:"image,omitempty"`
	sandbox.Limits
	// Progress, if set, is told how the pull of an image goes.
	Progress io.Writer `toml:"-" json:"-"`
}

// Resolve returns the chosen tier and limits. What c leaves open comes from
// the settings; a limit that is open there too stays zero, for the door to
// fill with [sandbox.Limits.Or].
func (c Choice) Resolve() (sandbox.Tier, sandbox.Limits, error) {
	var saved Choice
	if err := settings.Section("sandbox", &saved); err != nil {
		return nil, sandbox.Limits{}, err
	}
	limits := c.Or(saved.Limits)
	if err := limits.Check(); err != nil {
		return nil, sandbox.Limits{}, err
	}
	tier, err := Named(cmp.Or(c.Isolation, saved.Isolation, "native"))
	name := cmp.Or(c.Image, saved.Image, NoImage)
	if err != nil || name == NoImage {
		return tier, limits, err
	}
	ref, err := image.ParseReference(name)
	if err == nil && c.Image == "" && ref.Path != "" && !filepath.IsAbs(name) {
		err = hint.Wrap(fmt.Errorf("the image %q in %s would be another file in each project", name, settings.Path()),
			"give its absolute path")
	}
	if err != nil {
		return nil, sandbox.Limits{}, err
	}
	return imageTier{tier, &wanted{ref: ref, progress: c.Progress}}, limits, nil
}

// All lists the tiers, from the fastest to the strongest.
func All() []sandbox.Tier { return []sandbox.Tier{native.Tier{}, gvisor.Tier{}, vm.Tier{}} }

// Named returns the tier that --isolation calls name.
func Named(name string) (sandbox.Tier, error) {
	var names []string
	for _, tier := range All() {
		if tier.Name() == name {
			return tier, nil
		}
		names = append(names, tier.Name())
	}
	return nil, hint.Wrap(fmt.Errorf("there is no isolation tier %q", name),
		"use --isolation %s", strings.Join(names, "|"))
}
