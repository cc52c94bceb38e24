package image

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// A Summary describes an image in the cache.
type Summary struct {
	Digest string `json:"digest"`
	// Names are the references that mean it now.
	Names   []string  `json:"names"`
	Size    int64     `json:"size"`
	Pulled  time.Time `json:"pulled,omitzero"`
	Damaged bool      `json:"damaged,omitempty"`
}

// List returns the cached images, oldest first.
func (c Cache) List() ([]Summary, error) {
	folders, err := os.ReadDir(filepath.Join(c.Dir, imagesName))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	names := map[string][]string{}
	files, _ := os.ReadDir(filepath.Join(c.Dir, namesName)) // images are listed without them too
	for _, file := range files {
		if n, ok := readName(filepath.Join(c.Dir, namesName, file.Name())); ok {
			names[n.Digest] = append(names[n.Digest], n.Reference)
		}
	}
	var all []Summary
	for _, folder := range folders {
		s := Summary{Digest: "sha256:" + folder.Name(), Damaged: true}
		s.Names = append([]string{}, names[s.Digest]...)
		slices.Sort(s.Names)
		image, err := c.hold(s.Digest)
		if err == nil {
			s.Size, s.Pulled, s.Damaged = image.Size, image.Pulled, false
			image.Close()
		}
		if isDigest(s.Digest) && !errors.Is(err, os.ErrNotExist) {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Summary) int { return a.Pulled.Compare(b.Pulled) })
	return all, nil
}

// Find returns the cached image that a reference, or the start of a digest, means.
func (c Cache) Find(text string) (Summary, error) {
	all, err := c.List()
	if err != nil {
		return Summary{}, err
	}
	ref, refErr := ParseReference(text)
	if i := slices.IndexFunc(all, func(s Summary) bool {
		return refErr == nil && slices.Contains(s.Names,
			ref.String())
	}); i >= 0 {
		return all[i], nil
	}
	start := strings.TrimPrefix(text, "sha256:")
	all = slices.DeleteFunc(all, func(s Summary) bool {
		return s.Digest != ref.Digest && (len(start) < 4 || !strings.HasPrefix(s.Digest, "sha256:"+start))
	})
	if len(all) != 1 {
		return Summary{}, hint.Wrap(fmt.Errorf("%q names no single image in the cache", text),
			"airlock image ls lists them")
	}
	return all[0], nil
}

// Remove discards an image and its names, unless a sandbox has it.
func (c Cache) Remove(s Summary) error {
	held, err := filelock.Removable(c.folderOf(s.Digest)).Try(filelock.Exclusive)
	if errors.Is(err, filelock.ErrHeld) {
		return hint.Wrap(fmt.Errorf("the image %s is in use", s.Digest),
			"try again when its sandboxes have ended")
	}
	if err != nil {
		return err
	}
	defer held.Close()
	work, err := c.newWorkFolder()
	if err != nil {
		return err
	}
	defer work.discard()
	for _, reference := range s.Names {
		_ = os.Remove(c.fileOf(reference)) // a name without its image only leads to a pull
	}
	return os.Rename(held.Name(), filepath.Join(work.Name(), "image"))
}
