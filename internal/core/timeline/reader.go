package timeline

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// A cursor is a place between two lines of a stored timeline.
type cursor struct {
	path   string
	offset int64
}

// advance passes on each whole event after the cursor, with the offset of its
// line. A file that is not there yet has no events.
func (c *cursor) advance(each func(e Event, offset int64) error) error {
	file, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read the timeline: %w", err)
	}
	defer file.Close()
	lines := bufio.NewReaderSize(io.NewSectionReader(file, c.offset, math.MaxInt64-c.offset), maxLine)
	for {
		line, err := lines.ReadSlice('\n')
		start, size := c.offset, len(line)
		for errors.Is(err, bufio.ErrBufferFull) { // no Writer made this line
			line, err = lines.ReadSlice('\n')
			size, line = size+len(line), nil
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot read the timeline: %w", err)
		}
		if start == 0 {
			err = checkHeader(c.path, line)
		} else {
			err = each(decode(line), start)
		}
		if err != nil {
			return err
		}
		c.offset += int64(size)
	}
}

func checkHeader(path string, line []byte) error {
	var h header
	if json.Unmarshal(line, &h) != nil || h.Version < 1 {
		return fmt.Errorf("%q is not a timeline: its first line is damaged", path)
	}
	if h.Version > version {
		return hint.Wrap(fmt.Errorf("%q has timeline format %d, and this Airlock reads up to %d", path, h.Version,
			version),
			"upgrade Airlock")
	}
	return nil
}

// decode reads one line. A damaged one costs that event alone, and says so.
func decode(line []byte) Event {
	var e Event
	if json.Unmarshal(line, &e) != nil || e.Kind == "" {
		return Event{Kind: Dropped, Count: 1, Reason: "a line of the stored timeline is damaged"}
	}
	return e
}

// Events calls each for every event stored at path, oldest first, until it
// returns an error.
func Events(path string, each func(Event) error) error {
	return Follow(context.Background(), path, func() bool { return false }, each)
}

// Follow is like [Events], but goes on with new events for as long as live
// reports that more may come.
func Follow(ctx context.Context, path string, live func() bool, each func(Event) error) error {
	at := cursor{path: path}
	for {
		// Asked before reading, so that the last events are never missed.
		more := live()
		if err := at.advance(func(e Event, _ int64) error { return each(e) }); err != nil || !more {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followEvery):
		}
	}
}
