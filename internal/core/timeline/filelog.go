package timeline

import (
	"encoding/binary"
	"iter"
	"slices"
)

// barred stands for any change to a file that the sandbox refused.
const barred Kind = "could not change"

// fileKinds are the kinds of a [fileEvent], in the order in which they are printed.
var fileKinds = []Kind{Write, Rename, Delete, barred, Read}

type fileEvent struct {
	kind       Kind
	path, from string
}

// A fileLog is a list of file events in little memory. A program's next file
// mostly lies beside its last, so only the end of each path is kept (front coding).
type fileLog struct {
	// For each event, coded has the index of its kind, its path as an edit of the
	// path before, and its source as an edit of its path.
	coded []byte
	last  string
	count int
}

func (l *fileLog) add(file fileEvent) {
	l.coded = append(l.coded, byte(slices.Index(fileKinds, file.kind)))
	l.coded = appendEdit(appendEdit(l.coded, l.last, file.path), file.path, file.from)
	l.last = file.path
	l.count++
}

// of yields the events of the given kinds, oldest first.
func (l *fileLog) of(kinds ...Kind) iter.Seq[fileEvent] {
	return func(yield func(fileEvent) bool) {
		var path []byte
		for rest := l.coded; len(rest) > 0; {
			kind := fileKinds[rest[0]]
			shared, end, next := cutEdit(rest[1:])
			path = append(path[:shared], end...)
			shared, end, rest = cutEdit(next)
			if slices.Contains(kinds, kind) && !yield(fileEvent{
				kind, string(path), string(path[:shared]) + string(end),
			}) {
				return
			}
		}
	}
}

// appendEdit codes text as the length of the start that it shares with old, and its own end.
func appendEdit(coded []byte, old, text string) []byte {
	shared := 0
	for shared < min(len(old), len(text)) && old[shared] == text[shared] {
		shared++
	}
	coded = binary.AppendUvarint(binary.AppendUvarint(coded, uint64(shared)), uint64(len(text)-shared))
	return append(coded, text[shared:]...)
}

func cutEdit(coded []byte) (shared uint64, end, rest []byte) {
	shared, n := binary.Uvarint(coded)
	size, m := binary.Uvarint(coded[n:])
	return shared, coded[n+m:][:size], coded[n+m:][size:]
}
