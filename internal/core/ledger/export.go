package ledger

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"runtime"

	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An exportLine is a line that is not blank, and what unseal made of it.
type exportLine struct {
	number  int64
	text    []byte
	receipt Receipt
	leaf    tlog.Hash
	fault   *Fault
}

// A chunk is consecutive lines, enough to be worth a goroutine.
type chunk struct {
	lines    []exportLine
	err      error         // what ended the reading after these lines
	unsealed chan struct{} // closed when the lines have their results
}

const stretchSize = 64 << 10

// unsealExport yields an export's lines in order, having checked each by itself
// on every core. It reads only a few chunks ahead, so memory stays flat.
func unsealExport(ctx context.Context, export io.Reader) iter.Seq2[*exportLine, error] {
	return func(yield func(*exportLine, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		chunks := make(chan *chunk, 2*runtime.GOMAXPROCS(0))
		go readChunks(ctx, export, chunks)
		for ctx.Err() == nil {
			var s *chunk
			select {
			case s = <-chunks:
				<-s.unsealed
			case <-ctx.Done():
				continue
			}
			for i := range s.lines {
				if !yield(&s.lines[i], nil) {
					return
				}
			}
			if s.err != nil {
				if !errors.Is(s.err, io.EOF) {
					yield(nil, s.err)
				}
				return
			}
		}
		yield(nil, ctx.Err())
	}
}

func readChunks(ctx context.Context, export io.Reader, out chan<- *chunk) {
	decoded := transform.NewReader(export, unicode.BOMOverride(transform.Nop))
	lines := bufio.NewReaderSize(decoded, MaxReceipt+len("\r\n"))
	var number int64
	for {
		s := &chunk{unsealed: make(chan struct{})}
		for size := 0; size < stretchSize && s.err == nil; {
			var line []byte
			line, s.err = lines.ReadSlice('\n')
			number++
			size += max(len(line), 1<<8) // results take room, however short the line
			// A line that overfills the buffer is passed on, to be found too long.
			usable := s.err == nil || errors.Is(s.err, io.EOF) || errors.Is(s.err, bufio.ErrBufferFull)
			if line = trimLine(line); line != nil && usable {
				s.lines = append(s.lines, exportLine{number: number, text: bytes.Clone(line)})
			}
		}
		select {
		case out <- s:
			go s.unseal()
		case <-ctx.Done():
			return
		}
		if s.err != nil {
			return
		}
	}
}

func (s *chunk) unseal() {
	defer close(s.unsealed)
	for i := range s.lines {
		line := &s.lines[i]
		line.receipt, line.fault = unseal(line.text)
		line.leaf = tlog.RecordHash(line.text)
	}
}
