package workspace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

const manifestMagic = "airlock manifest 1\n"

var errBadManifest = errors.New("it is damaged")

// writeManifest stores a finished copy's manifest.
//
// File times move in ticks, so a file written in the present tick could be
// written again and keep its stamp. The manifest's own change time says which
// tick that is, and such stamps lose their time.
func writeManifest(path string, top *node) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err == nil {
		now := stampOf(info).changed
		top.each(func(n *node) {
			if n.copied.changed >= now {
				n.copied.changed = 0
			}
		})
		err = encodeManifest(f, top, bootID())
	}
	return errors.Join(err, f.Close())
}

func encodeManifest(w io.Writer, top *node, boot string) error {
	sum := crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 32<<10)
	_, _ = out.Write(appendString([]byte(manifestMagic), boot)) // Flush reports errors
	top.each(func(n *node) { _, _ = out.Write(appendNode(out.AvailableBuffer(), n)) })
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendNode(b []byte, n *node) []byte {
	b = binary.AppendUvarint(appendString(b, n.base), uint64(n.Shape))
	if n.Shape.isFolder() {
		return binary.AppendUvarint(b, uint64(len(n.children)))
	}
	b = append(b, n.Blob.Digest[:]...)
	for _, number := range [...]uint64{
		uint64(n.Blob.Pack), uint64(n.Blob.Offset), uint64(n.Blob.Size), uint64(n.modified),
		n.source.inode, uint64(n.source.changed), n.copied.inode, uint64(n.copied.changed),
	} {
		b = binary.AppendUvarint(b, number)
	}
	return b
}

// readManifest also returns the boot during which the manifest was written.
func readManifest(path string) (top *node, boot string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	if top, boot, err = decodeManifest(data); err != nil {
		return nil, "", fmt.Errorf("cannot read %q: %w", path, err)
	}
	return top, boot, nil
}

func decodeManifest(data []byte) (top *node, boot string, err error) {
	if !bytes.HasPrefix(data, []byte(manifestMagic)) {
		return nil, "", errors.New("it is damaged, or from a newer Airlock")
	}
	end := len(data) - crc32.Size
	if end < len(manifestMagic) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, "", errBadManifest
	}
	d := manifestDecoder{rest: data[len(manifestMagic):end]}
	boot = d.text()
	top = d.node(0)
	if d.bad || len(d.rest) > 0 || !top.Shape.isFolder() {
		return nil, "", errBadManifest
	}
	return top, boot, nil
}

// A manifestDecoder returns zeros after the first fault.
type manifestDecoder struct {
	rest []byte
	bad  bool
}

func (d *manifestDecoder) fail() { d.rest, d.bad = nil, true }

func (d *manifestDecoder) number() uint64 {
	value, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return value
}

func (d *manifestDecoder) take(size uint64) []byte {
	if size > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}

func (d *manifestDecoder) text() string { return string(d.take(d.number())) }

func (d *manifestDecoder) node(depth int) *node {
	n := &node{base: d.text()}
	n.Shape = shape(d.number())
	if depth > maxDepth+1 ||
		depth > 0 && (n.base == "" || n.base == "." || n.base == ".." || strings.Contains(n.base, "/")) {
		d.fail()
	}
	if n.Shape.isFolder() {
		for count := d.number(); count > 0 && !d.bad; count-- {
			n.children = append(n.children, d.node(depth+1))
		}
		return n
	}
	copy(n.Blob.Digest[:], d.take(uint64(len(n.Blob.Digest))))
	n.Blob.Pack, n.Blob.Offset, n.Blob.Size = store.Pack(d.number()), int64(d.number()), int64(d.number())
	n.modified = int64(d.number())
	n.source = stamp{d.number(), int64(d.number())}
	n.copied = stamp{d.number(), int64(d.number())}
	return n
}
