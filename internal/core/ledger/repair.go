package ledger

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// truncateTorn takes off the end of the log what a crash left of a write. Nobody was
// given those receipts. Other damage stays, for verification to find.
func (s *store) truncateTorn() error {
	// What the index covers had been synced, so no crash can have torn it.
	synced, err := s.index.offset(s.index.size)
	if err == nil && synced == s.length {
		return nil
	}
	shrank := synced > s.length
	if shrank {
		synced = 0
	}
	start := max(0, s.length-maxCommit-MaxReceipt)
	if synced > 0 {
		start = max(start, synced-1) // with the newline that ends the synced part
	}
	tail := make([]byte, s.length-start)
	if _, err := s.log.ReadAt(tail, start); err != nil {
		return err
	}

	// A write can stop part of the way, or leave pages of zeros in its middle.
	written, _, _ := bytes.Cut(tail, []byte{0, 0, 0, 0})
	whole := bytes.LastIndexByte(written, '\n') + 1
	torn := tail[whole:]
	switch {
	case len(torn) == 0, whole == 0 && start > 0:
		return nil
	case startsWithObject(torn) && !bytes.ContainsRune(torn, 0):
		// It lacks only its newline, or it was edited. Verification tells which.
		return s.write([]byte("\n"))
	case shrank:
		if err := s.index.reset(); err != nil {
			return err
		}
	}
	s.saveTorn(torn)
	s.length = start + int64(whole)
	return s.log.Truncate(s.length)
}

// startsWithObject is never true of a part of a receipt.
func startsWithObject(text []byte) bool {
	_, err := decodeGeneric(text)
	return err == nil && text[0] == '{'
}

// saveTorn keeps torn bytes for whoever wants to look. It is allowed to fail,
// because a full disk must not keep the log from being repaired.
func (s *store) saveTorn(torn []byte) {
	f, err := os.OpenFile(s.path(tornFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		fmt.Fprintf(f, "%s\n", torn)
		f.Close()
	}
}

// catchUp extends the index over the whole log. It starts from nothing if asked
// to, or if the last receipt in the index is not the one in the log.
func (s *store) catchUp(rebuild bool) error {
	if !rebuild && s.index.size > 0 {
		_, err := s.line(s.index.size - 1)
		if rebuild = errors.Is(err, errIndexDamaged); err != nil && !rebuild {
			return err
		}
	}
	if rebuild {
		if err := s.index.reset(); err != nil {
			return err
		}
	}
	start, err := s.index.offset(s.index.size)
	if err != nil || start == s.length {
		return err
	}
	// The writer of these lines may have died before it synced them.
	if err := syncData(s.log.File); err != nil {
		return err
	}
	return s.indexFrom(start)
}

func (s *store) indexFrom(start int64) error {
	const flushSize = 1 << 20
	pending, err := s.index.grow(start)
	if err != nil {
		return err
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(s.log, start, s.length-start), MaxReceipt+1)
	for pending.end < s.length {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			return s.damaged(pending.tree.size)
		} else if err != nil {
			return err
		}
		pending.add(line[:len(line)-1])
		if len(pending.cells) >= flushSize {
			if err := pending.flush(); err != nil {
				return err
			}
		}
	}
	return pending.flush()
}
