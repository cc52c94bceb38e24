package capped

import (
	"fmt"
	"slices"
	"testing"
)

func TestEveryLengthInPiecesOfEverySize(t *testing.T) {
	const stream = "abcdefghijklmnopqrstuvwxyz"
	for length := range len(stream) {
		for piece := 1; piece < 12; piece++ {
			text, overflowed := stream[:length], false
			b := &Buffer{MaxHead: 3, MaxTail: 4, Overflow: func() { overflowed = true }}
			for p := range slices.Chunk([]byte(text), piece) {
				_, _ = b.Write(p)
			}
			want := text
			if length > 7 {
				want = fmt.Sprintf("abc\n[%d bytes left out]\n%s", length-7, text[length-4:])
			}
			if b.String() != want || string(b.Tail()) != text[max(0, length-4):] || overflowed != (length > 3) {
				t.Errorf("%q in pieces of %d: %q, ending in %q, overflow %v", text, piece, b, b.Tail(), overflowed)
			}
		}
	}
}
