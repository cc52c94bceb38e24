// Package imagetest builds small OCI images, and starts real registries for them.
package imagetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Modified is the time of every file in a [Layer].
var Modified = time.Date(2020, 2, 2, 2, 2, 2, 0, time.UTC)

// Layer returns a tar stream. An entry is "folder/", "file=content",
// "program*=content", "link->target", "link=>target" for a hard link, or a
// bare name for an empty file.
func Layer(entries ...string) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, entry := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Mode: 0o600, ModTime: Modified}
		name, content, _ := strings.Cut(entry, "=")
		var link bool
		if header.Name, header.Linkname, link = strings.Cut(name, "->"); link {
			header.Typeflag = tar.TypeSymlink
		} else if target, ok := strings.CutPrefix(content, ">"); ok {
			header.Typeflag, header.Linkname, content = tar.TypeLink, target, ""
		} else if strings.HasSuffix(name, "/") {
			header.Typeflag, header.Mode = tar.TypeDir, 0o500
		} else if program, ok := strings.CutSuffix(name, "*"); ok {
			header.Name, header.Mode = program, 0o4700
		}
		header.Size = int64(len(content))
		if err := archive.WriteHeader(header); err != nil {
			panic(err)
		}
		fmt.Fprint(archive, content)
	}
	archive.Close()
	return out.Bytes()
}

// A Layout is an OCI image layout in a folder.
type Layout struct {
	t   testing.TB
	Dir string
}

// A Descriptor is the JSON that points to a blob.
type Descriptor = map[string]any

// NewLayout returns an empty layout.
func NewLayout(t testing.TB) Layout {
	l := Layout{t, t.TempDir()}
	l.write("oci-layout", []byte(`{"imageLayoutVersion":"1.0.0"}`))
	return l
}

func (l Layout) write(name string, data []byte) {
	path := filepath.Join(l.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		l.t.Fatal(err)
	}
}

// Digest returns the digest of data.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Blob stores bytes, or else the JSON of a value.
func (l Layout) Blob(kind string, content any) Descriptor {
	data, ok := content.([]byte)
	if !ok {
		data, _ = json.Marshal(content) // of maps and strings
	}
	l.write("blobs/"+strings.Replace(Digest(data), ":", "/", 1), data)
	return Descriptor{"mediaType": "application/vnd.oci.image." + kind, "digest": Digest(data), "size": len(data)}
}

// Image stores an image for an architecture, which is this machine's if empty.
func (l Layout) Image(architecture string, env []string, layers ...[]byte) Descriptor {
	if architecture == "" {
		architecture = runtime.GOARCH
	}
	var stored []Descriptor
	var diffIDs []string
	for _, layer := range layers {
		var zipped bytes.Buffer
		zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
		if _, err := zipper.Write(layer); errors.Join(err, zipper.Close()) != nil {
			l.t.Fatal(err)
		}
		stored, diffIDs = append(stored, l.Blob("layer.v1.tar+gzip", zipped.Bytes())), append(diffIDs, Digest(layer))
	}
	config := l.Blob("config.v1+json", map[string]any{
		"os": "linux", "architecture": architecture, "config": map[string]any{"Env": env},
		"rootfs": map[string]any{"type": "layers", "diff_ids": diffIDs},
	})
	manifest := l.Blob("manifest.v1+json", map[string]any{"schemaVersion": 2, "config": config, "layers": stored})
	manifest["platform"] = map[string]string{"os": "linux", "architecture": architecture}
	return manifest
}

// Index stores an index.
func (l Layout) Index(manifests ...Descriptor) Descriptor {
	return l.Blob("index.v1+json", map[string]any{"schemaVersion": 2, "manifests": manifests})
}

// Publish makes the manifests the layout's content, and returns its folder.
func (l Layout) Publish(manifests ...Descriptor) string {
	data, _ := json.Marshal(map[string]any{"schemaVersion": 2, "manifests": manifests}) // of maps and strings
	l.write("index.json", data)
	return l.Dir
}
