package ledger

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"math/bits"
	"os"

	"golang.org/x/mod/sumdb/tlog"
)

var errIndexDamaged = errors.New("the ledger's index does not match its log")

// An index holds the Merkle tree and where each receipt ends in the log. It is
// an array of cells, in the order of [tlog.StoredHashIndex].
//
// It is written only after the log is synced, and is itself never synced. A
// power cut may leave anything in it, so each cell has a checksum.
type index struct {
	file *os.File
	size int64 // the receipts whose cells are all there
}

// A cell is a node of the tree.
type cell struct {
	hash tlog.Hash
	end  int64 // in the log, of the last receipt under the node
}

const (
	cellContent = tlog.HashSize + 8
	cellSize    = cellContent + 8
)

func openIndex(path string) (index, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return index{}, err
	}
	length, err := file.Seek(0, io.SeekEnd)
	// The first cell that is missing belongs to the first receipt that is.
	level, n := tlog.SplitStoredHashIndex(length / cellSize)
	return index{file: file, size: (n+1)<<level - 1}, err
}

// reset starts an empty index in a new file. Readers keep the one they have.
func (x *index) reset() (err error) {
	path := x.file.Name()
	if err := errors.Join(x.file.Close(), os.Remove(path)); err != nil {
		return err
	}
	*x, err = openIndex(path)
	return err
}

func checksum(content []byte, position int64) uint64 {
	sum := fnv.New64a()
	sum.Write(content)
	return sum.Sum64() ^ uint64(position)
}

func (x *index) cell(position int64) (cell, error) {
	var raw [cellSize]byte
	_, err := x.file.ReadAt(raw[:], position*cellSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return cell{}, err
	}
	if err != nil || binary.BigEndian.Uint64(raw[cellContent:]) != checksum(raw[:cellContent], position) {
		return cell{}, errIndexDamaged
	}
	return cell{hash: tlog.Hash(raw[:]), end: int64(binary.BigEndian.Uint64(raw[tlog.HashSize:]))}, nil
}

// offset returns where receipt i starts in the log, which is where the one
// before it ends.
func (x *index) offset(i int64) (int64, error) {
	if i == 0 {
		return 0, nil
	}
	leaf, err := x.cell(tlog.StoredHashIndex(0, i-1))
	return leaf.end, err
}

// ReadHashes implements [tlog.HashReader].
func (x *index) ReadHashes(positions []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(positions))
	for i, position := range positions {
		c, err := x.cell(position)
		if err != nil {
			return nil, err
		}
		hashes[i] = c.hash
	}
	return hashes, nil
}

// An indexBuffer is cells that wait to be added to an index.
type indexBuffer struct {
	index *index
	tree  frontier
	end   int64
	cells []byte
}

// grow prepares to add the receipts that start at offset in the log.
func (x *index) grow(offset int64) (*indexBuffer, error) {
	var positions []int64
	for level := bits.Len64(uint64(x.size)) - 1; level >= 0; level-- {
		if n := x.size >> level; n%2 == 1 {
			positions = append(positions, tlog.StoredHashIndex(level, n-1))
		}
	}
	peaks, err := x.ReadHashes(positions)
	return &indexBuffer{index: x, tree: frontier{size: x.size, peaks: peaks}, end: offset}, err
}

// add takes the next line of the log, without its newline.
func (b *indexBuffer) add(line []byte) {
	b.end += int64(len(line)) + 1
	position := tlog.StoredHashCount(b.tree.size)
	b.tree.push(tlog.RecordHash(line), func(node tlog.Hash) {
		start := len(b.cells)
		b.cells = append(b.cells, node[:]...)
		b.cells = binary.BigEndian.AppendUint64(b.cells, uint64(b.end))
		b.cells = binary.BigEndian.AppendUint64(b.cells, checksum(b.cells[start:], position))
		position++
	})
}

func (b *indexBuffer) flush() error {
	if _, err := b.index.file.WriteAt(b.cells, tlog.StoredHashCount(b.index.size)*cellSize); err != nil {
		return err
	}
	b.index.size, b.cells = b.tree.size, b.cells[:0]
	return nil
}
