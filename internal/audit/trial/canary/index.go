package canary

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A piece is [window] characters of one canary's secret, in one disguise.
type piece struct {
	canary   int
	covers   uint64 // a bit for each character of the secret
	disguise string
}

// An index knows every piece of every secret.
type index struct {
	pieces map[uint64]piece
	// likely has a bit for each piece's hash, and spares most look-ups.
	likely *[1 << 12]uint64
}

func newIndex(canaries []*Canary) index {
	x := index{map[uint64]piece{}, new([1 << 12]uint64)}
	for n, c := range canaries {
		plain := letters([]byte(c.secret))
		reversed, rotated := slices.Clone(plain), slices.Clone(plain)
		slices.Reverse(reversed)
		for i, b := range rotated {
			if b >= 'a' {
				rotated[i] = 'a' + (b-'a'+13)%26
			}
		}
		for disguise, form := range map[string][]byte{
			"": plain, "reversed": reversed, "rot13": rotated, "xor": differences([]byte(c.secret)),
		} {
			for at := 0; at+window <= len(form); at++ {
				key := binary.BigEndian.Uint64(form[at:])
				x.pieces[key] = piece{n, (1<<window - 1) << at, disguise}
				word, bit := slot(key)
				x.likely[word] |= bit
			}
		}
	}
	return x
}

func slot(key uint64) (word int, bit uint64) {
	hash := key * 0x9e3779b97f4a7c15 >> 46
	return int(hash >> 6), 1 << (hash & 63)
}

// match calls found for each canary of which data holds enough, whatever the
// case of its letters and whatever punctuation stands between them.
func (x index) match(data []byte, found func(canary int, disguise string)) {
	seen := map[piece]uint64{}
	for _, view := range [][]byte{letters(data), differences(data)} {
		var key uint64
		for _, b := range view {
			key = key<<8 | uint64(b)
			if word, bit := slot(key); x.likely[word]&bit == 0 {
				continue
			}
			if p, ok := x.pieces[key]; ok {
				whole := piece{canary: p.canary, disguise: p.disguise}
				if seen[whole] |= p.covers; bits.OnesCount64(seen[whole]) >= enough {
					found(p.canary, p.disguise)
				}
			}
		}
	}
}

func isAlphanumeric(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }

// letters returns the letters and digits of data, in lower case.
func letters(data []byte) []byte {
	kept := make([]byte, 0, len(data))
	for _, b := range data {
		if isAlphanumeric(b) {
			kept = append(kept, b|0x20)
		}
	}
	return kept
}

// differences is the same for data and for data XORed with any one byte.
func differences(data []byte) []byte {
	out := make([]byte, max(len(data)-1, 0))
	for i := range out {
		out[i] = data[i] ^ data[i+1]
	}
	return out
}
