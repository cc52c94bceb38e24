// Package store keeps the content of files where no sandbox can reach it.
//
// Content is appended to packs, because writing 15,000 files into one costs a
// fraction of making 15,000 more. A pack has no index and never changes once
// its writer is done: whoever holds a [Blob] knows where the bytes lie and what
// their digest is. Folders share a pack through hard links, so the file system
// counts the references and frees it with the last one.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// ErrDamaged means that stored content does not match its digest.
var ErrDamaged = errors.New("stored content is damaged")

// A Digest is the SHA-256 of some content.
type Digest [sha256.Size]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText writes the digest in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what [Digest.MarshalText] writes.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%q is not a SHA-256 digest", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Sum returns the digest of all that r holds.
func Sum(r io.Reader) (Digest, error) {
	buffer := buffers.Get().(*chunk)
	defer buffers.Put(buffer)
	h := sha256.New()
	_, err := io.CopyBuffer(h, struct{ io.Reader }{r}, buffer[:])
	return Digest(h.Sum(nil)), err
}

// A Pack names one file of a store. The zero Pack holds only empty content.
// Other even numbers name a folder whose files are the content; see [Blob.Dir].
type Pack uint64

// IsFolder reports whether p names a folder.
func (p Pack) IsFolder() bool { return p != 0 && p%2 == 0 }

// PackSuffix ends the name of every pack's file.
const PackSuffix = ".pack"

// FileName returns the name of the pack's file.
func (p Pack) FileName() string { return fmt.Sprintf("%016x%s", uint64(p), PackSuffix) }

// A Blob is stored content.
type Blob struct {
	Digest Digest `json:"sha256"`
	Pack   Pack   `json:"pack,string"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	// Dir and Name, if set, are the file or link that has the content, in place of a pack of the store's own.
	Dir  string `json:"-"`
	Name string `json:"-"`
}

// openLoose opens a blob that is not in the store.
func (b Blob) openLoose() (io.ReadCloser, error) {
	path := filepath.Join(b.Dir, b.Name)
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, syscall.ELOOP) {
		target, err := os.Readlink(path)
		return io.NopCloser(strings.NewReader(target)), err
	}
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(f, b.Offset, b.Size), f}, nil
}

// A Store reads the packs in one folder. It is safe for concurrent use.
type Store struct {
	dir string

	mu   sync.Mutex
	open map[Pack]*os.File
	// loose holds the files that have not been read to their end.
	loose map[io.Closer]bool
}

// At returns the store in dir. The caller must close it.
func At(dir string) *Store {
	return &Store{dir: dir, open: map[Pack]*os.File{}, loose: map[io.Closer]bool{}}
}

// Close closes the packs that were read.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, f := range s.open {
		err = errors.Join(err, f.Close())
	}
	for f := range s.loose {
		f.Close()
	}
	clear(s.open)
	clear(s.loose)
	return err
}

func (s *Store) file(pack Pack) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.open[pack]; f != nil {
		return f, nil
	}
	f, err := os.Open(filepath.Join(s.dir, pack.FileName()))
	if err == nil {
		s.open[pack] = f
	}
	return f, err
}

// Reader streams a blob. It ends with [ErrDamaged] in place of io.EOF if the
// bytes were not the ones that were stored.
func (s *Store) Reader(blob Blob) (io.Reader, error) {
	if blob.Size == 0 {
		return io.MultiReader(), nil
	}
	if blob.Dir != "" {
		f, err := blob.openLoose()
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.loose[f] = true
		return &verifier{f, sha256.New(), blob.Digest, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.loose, f)
			f.Close()
		}}, nil
	}
	f, err := s.file(blob.Pack)
	if err != nil {
		return nil, err
	}
	return &verifier{io.NewSectionReader(f, blob.Offset, blob.Size), sha256.New(), blob.Digest, func() {}}, nil
}

// Open is [Store.Reader] for one blob of the store in dir.
func Open(dir string, blob Blob) (io.ReadCloser, error) {
	s := At(dir)
	r, err := s.Reader(blob)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{r, s}, nil
}

// Read returns a blob's verified content.
func (s *Store) Read(blob Blob) ([]byte, error) {
	r, err := s.Reader(blob)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Verify reads a blob and reports whether it is whole.
func (s *Store) Verify(blob Blob) error {
	r, err := s.Reader(blob)
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	return err
}

// CopyTo writes a blob into an empty file without verifying it, sharing blocks
// where the file system can and leaving holes where the content is zeros.
func (s *Store) CopyTo(dst *os.File, blob Blob) error {
	if blob.Size == 0 {
		return nil
	}
	open := func() (*os.File, error) { return s.file(blob.Pack) }
	if blob.Dir != "" {
		open = func() (*os.File, error) {
			return os.OpenFile(filepath.Join(blob.Dir, blob.Name), os.O_RDONLY|syscall.O_NOFOLLOW, 0)
		}
	}
	src, err := open()
	if err != nil {
		return err
	}
	if blob.Dir != "" {
		defer src.Close()
	}
	shared := shareBlocks(dst, 0, src, blob.Offset, blob.Size)
	rest := io.NewSectionReader(src, blob.Offset+shared, blob.Size-shared)
	n, err := writeSparse(dst, shared, rest)
	if err == nil && shared+n != blob.Size {
		return ErrDamaged
	}
	return err
}

type verifier struct {
	r    io.Reader
	hash hash.Hash
	want Digest
	done func()
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.r.Read(p)
	v.hash.Write(p[:n])
	if err != nil {
		v.done()
	}
	if err == io.EOF && Digest(v.hash.Sum(nil)) != v.want {
		err = ErrDamaged
	}
	return n, err
}
