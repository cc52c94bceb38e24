package kit

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

// Self is the running program, on Linux.
const Self = "/proc/self/exe"

// Initrd returns a file with the kit's initramfs and, after it, program as
// init. It is made once for each build, so an upgrade needs no new setup.
func (k *Kit) Initrd(program string) (string, error) {
	var file unix.Stat_t
	if err := unix.Stat(program, &file); err != nil {
		return "", fmt.Errorf("the virtual machine has no init: %s: %w", program, err)
	}
	// Packages fix a file's time of modification, so that would not tell builds apart.
	path := k.path("initrd", digestOf(fmt.Append(nil, k.Initramfs, file.Dev, file.Ino, file.Size, file.Ctim)))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := check(k.initramfsPath(), k.Initramfs); err != nil {
		return "", err
	}
	modules, err := os.ReadFile(k.initramfsPath())
	if err != nil {
		return "", err
	}
	packed, err := packProgram(program)
	if err != nil {
		return "", hint.Wrap(fmt.Errorf("%q cannot be the virtual machine's init: %w", program, err),
			"it must be Airlock, built with CGO_ENABLED=0 GOOS=linux GOARCH=%s", runtime.GOARCH)
	}
	k.sweep(func(name string, age time.Duration) bool {
		return strings.Contains(name, "initrd-") && age > unusedLife
	})
	if err := atomicfile.Write(path, append(modules, packed...), 0o644); err != nil {
		return "", fmt.Errorf("cannot keep the virtual machine's initrd: %w", err)
	}
	return path, nil
}

// Digests measures what a machine boots from an [Kit.Initrd], for receipts. It
// fails if the kernel or the initramfs is not as setup left it.
func (k *Kit) Digests(initrd string) (map[string]string, error) {
	if err := check(k.KernelPath(), k.Kernel); err != nil {
		return nil, err
	}
	info, statErr := os.Stat(k.initramfsPath())
	file, err := os.Open(initrd)
	defer file.Close() //nolint:staticcheck // harmless on nil
	if err := errors.Join(statErr, err); err != nil {
		return nil, hint.Wrap(fmt.Errorf("the vm tier has lost a file: %w", err), repair)
	}
	if got, err := digestAll(io.LimitReader(file, info.Size())); err != nil || got != k.Initramfs {
		return nil, errChanged(initrd)
	}
	program, err := digestAll(file)
	return map[string]string{"kernel": k.Kernel, "initramfs": k.Initramfs, "init": program}, err
}

// packProgram archives a program without its debugging tables, which the
// machine would have to copy at each boot.
func packProgram(program string) ([]byte, error) {
	content, err := readFile(program)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return nil, errors.New("it is no Linux program")
	}
	if file.Machine != hostMachine() {
		return nil, fmt.Errorf("it is for %s", file.Machine)
	}
	var a archive
	var end uint64
	for _, segment := range file.Progs {
		end = max(end, segment.Off+segment.Filesz)
		if segment.Type != elf.PT_INTERP {
			continue
		}
		loader, _ := io.ReadAll(segment.Open()) // a short name opens no file
		if program != Self {
			return nil, errors.New("it needs shared libraries")
		}
		if err := addLibraries(&a, strings.TrimRight(string(loader), "\x00")); err != nil {
			return nil, err
		}
	}
	a.add(vmwire.Init, content[:min(end, uint64(len(content)))])
	return a.finish(), nil
}

func hostMachine() elf.Machine {
	if runtime.GOARCH == "arm64" {
		return elf.EM_AARCH64
	}
	return elf.EM_X86_64
}

// addLibraries adds the loader and the libraries that this process has mapped.
// A plain `go install` links Airlock to the C library.
func addLibraries(a *archive, loader string) error {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	paths := []string{loader}
	for line := range strings.Lines(string(maps)) {
		// Each library has one mapping that starts at offset zero.
		if f := strings.Fields(line); len(f) == 6 && strings.Trim(f[2], "0") == "" &&
			strings.Contains(filepath.Base(f[5]), ".so") {
			paths = append(paths, f[5])
		}
	}
	for _, path := range paths {
		content, err := readFile(path)
		if err != nil {
			return err
		}
		a.add(filepath.Clean("/"+path), content)
	}
	return nil
}

// sweep removes the files that are stale. One that stays costs only space.
func (k *Kit) sweep(stale func(name string, age time.Duration) bool) {
	entries, _ := os.ReadDir(k.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && stale(entry.Name(), time.Since(info.ModTime())) {
			_ = os.RemoveAll(filepath.Join(k.dir, entry.Name()))
		}
	}
}
