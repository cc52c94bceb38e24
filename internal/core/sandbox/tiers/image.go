package tiers

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/image"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// NoImage is the image of a choice that overrides the one in the settings.
const NoImage = "none"

const digestKey = "image"

// An imageTier gives another tier's sandboxes an image as their root. All of
// them get the same one, which stays in the cache while the tier is reachable.
type imageTier struct {
	sandbox.Tier
	*wanted
}

type wanted struct {
	ref      image.Reference
	progress io.Writer

	mu     sync.Mutex
	opened *image.Image
}

// ImageOf returns the full name of the image that a tier's sandboxes have as
// their root, or "" if they have the host's programs.
func ImageOf(tier sandbox.Tier) string {
	if t, ok := tier.(imageTier); ok {
		return t.ref.String()
	}
	return ""
}

// Digests returns what a tier's image adds to [sandbox.Result.Digests], once a
// sandbox has had it.
func Digests(tier sandbox.Tier) map[string]string {
	t, ok := tier.(imageTier)
	if !ok {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened == nil {
		return nil
	}
	return map[string]string{digestKey: t.opened.Digest}
}

// Instead returns the named tier, with the image that old has.
func Instead(old sandbox.Tier, name string) (sandbox.Tier, error) {
	tier, err := Named(name)
	if t, ok := old.(imageTier); ok && err == nil {
		return imageTier{tier, t.wanted}, nil
	}
	return tier, err
}

// ShowPull returns what tells a person of each layer that is fetched.
func ShowPull(w io.Writer) func(image.Progress) {
	return func(p image.Progress) {
		fmt.Fprintf(w, "airlock: unpacking %s, layer %d of %d (%s)\n", visible.Line(p.Image.String()), p.Layer,
			p.Layers, sandbox.Size(p.Size))
	}
}

func (w *wanted) open(ctx context.Context) (*image.Image, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opened != nil {
		return w.opened, nil
	}
	cache, err := image.UserCache()
	if err != nil {
		return nil, err
	}
	if w.progress != nil {
		cache.Progress = ShowPull(w.progress)
	}
	w.opened, err = cache.Open(ctx, w.ref)
	return w.opened, err
}

func (t imageTier) Prepare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	root, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	spec.Root = root.Root
	box, err := t.Tier.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	return imageBox{box, root}, nil
}

type imageBox struct {
	sandbox.Sandbox
	root *image.Image
}

func (b imageBox) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	return b.call(ctx, b.Sandbox.Run, cmd)
}

func (b imageBox) Exec(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	return b.call(ctx, b.Sandbox.Exec, cmd)
}

type runFunc func(context.Context, sandbox.Command) (sandbox.Result, error)

func (b imageBox) call(ctx context.Context, run runFunc, cmd sandbox.Command) (sandbox.Result, error) {
	cmd.Env = withImage(cmd.Env, b.root.Env)
	result, err := run(ctx, cmd)
	digests := map[string]string{digestKey: b.root.Digest}
	maps.Copy(digests, result.Digests)
	result.Digests = digests
	return result, err
}

// withImage adds the image's variables that env lacks. Its PATH takes the place
// of the system's, at the end of env's.
func withImage(env, fromImage []string) []string {
	merged, at := append([]string{}, env...), map[string]int{}
	for i, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		at[name] = i
	}
	for _, entry := range fromImage {
		name, value, _ := strings.Cut(entry, "=")
		i, taken := at[name]
		if !taken {
			at[name], merged = len(merged), append(merged, entry)
		} else if before, ok := strings.CutSuffix(merged[i], sandbox.SystemPath); ok && name == "PATH" {
			merged[i] = before + value
		}
	}
	return merged
}
