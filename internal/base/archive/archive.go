// Package archive reads hostile zip and tar files member by member, within a
// budget, and writes nothing.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// ErrBudget means that an archive holds more files or bytes than it may.
var ErrBudget = errors.New("it unpacks to more than the limit")

// ErrLarge means that one file is larger than [Budget.Largest].
var ErrLarge = errors.New("it is larger than the limit for one file")

// A Budget is what may still be unpacked. Nested archives share one.
type Budget struct {
	Files int
	Bytes int64
	// Largest bounds one file, and so the memory that unpacking takes. Zero leaves that to Bytes.
	Largest int64
}

// A Member is one entry of an archive, other than a folder.
type Member struct {
	// Name is cleaned and slash-separated. It may lead outside: see [Member.Escapes].
	Name string
	Mode fs.FileMode
	// Data is the content, or the target of a link.
	Data []byte
	// Err says why this member could not be read.
	Err error
}

// Escapes reports whether unpacking the member would write outside the folder.
func (m Member) Escapes() bool {
	return m.Name == ".." || strings.HasPrefix(m.Name, "../") || strings.HasPrefix(m.Name, "/")
}

// Is reports whether data starts like something that [Walk] reads.
func Is(data []byte) bool { return isZip(data) || isTar(data) || isGzip(data) || isBzip2(data) }

// Unsupported names the format of an archive that [Walk] cannot read, or is "".
func Unsupported(data []byte) string {
	for _, format := range [...]struct{ magic, name string }{
		{"\xfd7zXZ\x00", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"7z\xbc\xaf\x27\x1c", "7z"}, {"Rar!\x1a\x07", "rar"},
	} {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return format.name
		}
	}
	return ""
}

func isZip(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}
func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b\x08")) }
func isBzip2(data []byte) bool {
	return len(data) > 10 && string(data[:3]) == "BZh" && string(data[4:10]) == "1AY&SY"
}
func isTar(data []byte) bool {
	return len(data) >= 512 && string(data[257:262]) == "ustar" && bytes.IndexByte(data[:257], 0) >= 0
}

// Walk calls visit for each member. A compressed file that is no tar has one
// member, named after name. Members seen before an error stay valid.
func Walk(name string, data []byte, budget *Budget, visit func(Member)) error {
	var stream io.Reader = bytes.NewReader(data)
	switch {
	case isZip(data):
		return walkZip(data, budget, visit)
	case isGzip(data):
		unzipped, err := gzip.NewReader(stream)
		if err != nil {
			return err
		}
		stream = unzipped
	case isBzip2(data):
		stream = bzip2.NewReader(stream)
	}
	head := make([]byte, 512)
	n, err := io.ReadFull(stream, head)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return err
	}
	stream = io.MultiReader(bytes.NewReader(head[:n]), stream)
	if isTar(head[:n]) {
		return walkTar(stream, budget, visit)
	}
	content, err := budget.Read(stream)
	if err != nil {
		return err
	}
	base := path.Base(name)
	visit(Member{Name: clean(strings.TrimSuffix(base, path.Ext(base))), Mode: 0o644, Data: content})
	return nil
}

// Read reads one file and charges it to the budget. Declared sizes are never believed.
func (b *Budget) Read(r io.Reader) ([]byte, error) {
	if b.Files--; b.Files < 0 || b.Bytes < 0 {
		return nil, ErrBudget
	}
	left := &io.LimitedReader{R: r, N: b.Bytes + 1}
	largest := cmp.Or(b.Largest, b.Bytes)
	data, err := io.ReadAll(io.LimitReader(left, largest+1))
	if err == nil && int64(len(data)) > largest {
		_, err = io.Copy(io.Discard, left)
		data, err = nil, cmp.Or(err, ErrLarge)
	}
	if b.Bytes = left.N - 1; b.Bytes < 0 {
		return nil, ErrBudget
	}
	return data, err
}

func clean(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func walkZip(data []byte, budget *Budget, visit func(Member)) error {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, file := range reader.File {
		if file.Mode().IsDir() && file.UncompressedSize64 == 0 {
			continue
		}
		member := Member{Name: clean(file.Name), Mode: file.Mode() &^ fs.ModeDir}
		member.Data, member.Err = readZipped(file, budget)
		if errors.Is(member.Err, ErrBudget) {
			return ErrBudget
		}
		visit(member)
	}
	return nil
}

func readZipped(file *zip.File, budget *Budget) ([]byte, error) {
	const encrypted = 1 // bit 0 of the general purpose flags
	content, err := file.Open()
	if err == nil {
		defer content.Close()
		if file.Flags&encrypted == 0 {
			return budget.Read(content)
		}
	}
	if budget.Files--; budget.Files < 0 {
		return nil, ErrBudget
	}
	if file.Flags&encrypted != 0 {
		return nil, errors.New("it is encrypted")
	}
	return nil, err
}

func walkTar(stream io.Reader, budget *Budget, visit func(Member)) error {
	// Headers are not charged as content, so they get a bound of their own.
	const headerRoom = 4 << 10
	bounded := &io.LimitedReader{R: stream, N: budget.Bytes + int64(budget.Files+1)*headerRoom}
	reader := tar.NewReader(bounded)
	for {
		header, err := reader.Next()
		switch {
		case bounded.N <= 0:
			return ErrBudget
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		member := Member{Name: clean(header.Name), Mode: header.FileInfo().Mode()}
		if member.Data, member.Err = budget.Read(reader); member.Err != nil && !errors.Is(member.Err, ErrLarge) {
			return member.Err
		}
		switch {
		case header.Typeflag == tar.TypeSymlink:
			member.Data = []byte(header.Linkname)
		case header.Typeflag == tar.TypeLink:
			// A hard link names its target from the top, a symbolic one from its own folder.
			target := clean(header.Linkname)
			if !path.IsAbs(target) {
				target = strings.Repeat("../", strings.Count(member.Name, "/")) + target
			}
			member.Mode, member.Data = fs.ModeSymlink|0o777, []byte(target)
		case !member.Mode.IsRegular():
			member.Err = fmt.Errorf("it is a special file (%s)", member.Mode.Type())
		}
		visit(member)
	}
}
