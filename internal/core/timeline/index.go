package timeline

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unique"
)

// A Filter selects events. Its zero value selects all.
type Filter struct {
	Kinds   []Kind // any of these
	PID     int
	Flagged bool   // only flagged and refused events
	Text    string // in the arguments, paths, host or reason, in any case
}

// Match reports whether the filter selects e.
func (f Filter) Match(e Event) bool {
	return f.matchEntry(entryOf(e, 0)) && f.matchText(e)
}

func (f Filter) matchEntry(e entry) bool {
	return (len(f.Kinds) == 0 || slices.Contains(f.Kinds, e.kind.Value())) &&
		(f.PID == 0 || f.PID == e.pid) &&
		(!f.Flagged || e.alarm)
}

func (f Filter) matchText(e Event) bool {
	if f.Text == "" {
		return true
	}
	fields := []string{strings.Join(e.Argv, " "), e.Path, e.From, e.Reason}
	if e.Host != "" || e.Port != 0 {
		fields = append(fields, e.Host+":"+strconv.Itoa(e.Port))
	}
	return strings.Contains(strings.ToLower(strings.Join(fields, "\n")), strings.ToLower(f.Text))
}

// An Index serves pages of a timeline, also one that is still growing. It
// holds 32 bytes for each event, and is safe for concurrent use.
type Index struct {
	mu      sync.Mutex
	at      cursor
	entries []entry

	// The last search is kept, since paging through it asks again and again.
	text     string
	searched int   // entries looked at for text
	found    []int // those that hold it
}

type entry struct {
	offset int64
	pid    int
	kind   unique.Handle[Kind]
	alarm  bool
}

func entryOf(e Event, offset int64) entry {
	return entry{offset, e.PID, unique.Make(e.Kind), e.Flagged || e.Refused}
}

// NewIndex returns an index of the timeline at path. It reads nothing yet.
func NewIndex(path string) *Index { return &Index{at: cursor{path: path}} }

// A Page is a stretch of the events that a filter selects.
type Page struct {
	Events []Numbered `json:"events"`
	// Total counts the selected events on all pages, so far.
	Total int `json:"total"`
}

// Numbered is an event with its place in the whole timeline, from 0.
type Numbered struct {
	Seq int `json:"seq"`
	Event
}

// Page returns up to limit selected events, after skipping offset of them.
// A limit of zero means 200, and no page holds more than 5,000.
func (x *Index) Page(filter Filter, offset, limit int) (Page, error) {
	if offset < 0 || limit < 0 {
		return Page{}, fmt.Errorf("a page cannot have offset %d and limit %d: neither may be negative", offset, limit)
	}
	limit = min(cmp.Or(limit, defaultPage), maxPage)
	x.mu.Lock()
	defer x.mu.Unlock()
	err := x.at.advance(func(e Event, offset int64) error {
		x.entries = append(x.entries, entryOf(e, offset))
		return nil
	})
	page := Page{Events: []Numbered{}}
	if err != nil || len(x.entries) == 0 {
		return page, err
	}
	file, err := os.Open(x.at.path)
	if err != nil {
		return page, fmt.Errorf("cannot read the timeline: %w", err)
	}
	defer file.Close()
	if err := x.search(file, filter.Text); err != nil {
		return page, err
	}
	for seq, entry := range x.entries {
		if !filter.matchEntry(entry) || filter.Text != "" && !x.holdsText(seq) {
			continue
		}
		if page.Total >= offset && len(page.Events) < limit {
			e, err := x.read(io.NewSectionReader(file, entry.offset, x.size(seq)), seq)
			if err != nil {
				return page, err
			}
			page.Events = append(page.Events, Numbered{seq, e})
		}
		page.Total++
	}
	return page, nil
}

// search brings x.found up to date for text.
func (x *Index) search(file *os.File, text string) error {
	if text != x.text {
		x.text, x.searched, x.found = text, 0, nil
	}
	if text == "" || x.searched == len(x.entries) {
		return nil
	}
	start := x.entries[x.searched].offset
	lines := bufio.NewReaderSize(io.NewSectionReader(file, start, x.at.offset-start), maxLine)
	for ; x.searched < len(x.entries); x.searched++ {
		e, err := x.read(lines, x.searched)
		if err != nil {
			return err
		}
		if (Filter{Text: text}).matchText(e) {
			x.found = append(x.found, x.searched)
		}
	}
	return nil
}

func (x *Index) holdsText(seq int) bool {
	_, found := slices.BinarySearch(x.found, seq)
	return found
}

// size returns the length of an event's line.
func (x *Index) size(seq int) int64 {
	if seq+1 < len(x.entries) {
		return x.entries[seq+1].offset - x.entries[seq].offset
	}
	return x.at.offset - x.entries[seq].offset
}

// read decodes the event seq, at whose line r stands.
func (x *Index) read(r io.Reader, seq int) (Event, error) {
	line := make([]byte, x.size(seq))
	if _, err := io.ReadFull(r, line); err != nil {
		return Event{}, fmt.Errorf("cannot read the timeline: %w", err)
	}
	return decode(line), nil
}
