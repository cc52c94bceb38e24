package store

import (
	"encoding/json"
	"errors"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/broker/seal"
)

const recordVersion = 1

var (
	// ErrDamaged means that JetStream has lost a record, or holds one that this broker did not write.
	ErrDamaged = errors.New("a queue record is missing or is not this broker's")

	// ErrVersion means that a record is this broker's, but from a later release.
	ErrVersion = hint.New("a queue record is from a newer airlock-broker", "upgrade this one")
)

// A Message is what a queue holds.
type Message struct {
	ID     string          `json:"id"`
	From   string          `json:"from,omitempty"`
	To     string          `json:"to,omitempty"` // only in a reply
	Trace  string          `json:"traceparent,omitempty"`
	Labels []string        `json:"labels,omitempty"`
	Body   json.RawMessage `json:"body,omitempty"`
	Key    *Key            `json:"key,omitempty"`
}

// size is an upper bound on a message's bytes in a record.
func (m Message) size() int {
	const framing = 352
	size := framing + len(m.From) + len(m.To) + len(m.Trace) + len(m.Body)
	for _, label := range m.Labels {
		size += len(label) + len(`"",`)
	}
	return size
}

// A record is one JetStream message. In a "done" record the messages have only
// their ID and Key.
type record struct {
	Version  int       `json:"version"`
	Messages []Message `json:"messages"`
}

// sealRecord binds a record to its subject, so it counts in no other queue and
// as no other kind.
func sealRecord(key *seal.Key, subject string, messages []Message) ([]byte, error) {
	text, err := plainjson.AppendLine(nil, record{recordVersion, messages}) // a body must keep its canonical form
	if err != nil {
		return nil, err
	}
	return key.Seal(make([]byte, 0, len(text)+seal.Overhead), text, subject), nil
}

func openRecord(key *seal.Key, subject string, sealed []byte) ([]Message, error) {
	text, ok := key.Open(sealed, subject)
	if !ok {
		return nil, ErrDamaged
	}
	var r record
	if err := json.Unmarshal(text, &r); err != nil || r.Version != recordVersion {
		return nil, ErrVersion
	}
	return r.Messages, nil
}
