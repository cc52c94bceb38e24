// Package kit prepares and keeps what a virtual machine boots: a distribution's
// kernel, and an initramfs with the few modules that it needs.
//
// docs/formats/vm.md describes the folder.
package kit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/base/textfile"
)

const (
	version      = 1
	manifestName = "manifest.json"
	digestPrefix = "sha256:"
	repair       = "run airlock vm setup --force"
)

// ErrMissing is wrapped by the error for a kit that was never prepared.
var ErrMissing = errors.New("the vm tier has no kernel yet")

// A Kit is a prepared kernel and initramfs. It is stored as JSON beside them.
type Kit struct {
	Version int    `json:"version"`
	Arch    string `json:"arch"`
	// Release is what uname -r prints inside.
	Release string   `json:"release"`
	Sources []Source `json:"sources"`
	// Kernel and Initramfs are digests.
	Kernel    string `json:"kernel"`
	Initramfs string `json:"initramfs"`

	dir string
}

// A Source is a package, or a folder, that a kit was made from.
type Source struct {
	Name   string `json:"name"`
	Digest string `json:"digest,omitempty"` // of a package
}

// Dir returns the folder of the user's kit.
func Dir() (string, error) {
	dir, err := state.Dir()
	return filepath.Join(dir, "vm"), err
}

// Open reads the kit in dir.
func Open(dir string) (*Kit, error) {
	path := filepath.Join(dir, manifestName)
	data, err := textfile.Read(path, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, hint.Wrap(ErrMissing, "run airlock vm setup")
	}
	k := &Kit{dir: dir}
	if err == nil {
		err = json.Unmarshal(data, k)
	}
	switch {
	case err != nil:
		return nil, hint.Wrap(fmt.Errorf("cannot read %q: %w", path, err), repair)
	case k.Version > version:
		return nil, hint.Wrap(fmt.Errorf("%q has format %d, from a newer Airlock", path, k.Version),
			"upgrade Airlock, or run airlock vm setup --force")
	case k.Version < 1 || !isDigest(k.Kernel) || !isDigest(k.Initramfs):
		return nil, hint.Wrap(fmt.Errorf("%q is damaged", path), repair)
	case k.Arch != runtime.GOARCH:
		return nil, hint.Wrap(fmt.Errorf("the vm tier's kernel is for %q, and this machine is %s", k.Arch,
			runtime.GOARCH), repair)
	}
	return k, nil
}

func isDigest(text string) bool {
	digits, ok := strings.CutPrefix(text, digestPrefix)
	sum, err := hex.DecodeString(digits)
	return ok && err == nil && len(sum) == sha256.Size
}

// path names a file by its content, so a new kit never changes one that is booting.
func (k *Kit) path(kind, digest string) string {
	return filepath.Join(k.dir, kind+"-"+digest[len(digestPrefix):][:16])
}

// KernelPath returns the kernel's file.
func (k *Kit) KernelPath() string { return k.path("kernel", k.Kernel) }

func (k *Kit) initramfsPath() string { return k.path("initramfs", k.Initramfs) }

// Check reports a file that is not as setup left it.
func (k *Kit) Check() error {
	return errors.Join(check(k.KernelPath(), k.Kernel), check(k.initramfsPath(), k.Initramfs))
}

func check(path, want string) error {
	got, err := digestFile(path)
	if err != nil {
		return hint.Wrap(fmt.Errorf("the vm tier has lost a file: %w", err), repair)
	}
	if got != want {
		return errChanged(path)
	}
	return nil
}

func errChanged(path string) error {
	return hint.Wrap(fmt.Errorf("%q has changed since airlock vm setup made it", path), repair)
}

func digestFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return digestAll(file)
}

func digestAll(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return digestPrefix + hex.EncodeToString(hash.Sum(nil)), err
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return digestPrefix + hex.EncodeToString(sum[:])
}
