// Package capped keeps a bounded part of a stream that may have no end.
package capped

import "fmt"

// A Buffer keeps the start and the end of what is written to it. Writing never fails.
type Buffer struct {
	// MaxHead and MaxTail are how many bytes of each are kept.
	MaxHead, MaxTail int
	// Overflow, if set, is called at each write that goes past MaxHead.
	Overflow func()

	head, tail []byte
	total      int64
}

// Ends returns a buffer that keeps size bytes, half from each end.
func Ends(size int) *Buffer { return &Buffer{MaxHead: size / 2, MaxTail: size - size/2} }

func (b *Buffer) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	b.head = append(b.head, p[:min(len(p), b.MaxHead-len(b.head))]...)
	if b.tail = append(b.tail, p[max(0, len(p)-b.MaxTail):]...); len(b.tail) > 2*b.MaxTail {
		b.tail = append(b.tail[:0], b.Tail()...)
	}
	if b.Cut() && b.Overflow != nil {
		b.Overflow()
	}
	return len(p), nil
}

// Head returns the stream's first bytes.
func (b *Buffer) Head() []byte { return b.head }

// Tail returns the stream's last bytes, which may be among the first too.
func (b *Buffer) Tail() []byte { return b.tail[max(0, len(b.tail)-b.MaxTail):] }

// Total counts the bytes that were written.
func (b *Buffer) Total() int64 { return b.total }

// Cut reports whether there was more than [Buffer.Head] holds.
func (b *Buffer) Cut() bool { return b.total > int64(len(b.head)) }

// String returns the stream, with a line in the place of what was left out.
func (b *Buffer) String() string {
	tail, rest := b.Tail(), b.total-int64(len(b.head))
	if lost := rest - int64(len(tail)); lost > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", b.head, lost, tail)
	}
	return string(b.head) + string(tail[len(tail)-int(rest):])
}
