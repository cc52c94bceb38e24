package image

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

// A source is a registry or an archive. Nothing that it returns is trusted.
type source interface {
	// top returns the index or manifest that the reference names.
	top(ctx context.Context) ([]byte, error)
	open(ctx context.Context, d descriptor, isManifest bool) (io.ReadCloser, error)
	io.Closer
}

// A descriptor points to content, as in the OCI image specification.
type descriptor struct {
	MediaType string    `json:"mediaType"`
	Digest    string    `json:"digest"`
	Size      int64     `json:"size"`
	Platform  *platform `json:"platform"`
	// Annotations are those by which an archive tells its entries apart.
	Annotations struct {
		naming
		// Subject is set on a signature or an attestation that docker save puts beside an image.
		Subject string `json:"io.containerd.manifest.subject"`
	} `json:"annotations"`
}

// A naming is what an image was called when it was saved.
type naming struct {
	Name string `json:"io.containerd.image.name"`
	Tag  string `json:"org.opencontainers.image.ref.name"`
}

type platform struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
}

func (p platform) String() string { return visible.Line(p.OS + "/" + p.Architecture) }

// here is what every tier runs, on a Mac too.
var here = platform{"linux", runtime.GOARCH}

// A document is an index or a manifest, in OCI's form or Docker's.
type document struct {
	Manifests []descriptor `json:"manifests"`
	Config    descriptor   `json:"config"`
	Layers    []descriptor `json:"layers"`
}

type configuration struct {
	platform
	Config struct {
		Env, Entrypoint, Cmd []string
		WorkingDir           string
	} `json:"config"`
	RootFS struct {
		DiffIDs []string `json:"diff_ids"`
	} `json:"rootfs"`
}

// A manifest is one image for this machine.
type manifest struct {
	digest string // which settles everything else
	config descriptor
	layers []descriptor
}

// findManifest follows indexes down to the image for this machine.
func findManifest(ctx context.Context, from source, pinned string) (manifest, error) {
	data, err := from.top(ctx)
	if err != nil {
		return manifest{}, err
	}
	if pinned != "" && digestOf(data) != pinned {
		return manifest{}, errMismatch(pinned, digestOf(data))
	}
	for range maxIndexDepth + 1 {
		var doc document
		if err := json.Unmarshal(data, &doc); err != nil {
			return manifest{}, fmt.Errorf("its manifest is malformed: %w", err)
		}
		if len(doc.Manifests) == 0 {
			return manifest{digestOf(data), doc.Config, doc.Layers}, nil
		}
		next, err := choose(doc.Manifests)
		if err == nil {
			data, err = readDocument(ctx, from, next, true)
		}
		if err != nil {
			return manifest{}, err
		}
	}
	return manifest{}, fmt.Errorf("its indexes are nested more than %d deep", maxIndexDepth)
}

// choose picks from an index. The first that fits wins, as the specification
// says; but entries without a platform, or with names that differ, are an
// archive's separate images.
func choose(entries []descriptor) (descriptor, error) {
	var others []string
	var fitting, unmarked []descriptor
	for _, entry := range entries {
		switch {
		case entry.Annotations.Subject != "":
		case entry.Platform == nil:
			if len(unmarked) == 0 || len(unmarked) == 1 && entry.Digest != unmarked[0].Digest {
				unmarked = append(unmarked, entry)
			}
		case *entry.Platform == here:
			fitting = append(fitting, entry)
		case entry.Platform.OS != "unknown" && len(others) < 8 && !slices.Contains(others, entry.Platform.String()):
			others = append(others, entry.Platform.String())
		}
	}
	images := slices.Concat(fitting, unmarked)
	if len(images) == 0 {
		return descriptor{}, errPlatform(cmp.Or(strings.Join(others, ", "), "no platform"))
	}
	first := images[0]
	for _, other := range images {
		named := first.Annotations.naming != naming{} && other.Annotations.naming != naming{}
		if other.Digest != first.Digest && (len(fitting) == 0 ||
			named && other.Annotations.naming != first.Annotations.naming) {
			return descriptor{}, errSeveral
		}
	}
	return first, nil
}

var errSeveral = hint.New("it holds several images", "save the one that you want to an archive of its own")

func errPlatform(offered string) error {
	return hint.Wrap(fmt.Errorf("it is for %s, and this machine runs %s", offered, here),
		"choose another tag, or build it with --platform %s", here)
}

// readConfiguration returns the configuration of an image that can run here.
func (m manifest) readConfiguration(ctx context.Context, from source) (config configuration, err error) {
	const noImage = "it may be a chart or another artifact, or in Docker's first manifest format, " +
		"which no tool writes any more"
	if m.config.Digest == "" {
		return config, hint.New("its manifest names no configuration", noImage)
	}
	data, err := readDocument(ctx, from, m.config, false)
	if err != nil {
		return config, err
	}
	switch err := json.Unmarshal(data, &config); {
	case err != nil || len(config.RootFS.DiffIDs) == 0:
		return config, hint.New("it has no file system", noImage)
	case config.platform != here:
		return config, errPlatform(config.String())
	case len(m.layers) != len(config.RootFS.DiffIDs):
		return config, fmt.Errorf("its manifest has %d layers and its configuration %d", len(m.layers),
			len(config.RootFS.DiffIDs))
	case len(m.layers) > maxLayers:
		return config, hint.Wrap(fmt.Errorf("it has more than %d layers", maxLayers), "squash them into fewer")
	}
	return config, nil
}

func readDocument(ctx context.Context, from source, d descriptor, isManifest bool) ([]byte, error) {
	body, err := openChecked(ctx, from, d, isManifest)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readBounded(body)
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
	if len(data) > maxDocument {
		return nil, fmt.Errorf("its manifest or configuration is larger than %d MiB", maxDocument>>20)
	}
	return data, err
}
