// Package textfile reads files that people write, however their editor saved
// them, with a limit on size.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the [Clean] text of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadFrom(f, path, limit)
}

// ReadFrom is [Read] for a stream. Errors call it name.
func ReadFrom(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%q is larger than the limit of %d bytes", name, limit)
	}
	return Clean(data), nil
}

// Clean returns data as UTF-8 with LF line ends and no byte order mark. A lone
// CR is a line end only in a text that has no other. The result may be data itself.
func Clean(data []byte) []byte {
	switch data = Decode(data); {
	case bytes.IndexByte(data, '\r') < 0:
		return data
	case bytes.IndexByte(data, '\n') < 0:
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// Decode drops a byte order mark, and turns the UTF-16 that it may announce
// into UTF-8. Line ends stay as they are.
func Decode(data []byte) []byte {
	if len(data) == 0 || data[0] < 0xef { // no mark starts so, and nothing need be copied
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what is malformed becomes U+FFFD
	return text
}
