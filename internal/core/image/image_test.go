package image

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/image/imagetest"
)

// sample holds the same layer twice, which archives store once.
func sample(t *testing.T) (layout imagetest.Layout, manifest imagetest.Descriptor) {
	layout, twice := imagetest.NewLayout(t), imagetest.Layer("kept=1")
	manifest = layout.Image("", []string{"A=b", "no value"}, twice, imagetest.Layer("kept=2", "gone=2"), imagetest.Layer(".wh.gone", "new=3"), twice)
	layout.Publish(manifest)
	return layout, manifest
}

const sampleFiles = "kept=1 new=3"

func parse(t *testing.T, name string) Reference {
	t.Helper()
	ref, err := ParseReference(name)
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

func wantFiles(t *testing.T, c Cache, name, want string) *Image {
	t.Helper()
	image, err := c.Open(t.Context(), parse(t, name))
	if err != nil {
		t.Fatal(err)
	}
	image.Close()
	if got := contents(t, image.Root); got != want {
		t.Errorf("%s holds %s, want %s", name, got, want)
	}
	return image
}

// wantRefusal also demands that nothing stays in the cache.
func wantRefusal(t *testing.T, name string, parts ...string) {
	t.Helper()
	c := Cache{Dir: t.TempDir()}
	_, err := c.Open(t.Context(), parse(t, name))
	for _, part := range parts {
		if err == nil || !strings.Contains(hint.Text(err), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
	if left := contents(t, c.Dir); left != "" && left != "work/" {
		t.Errorf("after %v, the cache holds %s", err, left)
	}
}

func command(t *testing.T, argv ...string) {
	t.Helper()
	if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, out)
	}
}

func TestEachKindOfArchive(t *testing.T) {
	layout, manifest := sample(t)
	dir := t.TempDir()
	imagetest.Copy(t, layout.Dir, "oci-archive:"+dir+"/oci.tar")
	imagetest.Copy(t, layout.Dir, "oci:"+dir+"/zstd", "--dest-compress-format", "zstd", "--dest-compress")
	imagetest.Copy(t, layout.Dir, "docker-archive:"+dir+"/docker.tar:app:v1")
	command(t, "gzip", "-k", dir+"/docker.tar")
	for _, path := range []string{layout.Dir, dir + "/oci.tar", dir + "/zstd", dir + "/docker.tar", dir + "/docker.tar.gz"} {
		image := wantFiles(t, Cache{Dir: t.TempDir()}, path, sampleFiles)
		if !slices.Equal(image.Env, []string{"A=b"}) || path == layout.Dir && image.Digest != manifest["digest"] {
			t.Errorf("%s: %+v", path, image)
		}
	}

	if err := os.WriteFile(dir+"/cut.tar.zst", []byte("\x28\xb5\x2f\xfd"), 0o644); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, dir+"/cut.tar.zst", "cannot decompress it")
	// A frame that asks for a window of 256 MiB.
	if err := os.WriteFile(dir+"/greedy.tar.zst", []byte("\x28\xb5\x2f\xfd\x00\x90\x01\x00\x00"), 0o644); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, dir+"/greedy.tar.zst", "window size exceeded")
}

func TestEveryBlobIsChecked(t *testing.T) {
	layout, manifest := sample(t)
	layout.Publish(layout.Index(manifest))
	blobs, _ := filepath.Glob(layout.Dir + "/blobs/sha256/*")
	if len(blobs) != 6 {
		t.Fatalf("blobs: %q", blobs)
	}
	for _, blob := range blobs {
		whole, _ := os.ReadFile(blob)
		changed := func(at int) []byte { return slices.Concat(whole[:at], []byte{^whole[at]}, whole[at+1:]) }
		for _, damaged := range [][]byte{changed(0), changed(4), changed(len(whole) / 2), whole[:len(whole)-1], nil} {
			if err := os.WriteFile(blob, damaged, 0o644); err != nil {
				t.Fatal(err)
			}
			wantRefusal(t, layout.Dir, "does not match its digest")
		}
		if err := os.WriteFile(blob, whole, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	wantFiles(t, Cache{Dir: t.TempDir()}, layout.Dir, sampleFiles)
}

func TestWhatIsNoImageIsExplained(t *testing.T) {
	dir, layer := t.TempDir(), imagetest.Layer("f=1")
	if err := errors.Join(os.WriteFile(dir+"/export.tar", layer, 0o644), os.WriteFile(dir+"/text", bytes.Repeat([]byte("text"), 500), 0o644),
		syscall.Mkfifo(dir+"/fifo", 0o600)); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, dir+"/absent", "no such file", "docker save")
	wantRefusal(t, dir+"/export.tar", "docker export makes none")
	wantRefusal(t, dir+"/text", "no whole tar archive")
	wantRefusal(t, dir+"/fifo", "no plain file")

	l := imagetest.NewLayout(t)
	bare := func(d imagetest.Descriptor) imagetest.Descriptor {
		delete(d, "platform")
		return d
	}
	withConfig := func(config any, layers ...imagetest.Descriptor) imagetest.Descriptor {
		return l.Blob("manifest.v1+json", map[string]any{"config": l.Blob("config.v1+json", config), "layers": layers})
	}
	lying := map[string]any{"os": here.OS, "architecture": here.Architecture, "rootfs": map[string]any{"diff_ids": []string{imagetest.Digest(nil)}}}
	deep := l.Image("", nil, layer)
	for range maxIndexDepth {
		deep = l.Index(deep)
	}
	for want, manifests := range map[string][]imagetest.Descriptor{
		"it is for linux/s390x, linux/mips": {l.Image("s390x", nil, layer), l.Image("mips", nil, layer)},
		"it is for linux/riscv64":           {bare(l.Image("riscv64", nil, layer))},
		"several images":                    {bare(l.Image("", nil, layer)), bare(l.Image("", nil, layer, layer))},
		"no file system":                    {withConfig(map[string]any{"chart": "x"})},
		"has 0 layers":                      {withConfig(lying)},
		"does not match":                    {withConfig(lying, l.Blob("layer.v1.tar", layer))},
		"encrypted":                         {withConfig(lying, l.Blob("layer.v1.tar+encrypted", layer))},
		"nested more than":                  {deep},
		"larger than":                       {l.Blob("manifest.v1+json", make([]byte, maxDocument+1))},
		"only sha256":                       {{"digest": "sha256:../../../oci-layout", "size": 30}},
		"lacks the blob":                    {{"digest": imagetest.Digest([]byte("absent")), "size": 6}},
	} {
		wantRefusal(t, l.Publish(manifests...), want)
	}
}

func TestTheCacheGoesByDigest(t *testing.T) {
	layout, _ := sample(t)
	layers := 0
	c := Cache{Dir: t.TempDir(), Progress: func(Progress) { layers++ }}
	first := wantFiles(t, c, layout.Dir, sampleFiles)
	packed := t.TempDir() + "/image.tar"
	command(t, "tar", "-cf", packed, "-C", layout.Dir, ".")
	if second := wantFiles(t, c, packed, sampleFiles); second.Root != first.Root || layers != 4 {
		t.Errorf("under another name it is in %s, after %d layers", second.Root, layers)
	}
	wantFiles(t, c, layout.Publish(layout.Image("", nil, imagetest.Layer("changed=1"))), "changed=1")
	all, err := c.List()
	if err != nil || len(all) != 2 || !slices.Equal(all[0].Names, []string{packed}) || !slices.Equal(all[1].Names, []string{layout.Dir}) {
		t.Errorf("listed: %+v, %v", all, err)
	}
}

func TestPullsAtOnceShareOneImage(t *testing.T) {
	layout, _ := sample(t)
	c := Cache{Dir: t.TempDir()}
	if err := os.MkdirAll(c.Dir+"/work/left-by-a-crash/image", 0o755); err != nil {
		t.Fatal(err)
	}
	var pulls sync.WaitGroup
	for range 6 {
		pulls.Go(func() {
			if image, err := c.Open(t.Context(), Reference{Path: layout.Dir}); err != nil || contents(t, image.Root) != sampleFiles {
				t.Errorf("%+v, %v", image, err)
			}
		})
	}
	pulls.Wait()
	if all, _ := c.List(); len(all) != 1 || contents(t, c.Dir+"/work") != "" {
		t.Errorf("the cache holds %s", contents(t, c.Dir))
	}
}

func TestAnImageInUseStays(t *testing.T) {
	layout, _ := sample(t)
	c := Cache{Dir: t.TempDir()}
	image, err := c.Open(t.Context(), Reference{Path: layout.Dir})
	if err != nil {
		t.Fatal(err)
	}
	summary, err := c.Find(image.Digest[7:19])
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Remove(summary); err == nil || !strings.Contains(err.Error(), "in use") || contents(t, image.Root) != sampleFiles {
		t.Errorf("removing it: %v", err)
	}
	image.Close()
	if err := os.Remove(filepath.Join(image.Root, "..", recordName)); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Open(t.Context(), Reference{Path: layout.Dir}); err == nil || !strings.Contains(err.Error(), "airlock image rm "+image.Digest) {
		t.Errorf("once damaged: %v", err)
	}
	if summary, err = c.Find(image.Digest); err != nil || !summary.Damaged || c.Remove(summary) != nil {
		t.Errorf("%+v, %v", summary, err)
	}
	if _, err := os.Stat(image.Root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("once removed: %v", err)
	}
	wantFiles(t, c, layout.Dir, sampleFiles)
}

// These bytes are what the first release wrote.
func TestVersion1Opens(t *testing.T) {
	const reference, hex = "registry.invalid/app:v1", "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
	t.Setenv("AIRLOCK_HOME", t.TempDir())
	for name, content := range map[string]string{
		"sha256/" + hex + "/root/f":                                  "1",
		"sha256/" + hex + "/image.json":                              `{"digest":"sha256:` + hex + `","env":["A=b"],"size":1,"pulled":"2026-01-02T03:04:05Z"}`,
		"names/" + imagetest.Digest([]byte(reference))[7:] + ".json": `{"reference":"` + reference + `","digest":"sha256:` + hex + `"}`,
	} {
		path := filepath.Join(os.Getenv("AIRLOCK_HOME"), "images/v1", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	c, err := UserCache()
	if err != nil {
		t.Fatal(err)
	}
	if image := wantFiles(t, c, reference, "f=1"); image.Env[0] != "A=b" || image.Size != 1 || image.Pulled.Year() != 2026 {
		t.Errorf("%+v", image)
	}
}
