package gitfile

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"
)

// A Stat is what an index knows of a file in order to tell, without reading it,
// that it has not changed. gitformat-index(5) gives the layout.
type Stat struct {
	Changed, Modified             Time
	Device, Inode, Mode, UID, GID uint32
	Size                          uint32
	// Assume, once set, makes git take the file to be unchanged, also if it is gone.
	Assume bool
}

// A Time counts from 1970.
type Time struct{ Seconds, Nanoseconds uint32 }

// TimeOf converts nanoseconds since 1970.
func TimeOf(nanoseconds int64) Time {
	return Time{uint32(nanoseconds / 1e9), uint32(nanoseconds % 1e9)}
}

// Is reports whether t is another time, as far as the program that wrote t keeps times.
func (t Time) Is(other Time) bool { return t == other || t == Time{Seconds: other.Seconds} }

const (
	headerSize   = 12
	statSize     = 40
	flagsSize    = 2
	assumeFlag   = 0x80 // in the first byte
	extendedFlag = 0x4000
)

// UpdateIndex lets update change the Stat of each entry of an index of version
// 2, 3 or 4, in place. It reports whether the index could be read.
func UpdateIndex(index []byte, hashSize int, update func(name string, stat *Stat)) bool {
	if len(index) < headerSize+hashSize || string(index[:4]) != "DIRC" {
		return false
	}
	body, sum := index[:len(index)-hashSize], index[len(index)-hashSize:]
	version, rest := binary.BigEndian.Uint32(body[4:]), body[headerSize:]
	var name []byte
	for range binary.BigEndian.Uint32(body[8:]) {
		size := statSize + hashSize + flagsSize
		if version < 2 || version > 4 || len(rest) < size+flagsSize {
			return false
		}
		if binary.BigEndian.Uint16(rest[size-flagsSize:])&extendedFlag != 0 {
			size += flagsSize
		}
		keep := 0
		if version == 4 {
			strip, length := readOffset(rest[size:])
			keep, size = len(name)-strip, size+length
		}
		length := bytes.IndexByte(rest[size:], 0)
		if keep < 0 || length < 0 {
			return false
		}
		name, size = append(name[:keep], rest[size:size+length]...), size+length+1
		stat := Stat{}
		fields := [...]*uint32{
			&stat.Changed.Seconds, &stat.Changed.Nanoseconds, &stat.Modified.Seconds, &stat.Modified.Nanoseconds,
			&stat.Device, &stat.Inode, &stat.Mode, &stat.UID, &stat.GID, &stat.Size,
		}
		for i, field := range fields {
			*field = binary.BigEndian.Uint32(rest[4*i:])
		}
		if update(string(name), &stat); stat.Assume {
			rest[statSize+hashSize] |= assumeFlag
		}
		for i, field := range fields {
			binary.BigEndian.PutUint32(rest[4*i:], *field)
		}
		if version < 4 {
			size += (8 - size%8) % 8
		}
		rest = rest[min(size, len(rest)):]
	}
	if h := NewHash(hashSize); len(bytes.Trim(sum, "\x00")) > 0 { // zeros mean index.skipHash
		h.Write(body)
		h.Sum(sum[:0])
	}
	return true
}

// NewHash returns the hash whose object names have a size in bytes.
func NewHash(size int) hash.Hash {
	if size == sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// readOffset reads git's own kind of varint, and returns too much for a bad one.
func readOffset(data []byte) (value, length int) {
	value = -1
	for i, b := range data[:min(len(data), 3)] {
		if value = (value+1)<<7 | int(b&0x7f); b&0x80 == 0 {
			return value, i + 1
		}
	}
	return math.MaxInt32, 0
}
