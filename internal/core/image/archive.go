package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
)

func noArchive(err error) error {
	return hint.Wrap(err, "make one with docker save -o image.tar NAME, or skopeo copy SOURCE oci-archive:image.tar")
}

// An archive is an OCI image layout or the output of `docker save`, as a folder
// or a tar file.
type archive struct {
	io.Closer
	// member returns a plain file in it.
	member func(name string) (io.ReadCloser, error)
	// aliases gives the names of blobs that are not stored by digest.
	aliases map[string]string
}

// openArchive may leave a decompressed copy in scratch.
func openArchive(ctx context.Context, name, scratch string) (*archive, error) {
	if root, err := os.OpenRoot(name + "/."); err == nil { // without the dot, a FIFO would block it
		return &archive{Closer: root, member: func(name string) (io.ReadCloser, error) {
			return plain(root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0))
		}}, nil
	}
	file, err := plain(os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	if err != nil {
		return nil, err
	}
	if file, err = seekable(ctx, file, scratch); err != nil {
		return nil, err
	}
	members, err := listMembers(file)
	if err != nil {
		return nil, errors.Join(noArchive(fmt.Errorf("it is no whole tar archive: %w", err)), file.Close())
	}
	return &archive{Closer: file, member: func(name string) (io.ReadCloser, error) {
		for range maxLinks {
			found, ok := members[path.Join("/", name)]
			if ok && found.link == "" {
				return io.NopCloser(io.NewSectionReader(file, found.offset, found.size)), nil
			}
			name = found.link
		}
		return nil, fs.ErrNotExist
	}}, nil
}

func plain(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%q is no plain file", file.Name()), file.Close())
	}
	return file, nil
}

// seekable takes over a tar file, and returns it without compression.
func seekable(ctx context.Context, file *os.File, scratch string) (*os.File, error) {
	stream, compressed, err := decompress(interruptible{ctx, io.NewSectionReader(file, 0, maxBytes)})
	if err == nil && !compressed {
		return file, nil
	}
	defer file.Close()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	copied, err := os.CreateTemp(scratch, "archive")
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(copied, &bounded{stream, new(int64(maxBytes))}); err == nil {
		_, err = copied.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot decompress it: %w", err), copied.Close())
	}
	return copied, nil
}

type member struct {
	offset, size int64
	link         string // as `docker save` makes for a layer that comes twice
}

func listMembers(file io.ReadSeeker) (map[string]member, error) {
	members, entries := map[string]member{}, tar.NewReader(file)
	for range maxMembers {
		header, err := entries.Next()
		if err == io.EOF {
			return members, nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, err
		}
		if len(header.Name)+len(header.Linkname) > maxPath {
			continue
		}
		name := path.Join("/", header.Name)
		switch header.Typeflag {
		case tar.TypeReg:
			offset, err := file.Seek(0, io.SeekCurrent)
			if err != nil {
				return nil, err
			}
			members[name] = member{offset: offset, size: header.Size}
		case tar.TypeSymlink:
			members[name] = member{link: path.Join(path.Dir(name), header.Linkname)}
		case tar.TypeLink:
			members[name] = member{link: path.Join("/", header.Linkname)}
		}
	}
	return nil, fmt.Errorf("it has more than %d files", maxMembers)
}

func (a *archive) read(name string) ([]byte, error) {
	file, err := a.member(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readBounded(file)
}

func (a *archive) top(ctx context.Context) ([]byte, error) {
	index, err := a.read("index.json")
	// Docker 25.0 leaves an image that has no tag out of the index.
	var doc document
	empty := err == nil && json.Unmarshal(index, &doc) == nil && len(doc.Manifests) == 0 && doc.Config.Digest == ""
	if !empty && !errors.Is(err, fs.ErrNotExist) {
		return index, err
	}
	list, err := a.read("manifest.json")
	if errors.Is(err, fs.ErrNotExist) {
		if empty {
			return nil, noArchive(errors.New("its index.json lists no image"))
		}
		return nil, noArchive(errors.New(
			"it has neither index.json nor manifest.json, so it is no image (docker export makes none)"))
	}
	if err != nil {
		return nil, err
	}
	return a.convert(ctx, list)
}

// convert writes the manifest that Docker before version 25 left out.
func (a *archive) convert(ctx context.Context, list []byte) ([]byte, error) {
	var images []struct {
		Config string
		Layers []string
	}
	switch err := json.Unmarshal(list, &images); {
	case err != nil || len(images) == 0 || len(images[0].Layers) > maxLayers:
		return nil, noArchive(fmt.Errorf("its manifest.json lists no image of up to %d layers", maxLayers))
	case len(images) > 1:
		return nil, errSeveral
	}
	a.aliases = map[string]string{}
	type blob struct {
		Digest string `json:"digest"`
		Size   int64  `json:"size"`
	}
	var blobs []blob
	for _, name := range append([]string{images[0].Config}, images[0].Layers...) {
		file, err := a.member(name)
		if err != nil {
			return nil, noArchive(fmt.Errorf("it lacks %.200q, which its manifest names", name))
		}
		sum := sha256.New()
		size, err := io.Copy(sum, interruptible{ctx, file})
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		digest := "sha256:" + hex.EncodeToString(sum.Sum(nil))
		blobs, a.aliases[digest] = append(blobs, blob{digest, size}), name
	}
	return json.Marshal(map[string]any{"schemaVersion": 2, "config": blobs[0], "layers": blobs[1:]})
}

func (a *archive) open(_ context.Context, d descriptor, _ bool) (io.ReadCloser, error) {
	name, ok := a.aliases[d.Digest]
	if !ok {
		name = "blobs/sha256/" + d.Digest[len("sha256:"):]
	}
	file, err := a.member(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noArchive(fmt.Errorf("it lacks the blob %s", d.Digest))
	}
	return file, err
}
