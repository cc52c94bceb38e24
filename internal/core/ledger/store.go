package ledger

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// A store is a ledger's files, open for one operation. It starts out holding
// the lock. The first length bytes of the log never change, so an operation
// that only reads may unlock once it has its bearings.
type store struct {
	dir    string
	log    *filelock.Lock
	length int64
	index  index
}

// locked calls use with the ledger locked and any torn write cut off.
func (l *Ledger) locked(use func(*store) error) error {
	s := &store{dir: l.dir}
	var err error
	if s.log, err = openLocked(s.path(logFile), lockPatience); err != nil {
		return err
	}
	defer s.close()
	if s.length, err = s.log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	if s.index, err = openIndex(s.path(indexFile)); err != nil {
		return err
	}
	if err := s.truncateTorn(); err != nil {
		return err
	}
	return use(s)
}

// indexed is locked with an index that covers the whole log. If use finds the
// index damaged, it is called once more with a new one.
func (l *Ledger) indexed(use func(*store) error) error {
	attempt := func(rebuild bool) error {
		return l.locked(func(s *store) error {
			if err := s.catchUp(rebuild); err != nil {
				return err
			}
			return use(s)
		})
	}
	err := attempt(false)
	if errors.Is(err, errIndexDamaged) {
		err = attempt(true)
	}
	return err
}

// reading is indexed for a use that keeps no writer waiting.
func (l *Ledger) reading(use func(*store) error) error {
	return l.indexed(func(s *store) error {
		s.log.Unlock()
		return use(s)
	})
}

func (s *store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *store) close() {
	s.log.Close()
	s.index.file.Close()
}

// write adds lines to the log durably, or leaves the log as it was.
func (s *store) write(lines []byte) error {
	_, err := s.log.WriteAt(lines, s.length)
	if err == nil {
		err = syncData(s.log.File)
	}
	if err == nil {
		s.length += int64(len(lines))
		return nil
	}
	err = errors.Join(err, s.log.Truncate(s.length))
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return hint.Wrap(err, "free some space, for example with: airlock gc")
	}
	return err
}

// line returns receipt i as the index places it, without its newline.
func (s *store) line(i int64) ([]byte, error) {
	start, err := s.index.offset(i)
	if err != nil {
		return nil, err
	}
	leaf, err := s.index.cell(tlog.StoredHashIndex(0, i))
	if err != nil {
		return nil, err
	}
	if leaf.end <= start || leaf.end > s.length {
		return nil, errIndexDamaged
	}
	line := make([]byte, leaf.end-start)
	if _, err := s.log.ReadAt(line, start); err != nil {
		return nil, err
	}
	line, last := line[:len(line)-1], line[len(line)-1]
	if last != '\n' || tlog.RecordHash(line) != leaf.hash {
		return nil, errIndexDamaged
	}
	return line, nil
}

// receipt returns receipt i, with everything checked but its signature.
func (s *store) receipt(i int64) (Receipt, error) {
	line, err := s.line(i)
	if err != nil {
		return Receipt{}, err
	}
	r, fault := parse(line)
	if fault != nil || r.Index != i || r.contentHash() != r.Hash {
		return Receipt{}, s.damaged(i)
	}
	return r, nil
}

func (s *store) damaged(i int64) error {
	return s.needsRestore(fmt.Errorf("%q is damaged at or before line %d (airlock verify-chain says how)",
		s.path(logFile), i+1))
}

func (s *store) needsRestore(err error) error {
	return hint.Wrap(err, "restore %q from a backup, or move that folder aside to start a new ledger", s.dir)
}
