package workspace

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"testing"
)

func FuzzManifest(f *testing.F) {
	w := newRig(f, "put d/a; ln -s d l").run("")
	data, err := os.ReadFile(w.trees[0].manifestPath())
	must(f, err)
	f.Add(data[:len(data)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		top, boot, err := decodeManifest(binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body)))
		if err != nil {
			return
		}
		var first, second bytes.Buffer
		must(t, encodeManifest(&first, top, boot))
		top, boot, err = decodeManifest(first.Bytes())
		must(t, err)
		must(t, encodeManifest(&second, top, boot))
		equal(t, first.Bytes(), second.Bytes())
	})
}
