package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
)

// A Writer appends to one new pack, which it makes when it first needs to. It
// is safe for concurrent use.
type Writer struct {
	path string
	pack Pack

	mu   sync.Mutex
	file *os.File
	end  int64
}

// NewWriter starts a pack. What it adds can be read from s at once.
func (s *Store) NewWriter() *Writer {
	pack := Pack(rand.Uint64() | 1)
	return &Writer{path: filepath.Join(s.dir, pack.FileName()), pack: pack}
}

// reserve sets size bytes aside. Large content starts on a block, so that
// blocks can be shared with it.
func (w *Writer) reserve(size int64) (*os.File, int64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		f, err := os.OpenFile(w.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return nil, 0, err
		}
		w.file = f
	}
	if size >= chunkSize {
		w.end += (blockSize - w.end%blockSize) % blockSize
	}
	w.end += size
	return w.file, w.end - size, nil
}

// Add stores data, unless known holds the same.
func (w *Writer) Add(data []byte, known Blob) (Blob, error) {
	blob := Blob{Digest: sha256.Sum256(data), Size: int64(len(data))}
	if blob.Digest == known.Digest {
		return known, nil
	}
	if len(data) == 0 {
		return blob, nil
	}
	f, offset, err := w.reserve(blob.Size)
	if err != nil {
		return Blob{}, err
	}
	blob.Pack, blob.Offset = w.pack, offset
	_, err = f.WriteAt(data, offset)
	return blob, err
}

// AddFile stores the first size bytes of src, or all of it if it has shrunk,
// unless known holds the same.
func (w *Writer) AddFile(src *os.File, size int64, known Blob) (Blob, error) {
	if size < chunkSize {
		buffer := buffers.Get().(*chunk)
		defer buffers.Put(buffer)
		n, err := src.ReadAt(buffer[:size], 0)
		if err != nil && err != io.EOF {
			return Blob{}, err
		}
		return w.Add(buffer[:n], known)
	}
	if known.Size == size {
		if digest, err := Sum(io.NewSectionReader(src, 0, size)); err != nil || digest == known.Digest {
			return known, err
		}
	}
	return w.addLarge(src, size)
}

func (w *Writer) addLarge(src *os.File, size int64) (Blob, error) {
	f, offset, err := w.reserve(size)
	if err != nil {
		return Blob{}, err
	}
	blob, err := copyAt(f, offset, src, size)
	blob.Pack = w.pack
	return blob, err
}

// Copy writes the first size bytes of src into an empty file, and returns their digest and number.
func Copy(dst, src *os.File, size int64) (Blob, error) { return copyAt(dst, 0, src, size) }

func copyAt(f *os.File, offset int64, src *os.File, size int64) (Blob, error) {
	// Shared blocks are hashed in the copy, where they can no longer change.
	h := sha256.New()
	shared := shareBlocks(f, offset, src, 0, size)
	if shared > 0 {
		if _, err := io.Copy(h, io.NewSectionReader(f, offset, shared)); err != nil {
			return Blob{}, err
		}
	}
	n, err := writeSparse(f, offset+shared, io.TeeReader(io.NewSectionReader(src, shared, size-shared), h))
	return Blob{Digest: Digest(h.Sum(nil)), Offset: offset, Size: shared + n}, err
}

// AddStream stores what [Store.Reader] gives for a blob, and returns its new place.
func (w *Writer) AddStream(content io.Reader, blob Blob) (Blob, error) {
	if blob.Size == 0 {
		return blob, nil
	}
	f, offset, err := w.reserve(blob.Size)
	if err != nil {
		return Blob{}, err
	}
	_, err = writeSparse(f, offset, content)
	return Blob{Digest: blob.Digest, Pack: w.pack, Offset: offset, Size: blob.Size}, err
}

// Sync returns once all that was added would survive a power cut.
func (w *Writer) Sync() error {
	if w.file == nil {
		return nil
	}
	return w.file.Sync()
}

// Close ends the pack.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}

// Discard ends the pack and removes it.
func (w *Writer) Discard() error {
	if w.file == nil {
		return nil
	}
	return errors.Join(w.file.Close(), os.Remove(w.path))
}

const (
	// chunkSize is how much is read at a time. Most source files fit in one.
	chunkSize = 128 << 10
	// blockSize is the unit in which btrfs and XFS share content by default.
	blockSize = 4096
)

type chunk [chunkSize]byte

var (
	buffers = sync.Pool{New: func() any { return new(chunk) }}
	zeros   chunk
)

// writeSparse copies r to dst at offset, and skips chunks of zeros.
func writeSparse(dst *os.File, offset int64, r io.Reader) (int64, error) {
	buffer := buffers.Get().(*chunk)
	defer buffers.Put(buffer)
	var total int64
	endsInHole := false
	for {
		n, err := r.Read(buffer[:])
		if n > 0 {
			if endsInHole = bytes.Equal(buffer[:n], zeros[:]); !endsInHole {
				if _, err := dst.WriteAt(buffer[:n], offset+total); err != nil {
					return total, err
				}
			}
			total += int64(n)
		}
		if err == io.EOF {
			break
		}
		if err != nil {
			return total, err
		}
	}
	if endsInHole {
		_, err := dst.WriteAt(zeros[:1], offset+total-1)
		return total, err
	}
	return total, nil
}
