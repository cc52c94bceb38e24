// Package ledger keeps a signed receipt of every decision, and checks receipts.
//
// A [Receipt] is one line of JSON with exactly one valid encoding. It is signed
// with Ed25519, names the hash of the receipt before it, and is a leaf of an
// RFC 6962 Merkle tree whose heads are published as C2SP checkpoints.
// docs/formats/ledger.md specifies every byte.
//
// The log of receipts and the signing key are the only files that matter. The
// index beside them is derived, is never synced, and is rebuilt when it
// disagrees with the log. Any number of processes may use one ledger at once.
//
// [Verify], [VerifyFile] and [VerifyChain] need no ledger: they decide on the
// bytes and the keys that they are given.
package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/state"
)

// The files of a ledger's folder.
const (
	logFile      = "receipts.jsonl"
	secretFile   = "signing-key"
	indexFile    = "index-v1"
	tornFile     = "torn-writes"
	cosignedFile = "cosigned.json"
)

// A Ledger is safe for concurrent use. It holds no file open between calls, so
// it needs no closing and sees what other processes have appended.
type Ledger struct {
	dir    string
	queue  commitQueue
	signer atomic.Pointer[signer] // the last one used, to save deriving it again
}

// Open returns the ledger in Airlock's state folder. On first use it makes the
// ledger and its signing key.
func Open(stateDir string) (*Ledger, error) {
	l := &Ledger{dir: filepath.Join(stateDir, "ledger")}
	_, err := os.Stat(filepath.Join(l.dir, secretFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = l.create()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the ledger: %w", err)
	}
	return l, nil
}

// OpenUser is [Open] for the user's own state folder.
func OpenUser() (*Ledger, error) {
	dir, err := state.Dir()
	if err != nil {
		return nil, err
	}
	return Open(dir)
}

// Dir returns the folder that holds the ledger's files.
func (l *Ledger) Dir() string { return l.dir }

func (l *Ledger) create() error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	return l.locked(func(s *store) error {
		if _, err := os.Stat(s.path(secretFile)); err == nil {
			return nil // another process came first
		}
		if s.length > 0 {
			return s.needsRestore(fmt.Errorf("it has receipts, but its key %q is gone", s.path(secretFile)))
		}
		// Saving the key syncs the folder, and with it the name of the log.
		if err := s.saveSecret(newSecret()); err != nil {
			return err
		}
		return atomicfile.SyncDir(filepath.Dir(l.dir))
	})
}
