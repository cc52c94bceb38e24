package image

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"testing"
)

func FuzzManifests(f *testing.F) {
	config := []byte(`{"os":"linux","architecture":"` + here.Architecture + `","rootfs":{"diff_ids":["a"]}}`)
	f.Add([]byte(`{}`), []byte(`[{"Config":"c","Layers":["l"]}]`), config)
	f.Add([]byte(`{"manifests":[{"digest":"`+digestOf(config)+`","size":999},{"platform":{"os":"unknown"}}]}`), []byte(nil), config)
	f.Fuzz(func(t *testing.T, index, list, blob []byte) {
		from := &archive{member: func(name string) (io.ReadCloser, error) {
			data, named := map[string][]byte{"index.json": index, "manifest.json": list}[name]
			if !named {
				data = blob
			}
			if len(data) == 0 {
				return nil, fs.ErrNotExist
			}
			return io.NopCloser(bytes.NewReader(data)), nil
		}}
		m, err := findManifest(t.Context(), from, "")
		if err != nil {
			return
		}
		if config, err := m.readConfiguration(t.Context(), from); err == nil && (config.platform != here || len(m.layers) == 0 || !isDigest(m.config.Digest)) {
			t.Errorf("accepted %+v with %+v", m, config)
		}
	})
}

func FuzzArchiveMembers(f *testing.F) {
	var seed bytes.Buffer
	w := tar.NewWriter(&seed)
	for _, header := range []tar.Header{{Name: "../a", Typeflag: tar.TypeReg}, {Name: "d/b", Typeflag: tar.TypeSymlink, Linkname: "../../a"}} {
		if err := w.WriteHeader(&header); err != nil {
			f.Fatal(err)
		}
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _ := listMembers(bytes.NewReader(data))
		for name, m := range members {
			if name[0] != '/' || m.size < 0 || m.offset > int64(len(data)) {
				t.Errorf("%q is %+v in %d bytes", name, m, len(data))
			}
		}
	})
}
