package gitfile

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Quote writes a path as git does in a patch: in C's quotes if it has to.
func Quote(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		if i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", c); i >= 0 {
			out.WriteString(`\` + `abtnvfr"\`[i:i+1])
		} else if c < ' ' || c >= 0x7f {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}

const (
	base85Digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	// lengthLetters starts a line of a binary patch with its number of bytes.
	lengthLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// WriteLiteral writes the size bytes of r as one hunk of a binary patch.
func WriteLiteral(w *bufio.Writer, r io.Reader, size int64) error {
	fmt.Fprintf(w, "literal %d\n", size)
	lines := &base85Lines{w: w}
	deflater := zlib.NewWriter(lines)
	_, err := io.CopyN(deflater, r, size)
	return errors.Join(err, deflater.Close(), lines.flush(), w.WriteByte('\n'))
}

type base85Lines struct {
	w    *bufio.Writer
	line [len(lengthLetters)]byte
	used int
}

func (b *base85Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(b.line[b.used:], rest)
		b.used, rest = b.used+n, rest[n:]
		if b.used == len(b.line) {
			if err := b.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (b *base85Lines) flush() error {
	if b.used == 0 {
		return nil
	}
	clear(b.line[b.used:])
	out := append(b.w.AvailableBuffer(), lengthLetters[b.used-1])
	for i := 0; i < b.used; i += 4 {
		word := binary.BigEndian.Uint32(b.line[i:])
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			out = append(out, base85Digits[word/unit%85])
		}
	}
	b.used = 0
	_, err := b.w.Write(append(out, '\n'))
	return err
}

// Unquote undoes [Quote].
func Unquote(text string) string {
	if name, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return name
	}
	return text
}
