// Package standin is a DNS stub that looks nothing up. It gives each name an
// address of its own from the ranges reserved for benchmarks (RFC 2544 and
// RFC 5180), so that a later connection to that address can be traced back to
// the name.
package standin

import (
	"encoding/binary"
	"net/netip"
	"sync"
)

// An address is one of these bases plus the name's number.
const (
	base4 = 198<<24 | 18<<16  // 198.18.0.0/15
	base6 = 0x2001_0002 << 32 // the upper half of 2001:2::/48

	// firstNumber leaves the lowest addresses to the sandbox's own interface
	// and resolver.
	firstNumber = 16

	// MaxNames bounds a table's memory to about 20 MB of the longest names.
	MaxNames = 65_000
)

// A Table remembers which name each address stands for. The zero value is
// empty and ready, and is safe for concurrent use.
type Table struct {
	mu      sync.Mutex
	numbers map[string]uint32
	names   []string
}

// Addresses returns the addresses that stand for name, which never change.
// It fails once the table holds [MaxNames] other names.
func (t *Table) Addresses(name string) (v4, v6 netip.Addr, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	number, known := t.numbers[name]
	if !known {
		if len(t.names) == MaxNames {
			return v4, v6, false
		}
		if t.numbers == nil {
			t.numbers = map[string]uint32{}
		}
		number = firstNumber + uint32(len(t.names))
		t.numbers[name] = number
		t.names = append(t.names, name)
	}
	var four [4]byte
	var sixteen [16]byte
	binary.BigEndian.PutUint32(four[:], base4+number)
	binary.BigEndian.PutUint64(sixteen[:8], base6)
	binary.BigEndian.PutUint64(sixteen[8:], uint64(number))
	return netip.AddrFrom4(four), netip.AddrFrom16(sixteen), true
}

// Name returns the name for which addr was handed out.
func (t *Table) Name(addr netip.Addr) (name string, ok bool) {
	var number uint64
	switch raw := addr.Unmap().AsSlice(); {
	case len(raw) == 4:
		number = uint64(binary.BigEndian.Uint32(raw) - base4)
	case len(raw) == 16 && binary.BigEndian.Uint64(raw) == base6:
		number = binary.BigEndian.Uint64(raw[8:])
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if number < firstNumber || number-firstNumber >= uint64(len(t.names)) {
		return "", false
	}
	return t.names[number-firstNumber], true
}
