package diode

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plainjson"
)

// The files in the receiver's folder.
const (
	messagesFile  = "messages.jsonl"
	receiptsFile  = "receipts.jsonl"
	gapsFile      = "gaps.jsonl"
	positionFile  = "position.json"
	forwardedFile = "forwarded.json"
)

// An inbox is the receiver's folder. What lies in a file past the length in
// position.json was cut off by a crash, and is written again or reported as a gap.
type inbox struct {
	dir      string
	lock     *filelock.Lock
	position position
	stored   atomic.Int64 // position.Messages, for the forwarder
}

func openInbox(dir string) (*inbox, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.File(filepath.Join(dir, "lock")).Try(filelock.Exclusive)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, hint.Wrap(fmt.Errorf("another diode is receiving into %s", dir), "give each its own --out")
	} else if err != nil {
		return nil, err
	}
	in := &inbox{dir: dir, lock: lock, position: position{Version: stateVersion}}
	if err := in.recover(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	in.stored.Store(in.position.Messages)
	return in, nil
}

func (in *inbox) lengths() map[string]*int64 {
	return map[string]*int64{
		messagesFile: &in.position.Messages, receiptsFile: &in.position.Receipts, gapsFile: &in.position.Gaps,
	}
}

func (in *inbox) recover() error {
	found, err := loadState(filepath.Join(in.dir, positionFile), &in.position)
	if err != nil {
		return err
	}
	for name, length := range in.lengths() {
		path := filepath.Join(in.dir, name)
		var size int64
		if info, err := os.Stat(path); err == nil {
			size = info.Size()
		}
		if size < *length || size > 0 && !found {
			return hint.Wrap(fmt.Errorf("%s is not as the diode left it", path),
				"receive into a new folder with --out")
		}
		if err := writeAt(path, nil, *length); err != nil {
			return err
		}
	}
	return saveState(filepath.Join(in.dir, positionFile), in.position)
}

// writeAt makes data the end of a file, from offset on.
func writeAt(path string, data []byte, offset int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Truncate(offset+int64(len(data))), file.Sync(), file.Close())
}

// store appends events to the files, and then moves the position past them.
func (in *inbox) store(events []event, stream, next uint64, totals *Totals) error {
	lines := map[string][]byte{}
	for _, e := range events {
		if err := in.sort(e, lines, totals); err != nil {
			return hint.Wrap(fmt.Errorf("a block from the sender cannot be read: %w", err),
				"run the same airlock-broker at both ends")
		}
	}
	for name, text := range lines {
		length := in.lengths()[name]
		if err := writeAt(filepath.Join(in.dir, name), text, *length); err != nil {
			return err
		}
		*length += int64(len(text))
	}
	in.position.Stream, in.position.Block = stream, next
	if err := saveState(filepath.Join(in.dir, positionFile), in.position); err != nil {
		return err
	}
	in.stored.Store(in.position.Messages)
	return nil
}

// sort adds an event's lines to those for each file.
func (in *inbox) sort(e event, lines map[string][]byte, totals *Totals) (err error) {
	if e.block == nil {
		totals.Gaps++
		lines[gapsFile], err = plainjson.AppendLine(lines[gapsFile], e.gap)
		return err
	}
	records, err := unpack(e.block)
	if err != nil {
		return err
	}
	for _, record := range records {
		if record.Message != nil {
			totals.Messages++
			if lines[messagesFile], err = plainjson.AppendLine(lines[messagesFile], record.Message); err != nil {
				return err
			}
			continue
		}
		var receipt struct{ Index int64 }
		if err := json.Unmarshal(record.Receipt, &receipt); err != nil {
			return err
		}
		if receipt.Index >= in.position.Receipt { // a sender that crashed repeats its last few
			totals.Receipts++
			in.position.Receipt = receipt.Index + 1
			lines[receiptsFile] = append(append(lines[receiptsFile], record.Receipt...), '\n')
		}
	}
	return nil
}
