package image

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
)

// The layout of the cache. Another version would have another folder.
const (
	cacheFolder = "images/v1"
	imagesName  = "sha256"
	namesName   = "names"
	workName    = "work"
	rootName    = "root"
	recordName  = "image.json"
)

// A Cache holds unpacked images by digest. Many processes may share it.
type Cache struct {
	Dir string
	// Progress, if set, hears of each layer before it is fetched.
	Progress func(Progress)
}

// Progress describes a pull.
type Progress struct {
	Image         Reference
	Layer, Layers int
	Size          int64 // of the layer, as it is stored
}

// UserCache returns the cache in Airlock's state folder.
func UserCache() (Cache, error) {
	dir, err := state.Dir()
	return Cache{Dir: filepath.Join(dir, cacheFolder)}, err
}

func (c Cache) folderOf(digest string) string {
	return filepath.Join(c.Dir, imagesName, strings.TrimPrefix(digest, "sha256:"))
}

// hold fails with [os.ErrNotExist] if the image is not there, or has just been removed.
func (c Cache) hold(digest string) (*Image, error) {
	dir := c.folderOf(digest)
	held, err := filelock.Removable(dir).Wait(context.Background(), filelock.Shared)
	if err != nil {
		return nil, err
	}
	image := &Image{Root: filepath.Join(dir, rootName), hold: held}
	data, err := os.ReadFile(filepath.Join(dir, recordName))
	_, rootErr := os.Stat(image.Root)
	if errors.Join(err, rootErr) != nil || json.Unmarshal(data, image) != nil || image.Digest != digest {
		return nil, errors.Join(hint.Wrap(fmt.Errorf("the cached image %s is damaged", digest),
			"run: airlock image rm %s", digest), held.Close())
	}
	return image, nil
}

// admit moves a finished image into the cache, unless another process was faster.
func (c Cache) admit(dir string, image *Image) (*Image, error) {
	record, err := json.Marshal(image)
	if err != nil {
		return nil, err
	}
	target := c.folderOf(image.Digest)
	// Nothing checks the files again, so they must be whole after a power cut.
	if err := errors.Join(os.WriteFile(filepath.Join(dir, recordName), record, 0o600),
		os.MkdirAll(filepath.Dir(target), 0o700), flush(dir)); err != nil {
		return nil, err
	}
	if err := os.Rename(dir, target); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return c.hold(image.Digest)
}

// A workFolder is locked while it is in use, so those that are not were left by a crash.
type workFolder struct{ *filelock.Lock }

func (c Cache) newWorkFolder() (workFolder, error) {
	parent := filepath.Join(c.Dir, workName)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return workFolder{}, err
	}
	// Under this lock, no folder is found made and not yet locked.
	guard, err := filelock.Folder(parent).Wait(context.Background(), filelock.Exclusive)
	if err != nil {
		return workFolder{}, err
	}
	defer guard.Close()
	names, _ := guard.Readdirnames(-1) // a later pull will sweep
	for _, name := range names {
		if left, err := filelock.Removable(filepath.Join(parent, name)).Try(filelock.Exclusive); err == nil {
			workFolder{left}.discard()
		}
	}
	path := filepath.Join(parent, rand.Text())
	if err := os.Mkdir(path, 0o700); err != nil {
		return workFolder{}, err
	}
	folder, err := filelock.Folder(path).Wait(context.Background(), filelock.Exclusive)
	return workFolder{folder}, err
}

func (w workFolder) discard() {
	_ = os.RemoveAll(w.Name()) // a later pull will sweep
	w.Close()
}

// A nameRecord says what a reference meant when it was last pulled.
type nameRecord struct {
	Reference string `json:"reference"`
	Digest    string `json:"digest"`
	Stamp     string `json:"stamp,omitempty"`
}

func (c Cache) fileOf(reference string) string {
	return filepath.Join(c.Dir, namesName, strings.TrimPrefix(digestOf([]byte(reference)), "sha256:")+".json")
}

// readName reports false for a record that is missing or damaged, which costs one pull.
func readName(path string) (n nameRecord, ok bool) {
	data, err := os.ReadFile(path)
	ok = err == nil && json.Unmarshal(data, &n) == nil && isDigest(n.Digest)
	return n, ok
}

func (c Cache) lookUp(ref Reference) (digest string, ok bool) {
	if _, err := os.Stat(c.folderOf(ref.Digest)); err == nil && ref.Digest != "" {
		return ref.Digest, true
	}
	known, ok := readName(c.fileOf(ref.String()))
	stamp, err := stampOf(ref)
	return known.Digest, ok && err == nil && stamp == known.Stamp
}

func (c Cache) remember(ref Reference, stamp, digest string) error {
	path := c.fileOf(ref.String())
	data, err := json.Marshal(nameRecord{ref.String(), digest, stamp})
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(path, data, 0o600)
}

// stampOf returns text that changes whenever an archive does.
func stampOf(ref Reference) (string, error) {
	if ref.Path == "" {
		return "", nil
	}
	var stamp string
	for i, path := range []string{ref.Path, ref.Path + "/index.json", ref.Path + "/manifest.json"} {
		info, err := os.Stat(path)
		if err == nil {
			stamp += fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino, ":", info.Size(), ":", changeTime(info), " ")
		} else if i == 0 {
			return "", errors.Unwrap(err)
		}
	}
	return strings.TrimSpace(stamp), nil
}
