package gitwire

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

const (
	// maxKept bounds the memory for one push's commits and trees. Those of one
	// commit of Linux take 4 MiB. entryCost is counted for each object beside its content.
	maxKept, entryCost = 256 << 20, 200
	// maxInflated bounds the time for its files, which are unpacked only to find their ends.
	maxInflated = 8 << 30
)

var (
	errTooLarge = errors.New("it is too large to examine")
	errDamaged  = errors.New("its pack is damaged")
)

// The types of a pack's entries.
const (
	commitType, treeType, blobType, tagType = 1, 2, 3, 4
	offsetDelta, idDelta                    = 6, 7
)

// An entry is a commit, a tree, or a delta that may turn out to be one.
type entry struct {
	kind byte
	data []byte
	id   ID // empty while it is a delta
	// deltas wait for this entry to become whole.
	deltas []*entry
}

// A store holds the commits and trees of some packs.
type store struct {
	hashSize int
	objects  map[ID]*entry
	// waiting holds the deltas whose base has not been seen. A thin pack leaves those to the server.
	waiting        map[ID][]*entry
	kept, inflated int64
}

func newStore(hashSize int) *store {
	return &store{hashSize: hashSize, objects: map[ID]*entry{}, waiting: map[ID][]*entry{}}
}

// A packReader knows its offset. As an io.ByteReader, it keeps zlib from reading ahead.
type packReader struct {
	source *bufio.Reader
	offset int64
}

func (r *packReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.offset += int64(n)
	return n, err
}

func (r *packReader) ReadByte() (byte, error) {
	r.offset++
	return r.source.ReadByte()
}

// readCount reads a pack's header, and returns how many entries follow.
func readCount(r io.Reader) (uint32, error) {
	var head [12]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, err
	}
	if string(head[:8]) != "PACK\x00\x00\x00\x02" {
		return 0, errDamaged
	}
	return binary.BigEndian.Uint32(head[8:]), nil
}

func (s *store) readPack(source io.Reader) error {
	r := &packReader{source: bufio.NewReaderSize(source, 64<<10)}
	count, err := readCount(r)
	if err != nil {
		return err
	}
	byOffset := map[int64]*entry{}
	var inflater io.ReadCloser
	for range count {
		start := r.offset
		head, err := readHead(r, s.hashSize)
		if err == nil && inflater == nil {
			inflater, err = zlib.NewReader(r)
		} else if err == nil {
			err = inflater.(zlib.Resetter).Reset(r, nil)
		}
		if err != nil {
			return errDamaged
		}
		base := byOffset[start-head.distance]
		keep := head.kind == commitType || head.kind == treeType || head.kind == idDelta || base != nil
		data, err := s.inflate(inflater, head.size, keep)
		if err != nil {
			return err
		}
		if !keep {
			continue
		}
		e := &entry{kind: head.kind, data: data}
		byOffset[start] = e
		if head.kind == idDelta {
			base = s.objects[head.base]
		}
		switch {
		case head.kind == idDelta && base == nil:
			s.waiting[head.base] = append(s.waiting[head.base], e)
		case base != nil && base.id == "":
			base.deltas = append(base.deltas, e)
		default:
			if err := s.add(e, base); err != nil {
				return err
			}
		}
	}
	return nil
}

// An entryHead precedes an entry's data. A delta's base lies a distance back, or is named.
type entryHead struct {
	kind           byte
	size, distance int64
	base           ID
}

func readHead(r *packReader, hashSize int) (head entryHead, err error) {
	b, err := r.ReadByte()
	head.kind, head.size = b>>4&7, int64(b&15)
	for shift := 4; b&0x80 != 0 && err == nil; shift += 7 {
		if b, err = r.ReadByte(); shift > 48 {
			return head, errDamaged
		}
		head.size |= int64(b&0x7f) << shift
	}
	switch {
	case err != nil:
	case head.kind == offsetDelta:
		for head.distance, b = -1, 0x80; b&0x80 != 0 && err == nil && head.distance < r.offset; {
			b, err = r.ReadByte()
			head.distance = (head.distance+1)<<7 | int64(b&0x7f)
		}
		if head.distance >= r.offset {
			err = errDamaged
		}
	case head.kind == idDelta:
		id := make([]byte, hashSize)
		_, err = io.ReadFull(r, id)
		head.base = ID(hex.EncodeToString(id))
	case head.kind < commitType || head.kind > tagType:
		err = errDamaged
	}
	return head, err
}

func (s *store) inflate(r io.Reader, size int64, keep bool) ([]byte, error) {
	var data bytes.Buffer
	into := io.Discard
	if keep {
		into, s.kept = &data, s.kept+size+entryCost
	}
	if s.inflated += size + entryCost; s.inflated > maxInflated || s.kept > maxKept {
		return nil, errTooLarge
	}
	if n, err := io.Copy(into, io.LimitReader(r, size+1)); err != nil || n != size {
		return nil, errDamaged
	}
	return bytes.Clone(data.Bytes()), nil // without the buffer's spare room
}

// add stores an entry, which is a delta if it has a base, and all that waited for it.
func (s *store) add(first, base *entry) (err error) {
	for work := [][2]*entry{{first, base}}; len(work) > 0; work = work[1:] {
		e, base := work[0][0], work[0][1]
		if base != nil {
			if e.data, err = s.patch(base.data, e.data); err != nil {
				return err
			}
			e.kind = base.kind
		}
		sum := gitfile.NewHash(s.hashSize)
		fmt.Fprintf(sum, "%s %d\x00%s", [...]string{commitType: "commit", treeType: "tree"}[e.kind], len(e.data),
			e.data)
		e.id = ID(hex.EncodeToString(sum.Sum(nil)))
		s.objects[e.id] = e
		for _, delta := range append(e.deltas, s.waiting[e.id]...) {
			work = append(work, [2]*entry{delta, e})
		}
		delete(s.waiting, e.id)
	}
	return nil
}

// patch applies a delta, which is a list of pieces to copy from the base or to insert.
func (s *store) patch(base, delta []byte) ([]byte, error) {
	r := bytes.NewBuffer(delta)
	baseSize, _ := binary.ReadUvarint(r) // if this fails, so does the next
	size, err := binary.ReadUvarint(r)
	if err != nil || baseSize != uint64(len(base)) {
		return nil, errDamaged
	}
	if size > uint64(max(0, maxKept-s.kept)) {
		return nil, errTooLarge
	}
	s.kept += int64(size)
	out := make([]byte, 0, size)
	for r.Len() > 0 {
		op, _ := r.ReadByte() // there is one
		var piece []byte
		if op&0x80 == 0 {
			piece = r.Next(int(op))
		} else {
			var fields [8]byte // the low seven bits say which bytes of an offset and a length follow
			for i := range 7 {
				if op>>i&1 != 0 {
					fields[i], err = r.ReadByte()
				}
			}
			from, length := int64(binary.LittleEndian.Uint32(fields[:])), int64(binary.LittleEndian.Uint32(fields[4:]))
			if length == 0 {
				length = 1 << 16
			}
			if err == nil && from+length <= int64(len(base)) {
				piece = base[from : from+length]
			}
		}
		if len(piece) == 0 || uint64(len(out)+len(piece)) > size {
			return nil, errDamaged
		}
		out = append(out, piece...)
	}
	if uint64(len(out)) != size {
		return nil, errDamaged
	}
	return out, nil
}
