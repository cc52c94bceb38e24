package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/session"
)

const (
	// maxHeldBytes is how much of the inputs [OpenInputs] keeps in memory before it leaves files on the disk.
	maxHeldBytes = 4 << 20
	// minStreamed is the smallest file that is worth a round trip to the sandbox of its own.
	minStreamed = 4 << 10
)

// A diskFile is the content of an input that is not held in memory.
type diskFile struct {
	path   string
	size   int64
	digest string
}

func (f File) size() int64 {
	if f.onDisk != nil {
		return f.onDisk.size
	}
	return int64(len(f.Data))
}

func (f File) digest() string {
	if f.onDisk != nil {
		return f.onDisk.digest
	}
	return ledger.Digest(f.Data)
}

func (f File) mode() fs.FileMode {
	if f.Writable {
		return 0o644
	}
	return 0o444
}

// digestFile describes the first limit bytes of the file at path, which r reads. It passes them on to use.
func digestFile(path string, r io.Reader, limit int64, use func(io.Reader) error) (diskFile, error) {
	sum, limited := sha256.New(), &io.LimitedReader{R: r, N: limit}
	err := use(io.TeeReader(limited, sum))
	return diskFile{path, limit - limited.N, "sha256:" + ledger.Hash(sum.Sum(nil)).String()}, err
}

// streamInputs copies in the inputs that were left on the disk. It fails unless
// the sandbox got the very bytes that the receipt will name.
func streamInputs(ctx context.Context, box *session.Session, inputs []File) error {
	for _, input := range inputs {
		if input.onDisk == nil {
			continue
		}
		if err := input.stream(ctx, box); err != nil {
			return err
		}
	}
	return nil
}

func (f File) stream(ctx context.Context, box *session.Session) error {
	file, err := os.OpenFile(f.onDisk.path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a FIFO
	if err != nil {
		return fmt.Errorf("cannot read the input %q: %w", f.Name, err)
	}
	defer file.Close()
	given, err := digestFile(f.onDisk.path, file, f.onDisk.size, func(r io.Reader) error {
		return box.WriteFile(ctx, path.Join(WorkDir, f.Name), f.mode(), r)
	})
	if err == nil && given != *f.onDisk {
		return hint.Wrap(fmt.Errorf("the input %q changed while it was read, and nothing ran", f.Name),
			"wait until it is written, or give a copy")
	}
	return err
}
