package kit

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
		t.Fatal(err)
	}
}

func packed(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

// image has the headers of a kernel for either architecture, and boots nothing.
func image() []byte {
	payload, header := packed([]byte("no kernel")), make([]byte, 1024)
	copy(header[0x38:], "ARM\x64")
	copy(header[0x202:], "HdrS")
	header[0x1f1] = 1
	binary.LittleEndian.PutUint32(header[0x24c:], uint32(len(payload)))
	return append(header, payload...)
}

// module returns a signed object file that names what it depends on.
func module(t *testing.T, depends string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "module.o")
	gcc := exec.Command(testenv.Tool(t, "gcc"), "-c", "-xassembler", "-o", path, "-")
	gcc.Stdin = strings.NewReader(".section .modinfo\n.asciz \"depends=" + depends + "\"\n")
	if out, err := gcc.CombinedOutput(); err != nil {
		testenv.Missing(t, "an assembler for ELF: %v\n%s", err, out)
	}
	object, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return append(object, "signed\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x06~Module signature appended~\n"...)
}

// installed returns a root in which a kernel lies as a distribution puts it.
func installed(t *testing.T, release string) string {
	t.Helper()
	root := t.TempDir()
	modules := root + "/usr/lib/modules/" + release
	write(t, root+"/boot/vmlinuz-"+release, image())
	write(t, modules+"/modules.builtin", []byte("kernel/drivers/virtio/virtio_mmio.ko\nkernel/drivers/char/virtio_console.ko\n"))
	write(t, modules+"/kernel/fs/9p/9p.ko.gz", packed(module(t, "9pnet,net-fs")))
	write(t, modules+"/kernel/fs/netfs/net-fs.ko", module(t, ""))
	write(t, modules+"/kernel/net/9p/9pnet.ko", module(t, ""))
	write(t, modules+"/kernel/net/9p/9pnet_virtio.ko", module(t, "9pnet"))
	return root
}

func TestSetupFromAnInstalledKernel(t *testing.T) {
	root, dir := installed(t, "6.8.0-1"), t.TempDir()
	k, made, err := Setup(t.Context(), dir, Options{From: []string{root}})
	if err != nil || !made || k.Release != "6.8.0-1" || k.Check() != nil {
		t.Fatalf("got %+v, %v, %v", k, made, err)
	}
	initramfs, _ := os.ReadFile(k.initramfsPath())
	cpio := exec.Command(testenv.Tool(t, "cpio"), "--quiet", "-t")
	cpio.Stdin = bytes.NewReader(initramfs)
	listing, err := cpio.Output()
	want := "modules\nmodules/boot\nmodules/boot/001-9pnet.ko\nmodules/boot/002-9pnet_virtio.ko\nmodules/boot/003-net_fs.ko\nmodules/boot/004-9p.ko\n"
	if err != nil || string(listing) != want || bytes.Contains(initramfs, []byte("signed")) {
		t.Errorf("the initramfs holds\n%s%v", listing, err)
	}

	other, _, err := Setup(t.Context(), t.TempDir(), Options{From: []string{root + "/usr/lib/modules/6.8.0-1"}})
	if err != nil || other.Kernel != k.Kernel || other.Initramfs != k.Initramfs {
		t.Errorf("the same kernel gave %+v, %v, and first %+v", other, err, k)
	}

	lacking := installed(t, "6.8.0-2")
	if err := os.RemoveAll(lacking + "/usr/lib/modules/6.8.0-2/kernel/fs/9p"); err != nil {
		t.Fatal(err)
	}
	for want, from := range map[string][]string{
		"older than 5.19": {installed(t, "5.15.0-1")}, "it has no module 9p": {lacking}, "two kernels": {root, lacking},
	} {
		if _, _, err := Setup(t.Context(), dir, Options{From: from}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "\nhint: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if kept, made, err := Setup(t.Context(), dir, Options{}); err != nil || made || kept.Release != k.Release {
		t.Errorf("after the failures: %+v, %v, %v", kept, made, err)
	}
}

const formatOne = `{
  "version": 1,
  "arch": "ARCH",
  "release": "6.1.0-59-amd64",
  "sources": [{"name": "linux.deb", "digest": "sha256:4bd81d4e0e2e02b8c8e2f25ba9bbc63aa1636d6fb878752d471ce0a490c0bdbb"}],
  "kernel": "sha256:231e7d425f308c82799d76c183f3fb763e483990f16e4d3dc86834d27d2d9ac0",
  "initramfs": "sha256:1b9a76c9fd255301f027facac8718590e03dae28ef4424e503812e865b6d668c"
}`

func TestManifests(t *testing.T) {
	dir, sound := t.TempDir(), strings.Replace(formatOne, "ARCH", runtime.GOARCH, 1)
	write(t, dir+"/"+manifestName, []byte(sound))
	if k, err := Open(dir); err != nil || k.KernelPath() != dir+"/kernel-231e7d425f308c82" || k.initramfsPath() != dir+"/initramfs-1b9a76c9fd255301" {
		t.Fatalf("format 1 opens as %+v, %v", k, err)
	}
	for want, manifest := range map[string]string{
		"from a newer Airlock": strings.Replace(sound, `"version": 1`, `"version": 2`, 1),
		"is damaged":           strings.Replace(sound, "sha256:231e", "sha256:../.", 1),
		`is for "ARCH"`:        formatOne,
		"cannot read":          sound[:40],
	} {
		write(t, dir+"/"+manifestName, []byte(manifest))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "\nhint: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKernelDependencies(t *testing.T) {
	got := kernelDependencies("linux-image-virtual\n  Depends: linux-image-6.8.0-1-generic\n  Depends: linux-base\n" +
		" |Depends: linux-image-6.8.0-1-other\n  Suggests: linux-modules-extra-6.8.0-1-generic\n  Depends: linux-modules-6.8.0-1-generic\n")
	if want := []string{"linux-image-6.8.0-1-generic", "linux-modules-6.8.0-1-generic"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzKernelAndModule(f *testing.F) {
	f.Add(image())
	f.Add([]byte("\x7fELF\x00\x00\x00\x00\xff\xff\xff\xff~Module signature appended~\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		payload, _ := bzImagePayload(data)
		lighter, _, _ := lighten(data)
		if hasPVHEntry(data) && len(data) < 12 || !bytes.Contains(data, payload) || len(lighter) > len(data) {
			t.Fatalf("%q gave more than it holds", data)
		}
	})
}
