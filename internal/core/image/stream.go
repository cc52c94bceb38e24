package image

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/airlock/airlock/internal/base/hint"
)

// decompress goes by the first bytes, since media types are often wrong.
func decompress(r io.Reader) (stream io.ReadCloser, compressed bool, err error) {
	buffered := bufio.NewReaderSize(r, 256<<10)
	start, err := buffered.Peek(10)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, false, err
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		stream, err = gzip.NewReader(buffered)
		return stream, true, err
	case bytes.HasPrefix(start, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		// With one goroutine, nothing reads from r behind the caller's back.
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, true, err
		}
		return decoder.IOReadCloser(), true, nil
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		return nil, true, errCompression("xz")
	case bytes.HasPrefix(start, []byte("BZh")) && bytes.HasSuffix(start, []byte("1AY&SY")):
		return nil, true, errCompression("bzip2")
	}
	return io.NopCloser(buffered), false, nil
}

func errCompression(program string) error {
	return hint.Wrap(fmt.Errorf("it is compressed with %s, and only gzip and zstd are understood", program),
		"decompress it with %s -d", program)
}

var errTooLarge = fmt.Errorf("it unpacks to more than %d GiB", maxBytes>>30)

// A bounded reader fails once it has used up the room, which readers may share.
type bounded struct {
	from io.Reader
	room *int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	if *b.room -= int64(n); *b.room < 0 {
		return 0, errTooLarge
	}
	return n, err
}

// An interruptible reader fails once its context has ended.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.from.Read(p)
}
