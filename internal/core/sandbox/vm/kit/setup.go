package kit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// downloadPrefix starts the name of a folder of packages. One that is found under
// the lock was left by a setup that was killed.
const downloadPrefix = "download-"

// Options says what [Setup] starts from.
type Options struct {
	// From names Debian packages, or folders, that together hold one kernel. With
	// none, it is the distribution's current one: from apt, or else as installed.
	From []string
	// Force prepares a kit even if there is a sound one. From implies it.
	Force bool
	// Progress is told each step.
	Progress func(string)
}

// Setup prepares a kit in dir, and reports whether it had to. If it fails, the
// kit that was there stays.
func Setup(ctx context.Context, dir string, o Options) (k *Kit, made bool, err error) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return nil, false, fmt.Errorf("the vm tier has no machine for %s", runtime.GOARCH)
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	defer func() {
		if err != nil && ctx.Err() != nil { // a program that was killed for it is not at fault
			err = fmt.Errorf("setup was stopped, and changed nothing: %w", ctx.Err())
		}
	}()
	lock, err := lockDir(ctx, dir, o.Progress)
	if err != nil {
		return nil, false, fmt.Errorf("cannot use %q: %w", dir, err)
	}
	defer lock.Close()
	k = &Kit{Version: version, Arch: runtime.GOARCH, dir: dir}
	k.sweep(func(name string, _ time.Duration) bool { return strings.HasPrefix(name, downloadPrefix) })
	if k, err := Open(dir); err == nil && !o.Force && len(o.From) == 0 && k.Check() == nil {
		return k, false, nil
	}

	found, err := k.gather(ctx, o)
	if err != nil {
		return nil, false, err
	}
	o.Progress("preparing kernel " + found.release)
	kernel, err := bootable(ctx, found.image, o.Progress)
	if err != nil {
		return nil, false, err
	}
	initramfs, err := packModules(ctx, found)
	if err != nil {
		return nil, false, err
	}
	k.Release, k.Kernel, k.Initramfs = found.release, digestOf(kernel), digestOf(initramfs)
	if err := k.store(kernel, initramfs); err != nil {
		return nil, false, fmt.Errorf("cannot keep the kernel: %w", err)
	}
	return k, true, nil
}

func lockDir(ctx context.Context, dir string, say func(string)) (*filelock.Lock, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if lock, err := filelock.Folder(dir).Try(filelock.Exclusive); !errors.Is(err, filelock.ErrHeld) {
		return lock, err
	}
	say("waiting for another airlock vm setup")
	return filelock.Folder(dir).Poll(ctx, filelock.Exclusive)
}

// gather reads the sources, and notes them in k.
func (k *Kit) gather(ctx context.Context, o Options) (*contents, error) {
	const cure = "--from takes a kernel's .deb packages, or a folder with boot/vmlinuz-* and lib/modules in it"
	from := o.From
	if _, noApt := exec.LookPath("apt-get"); len(from) == 0 && noApt == nil {
		downloads, err := os.MkdirTemp(k.dir, downloadPrefix)
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(downloads)
		if from, err = download(ctx, downloads, o.Progress); err != nil {
			return nil, err
		}
	} else if len(from) == 0 {
		var system unix.Utsname
		_ = unix.Uname(&system) // it cannot fail
		from = []string{"/lib/modules/" + unix.ByteSliceToString(system.Release[:])}
		if _, err := os.Stat(from[0]); err != nil {
			return nil, hint.Wrap(errors.New("this machine has neither apt nor an installed Linux kernel"), cure)
		}
	}

	found := newContents()
	for _, path := range from {
		o.Progress("reading " + filepath.Base(path))
		source, err := found.read(ctx, path)
		if err != nil {
			if !hint.Has(err) {
				err = hint.Wrap(err, cure)
			}
			return nil, fmt.Errorf("cannot take a kernel from %q: %w", path, err)
		}
		k.Sources = append(k.Sources, source)
	}
	if found.image == nil {
		return nil, hint.Wrap(fmt.Errorf("there is no kernel that can be read in %q", from), cure)
	}
	var major, minor int
	if n, _ := fmt.Sscanf(found.release, "%d.%d", &major, &minor); n == 2 && slices.Compare([]int{major, minor},
		[]int{oldestMajor, oldestMinor}) < 0 {
		return nil, hint.Wrap(fmt.Errorf("kernel %s is older than %d.%d", found.release, oldestMajor, oldestMinor),
			"name a newer one's packages with --from")
	}
	return found, nil
}

// store writes the manifest last, so that it never names a file that is not there.
func (k *Kit) store(kernel, initramfs []byte) error {
	manifest, err := json.MarshalIndent(k, "", "  ")
	if err != nil {
		return err
	}
	paths := []string{k.KernelPath(), k.initramfsPath(), filepath.Join(k.dir, manifestName)}
	for i, content := range [][]byte{kernel, initramfs, append(manifest, '\n')} {
		// The hypervisor may run under another id.
		if err := atomicfile.Write(paths[i], content, 0o644); err != nil {
			return err
		}
	}
	k.sweep(func(name string, _ time.Duration) bool { return !slices.Contains(paths, filepath.Join(k.dir, name)) })
	return nil
}
