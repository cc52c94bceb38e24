package image

import (
	"archive/tar"
	"bytes"
	"maps"
	"os"
	"testing"

	"github.com/airlock/airlock/internal/core/image/imagetest"
	"github.com/airlock/airlock/internal/testenv"
)

func annotated(d imagetest.Descriptor, key string, value any, keepPlatform bool) imagetest.Descriptor {
	d = maps.Clone(d)
	d["annotations"] = map[string]any{key: value}
	if !keepPlatform {
		delete(d, "platform")
	}
	return d
}

func TestAnArchiveOfSeveralImagesIsRefused(t *testing.T) {
	l := imagetest.NewLayout(t)
	one, two := l.Image("", nil, imagetest.Layer("f=1")), l.Image("", nil, imagetest.Layer("f=2"))
	foreign := l.Image("s390x", nil, imagetest.Layer("f=3"))
	for _, key := range []string{"org.opencontainers.image.ref.name", "io.containerd.image.name"} {
		for _, marked := range [][2]bool{{true, true}, {true, false}, {false, true}, {false, false}} {
			wantRefusal(t, l.Publish(annotated(one, key, "a", marked[0]), annotated(two, key, "b", marked[1])), "several images")
			wantFiles(t, Cache{Dir: t.TempDir()}, l.Publish(annotated(one, key, "a", marked[0]), annotated(one, key, "b", marked[1])), "f=1")
		}
		wantFiles(t, Cache{Dir: t.TempDir()}, l.Publish(annotated(foreign, key, "a", true), annotated(one, key, "b", true)), "f=1")
	}
	// Variants of one image, of which the first wins.
	wantFiles(t, Cache{Dir: t.TempDir()}, l.Publish(one, two), "f=1")
}

func TestWhatDockerSaveWrites(t *testing.T) {
	l, manifest := sample(t)
	saved := annotated(l.Index(manifest), "io.containerd.image.name", "app", false)
	attestation := annotated(l.Blob("manifest.v1+json", map[string]any{}), "io.containerd.manifest.subject", manifest["digest"], false)
	wantFiles(t, Cache{Dir: t.TempDir()}, l.Publish(attestation, saved), sampleFiles)

	dir := t.TempDir()
	imagetest.Copy(t, l.Publish(manifest), "docker-archive:"+dir+"/docker.tar")
	wantRefusal(t, l.Publish(), "lists no image", "docker save")
	command(t, "tar", "-rf", dir+"/docker.tar", "-C", l.Dir, "index.json")
	wantFiles(t, Cache{Dir: t.TempDir()}, dir+"/docker.tar", sampleFiles)
}

func TestAnUnknownCompressionIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("image.tar", imagetest.Layer("f=1"), 0o644); err != nil {
		t.Fatal(err)
	}
	for program, name := range map[string]string{"xz": "image.tar.xz", "bzip2": "image.tar.bz2"} {
		if parse(t, name).Path == "" {
			t.Fatalf("%s would be asked of a registry", name)
		}
		command(t, testenv.Tool(t, program), "-k", "image.tar")
		wantRefusal(t, name, "compressed with "+program, "hint: decompress it with "+program)
	}
}

func TestHardLinksToWhatIsLeftOut(t *testing.T) {
	var special bytes.Buffer
	w := tar.NewWriter(&special)
	for name, kind := range map[string]byte{"char": tar.TypeChar, "block": tar.TypeBlock, "fifo": tar.TypeFifo} {
		if err := w.WriteHeader(&tar.Header{Name: name, Typeflag: kind}); err != nil {
			t.Fatal(err)
		}
	}
	w.Close()
	l := imagetest.NewLayout(t)
	links := imagetest.Layer("a=>char", "b=>block", "c=>fifo", "d=>c", "f=1")
	wantFiles(t, Cache{Dir: t.TempDir()}, l.Publish(l.Image("", nil, special.Bytes(), links)), "f=1")
	wantRefusal(t, l.Publish(l.Image("", nil, imagetest.Layer("a=>absent"))), `hard link to "absent"`, "\nhint: ")
}
