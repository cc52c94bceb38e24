package gitfile

import (
	"bufio"
	"encoding/binary"
	"hash/maphash"
	"io"
	"sync"
)

// An Index is the set of paths that a repository tracks. It keeps only their
// hashes: a false match merely lists a file that git ignores.
type Index map[uint64]struct{}

var indexSeed = sync.OnceValue(maphash.MakeSeed)

// Has reports whether a path is tracked.
func (x Index) Has(name string) bool {
	_, ok := x[maphash.String(indexSeed(), name)]
	return ok
}

// The layout of an entry, from gitformat-index(5).
const (
	statSize     = 40
	flagsSize    = 2
	extendedFlag = 0x4000
)

// ReadIndex reads an index of version 2, 3 or 4 whose object names have
// hashSize bytes. Of a damaged one it returns what comes before the damage.
func ReadIndex(r io.Reader, hashSize int) Index {
	index := Index{}
	in := bufio.NewReaderSize(io.LimitReader(r, maxListSize), maxPathLength)
	var header struct {
		Magic          [4]byte
		Version, Count uint32
	}
	if binary.Read(in, binary.BigEndian, &header) != nil || string(header.Magic[:]) != "DIRC" || header.Version < 2 || header.Version > 4 {
		return index
	}
	fixed := make([]byte, statSize+hashSize+flagsSize)
	var name []byte
	for range header.Count {
		if _, err := io.ReadFull(in, fixed); err != nil {
			break
		}
		size := len(fixed)
		if binary.BigEndian.Uint16(fixed[size-flagsSize:])&extendedFlag != 0 {
			skipped, _ := in.Discard(flagsSize) // the next read fails too
			size += skipped
		}
		keep := 0
		if header.Version == 4 {
			keep = len(name) - readOffset(in)
		}
		rest, err := in.ReadSlice(0)
		if err != nil || keep < 0 || keep+len(rest) > maxPathLength {
			break
		}
		name = append(name[:keep], rest[:len(rest)-1]...)
		index[maphash.Bytes(indexSeed(), name)] = struct{}{}
		if header.Version < 4 {
			_, _ = in.Discard((8 - (size+len(rest))%8) % 8)
		}
	}
	return index
}

// readOffset reads git's own kind of varint, and returns too much for a bad one.
func readOffset(in *bufio.Reader) int {
	value := -1
	for value <= maxPathLength {
		b, err := in.ReadByte()
		if err != nil {
			break
		}
		value = (value+1)<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			return value
		}
	}
	return maxPathLength + 1
}
