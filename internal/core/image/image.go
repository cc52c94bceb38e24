// Package image turns an OCI image into a folder that a sandbox can have as its
// root. It pulls from registries and reads archives, checks every byte against
// its digest, and keeps the result in a cache; see docs/formats/images.md.
package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// An Image is unpacked in the cache, and stays there until it is closed.
type Image struct {
	// Digest is that of its manifest for this machine.
	Digest string   `json:"digest"`
	Env    []string `json:"env"`
	// Entrypoint, Cmd and WorkingDir say what a container of it starts.
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`

	Size   int64     `json:"size"` // of the files in its layers
	Pulled time.Time `json:"pulled"`
	// Root is the folder of its files.
	Root string `json:"-"`

	hold *filelock.Lock
}

// Close lets the image be removed.
func (i *Image) Close() error { return i.hold.Close() }

// Open returns the image that ref meant when it was last pulled, and pulls it
// only if there is none. An archive is read again once it has changed.
func (c Cache) Open(ctx context.Context, ref Reference) (*Image, error) {
	if known, ok := c.lookUp(ref); ok {
		if image, err := c.hold(known); !errors.Is(err, os.ErrNotExist) {
			return image, err
		}
	}
	return c.Pull(ctx, ref)
}

// Pull asks what ref means now, and unpacks that unless the cache has it.
func (c Cache) Pull(ctx context.Context, ref Reference) (*Image, error) {
	image, err := c.pull(ctx, ref)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("cannot use the image %q: %w", ref.String(), err)
	}
	return image, nil
}

func (c Cache) pull(ctx context.Context, ref Reference) (*Image, error) {
	stamp, err := stampOf(ref)
	if err != nil {
		return nil, noArchive(err)
	}
	work, err := c.newWorkFolder()
	if err != nil {
		return nil, err
	}
	defer work.discard()
	var from source
	if ref.Path != "" {
		from, err = openArchive(ctx, ref.Path, work.Name())
	} else {
		from, err = openRegistry(ctx, ref)
	}
	if err != nil {
		return nil, err
	}
	defer from.Close()
	m, err := findManifest(ctx, from, ref.Digest)
	if err != nil {
		return nil, err
	}
	image, err := c.hold(m.digest)
	if errors.Is(err, os.ErrNotExist) {
		dir := filepath.Join(work.Name(), "image")
		if image, err = c.unpack(ctx, ref, from, m, filepath.Join(dir, rootName)); err == nil {
			image, err = c.admit(dir, image)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := c.remember(ref, stamp, m.digest); err != nil {
		return nil, errors.Join(err, image.Close())
	}
	return image, nil
}

func (c Cache) unpack(ctx context.Context, ref Reference, from source, m manifest, dir string) (*Image, error) {
	config, err := m.readConfiguration(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files := newTree(root)
	for i, layer := range m.layers {
		if c.Progress != nil {
			c.Progress(Progress{Image: ref, Layer: i + 1, Layers: len(m.layers), Size: layer.Size})
		}
		if err := applyLayer(ctx, files, from, layer, config.RootFS.DiffIDs[i]); err != nil {
			return nil, fmt.Errorf("in layer %d: %w", i+1, err)
		}
	}
	env := slices.DeleteFunc(config.Config.Env, func(entry string) bool {
		return strings.IndexByte(entry, '=') < 1 || strings.Contains(entry, "\x00")
	})
	return &Image{
		Digest: m.digest, Env: env, Size: maxBytes - files.disk, Pulled: time.Now().UTC(),
		Entrypoint: config.Config.Entrypoint, Cmd: config.Config.Cmd, WorkingDir: config.Config.WorkingDir,
	}, root.Chmod(".", 0o755)
}

// applyLayer checks a layer as it is stored and, against diffID, as it is once decompressed.
func applyLayer(ctx context.Context, files *tree, from source, layer descriptor, diffID string) error {
	if strings.HasSuffix(layer.MediaType, "+encrypted") {
		return hint.New("it is encrypted", "decrypt it into an archive, with skopeo copy --decryption-key")
	}
	blob, err := openChecked(ctx, from, layer, false)
	if err != nil {
		return err
	}
	defer blob.Close()
	stored := interruptible{ctx, blob}
	stream, _, err := decompress(stored)
	if err == nil {
		err = files.apply(check(stream, diffID))
		stream.Close()
	}
	// Damage shows first as a broken stream, and the digest says more than that.
	if _, rest := io.Copy(io.Discard, stored); err == nil || errors.Is(rest, errDigest) {
		return rest
	}
	return err
}
