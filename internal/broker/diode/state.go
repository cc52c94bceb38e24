package diode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/base/textfile"
)

const stateVersion = 1

// A position is how far one end has got. It outlives a restart, so that gaps
// show across one and old packets cannot be played again.
type position struct {
	Version int    `json:"version"`
	Stream  uint64 `json:"stream,string"`
	Block   uint64 `json:"block"`   // the next to send or to store
	Receipt int64  `json:"receipt"` // likewise

	// Only the receiver has these: how many bytes of each file are complete.
	Messages int64 `json:"messages_bytes,omitempty"`
	Receipts int64 `json:"receipts_bytes,omitempty"`
	Gaps     int64 `json:"gaps_bytes,omitempty"`
}

// forwarded is how much of messages.jsonl the far broker has.
type forwarded struct {
	Version int   `json:"version"`
	Bytes   int64 `json:"bytes"`
}

// loadState leaves into alone if there is no file.
func loadState(path string, into any) (found bool, err error) {
	text, err := textfile.Read(path, maxStateBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var head struct{ Version int }
	if json.Unmarshal(text, &head) != nil || head.Version != stateVersion || json.Unmarshal(text, into) != nil {
		return false, fmt.Errorf("%s is damaged or from a newer airlock-broker", path)
	}
	return true, nil
}

func saveState(path string, state any) error {
	text, err := plainjson.AppendLine(nil, state)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text, 0o600)
}
