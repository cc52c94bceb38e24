package diode

import (
	"bytes"
	"encoding/json"

	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/broker"
)

// A Record is one line of a block. It has a message or a receipt.
type Record struct {
	Message *Message        `json:"message,omitempty"`
	Receipt json.RawMessage `json:"receipt,omitempty"`
}

// A Message is a delivery, with the channel that it came from.
type Message struct {
	Channel string `json:"channel"`
	broker.Delivery
}

// pack gathers records into blocks.
func pack(records []Record) ([][]byte, error) {
	var blocks [][]byte
	for _, record := range records {
		line, err := plainjson.AppendLine(nil, record)
		if err != nil {
			return nil, err
		}
		if n := len(blocks); n > 0 && len(blocks[n-1])+len(line) <= blockBytes {
			blocks[n-1] = append(blocks[n-1], line...)
		} else {
			blocks = append(blocks, line)
		}
	}
	return blocks, nil
}

func unpack(block []byte) ([]Record, error) {
	var records []Record
	for line := range bytes.Lines(block) {
		var record Record
		if err := json.Unmarshal(line, &record); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}
