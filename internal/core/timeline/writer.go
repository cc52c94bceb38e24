package timeline

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"os"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/base/visible"
)

// version is the format of the stored file.
const version = 1

type header struct {
	Version int `json:"timeline"`
}

// Totals counts what a [Writer] was given.
type Totals struct {
	Events    int `json:"events"` // kept
	Processes int `json:"processes"`
	Flagged   int `json:"flagged"`
	Refused   int `json:"refused"`
	Dropped   int `json:"dropped"`
}

// A Writer adds events to a file. Each is handed to the kernel at once, so all
// survive Airlock being killed. It is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	file    *os.File
	line    bytes.Buffer
	encoder *json.Encoder
	digest  hash.Hash
	classes [classCount]account
	totals  Totals
	err     error
}

// An account tracks one class of events.
type account struct {
	room      int64 // bytes left
	dropped   int
	announced int // how many of the dropped the file already owns up to
}

// Append opens the timeline at path for more events, making it if need be.
// A file has one Writer at a time.
func Append(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot keep a timeline: %w", err)
	}
	w := &Writer{file: file, digest: sha256.New()}
	w.encoder = plainjson.NewEncoder(&w.line)
	for c := range w.classes {
		w.classes[c].room = budgets[c].bytes
	}
	if err := mend(file); err != nil {
		file.Close()
		return nil, fmt.Errorf("cannot keep a timeline: %w", err)
	}
	return w, nil
}

// mend cuts off a torn last line, and gives an empty file its header.
func mend(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	if size > 0 {
		tail := make([]byte, min(size, maxLine))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return err
		}
		size -= int64(len(tail) - 1 - bytes.LastIndexByte(tail, '\n'))
		if err := file.Truncate(size); err != nil {
			return err
		}
	}
	if size == 0 {
		_, err = fmt.Fprintf(file, "{\"timeline\":%d}\n", version)
	}
	return err
}

// Add records an event, or counts it as dropped if its budget is spent. A
// failure to write is kept for [Writer.Close].
func (w *Writer) Add(e Event) {
	e = clip(e)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}
	w.count(e)
	c := classOf(e)
	account := &w.classes[c]
	if account.room > 0 && w.err == nil {
		account.room -= w.write(e)
		if w.err == nil {
			w.totals.Events++
			return
		}
	}
	account.dropped++
	w.totals.Dropped++
	// Announcing at each doubling keeps the announcements themselves bounded,
	// and the file honest to within half if Close is never reached.
	if account.dropped >= 2*account.announced {
		w.announce(c)
	}
}

func (w *Writer) count(e Event) {
	if e.Kind == Exec {
		w.totals.Processes++
	}
	if e.Kind == Dropped {
		w.totals.Dropped += e.Count
	}
	if e.Flagged {
		w.totals.Flagged++
	}
	if e.Refused {
		w.totals.Refused++
	}
}

func (w *Writer) announce(c class) {
	account := &w.classes[c]
	if count := account.dropped - account.announced; count > 0 && w.err == nil {
		reason := fmt.Sprintf("the %d MiB for %s events are full", budgets[c].bytes>>20, budgets[c].name)
		w.write(Event{Time: time.Now().UTC(), Kind: Dropped, Count: count, Reason: reason})
		account.announced = account.dropped
	}
}

func (w *Writer) write(e Event) (size int64) {
	w.line.Reset()
	if w.err = w.encoder.Encode(e); w.err == nil {
		_, w.err = w.file.Write(w.line.Bytes())
		w.digest.Write(w.line.Bytes())
	}
	return int64(w.line.Len())
}

// Totals returns the counts so far.
func (w *Writer) Totals() Totals {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.totals
}

// Digest returns "sha256:" and the hex digest of the event lines that this
// Writer has added, for a receipt.
func (w *Writer) Digest() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprintf("sha256:%x", w.digest.Sum(nil))
}

// Close ends the file and reports the first failure to write it. Later events
// are ignored.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return nil
	}
	for c := range classCount {
		w.announce(c)
	}
	err := errors.Join(w.err, w.file.Close())
	w.file = nil
	if err != nil {
		return fmt.Errorf("the timeline is incomplete: %w", err)
	}
	return nil
}

// clip bounds what the sandbox chose, and makes it fit for JSON.
func clip(e Event) Event {
	if year := e.Time.Year(); year < 2000 || year > 9998 { // unset, or beyond RFC 3339
		e.Time = time.Now()
	}
	e.Time = e.Time.UTC()
	e.Kind = Kind(clipText(string(e.Kind), 32))
	for _, text := range []*string{&e.Path, &e.From, &e.Host, &e.Reason} {
		*text = clipText(*text, maxText)
	}
	argv, room := make([]string, 0, len(e.Argv)), maxArgv
	for i, arg := range e.Argv {
		if room <= 0 {
			argv = append(argv, fmt.Sprintf("…(%d more arguments)", len(e.Argv)-i))
			break
		}
		argv = append(argv, clipText(arg, room))
		room -= len(arg) + 1
	}
	e.Argv = argv
	return e
}

func clipText(s string, limit int) string {
	if len(s) <= limit {
		return visible.UTF8(s)
	}
	cut := limit
	for cut > 0 && cut > limit-utf8.UTFMax && !utf8.RuneStart(s[cut]) {
		cut--
	}
	return fmt.Sprintf("%s…(%d more bytes)", visible.UTF8(s[:cut]), len(s)-cut)
}
