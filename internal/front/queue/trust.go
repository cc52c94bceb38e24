package queue

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/ledger"
)

// Trust holds the keys of the workers whose results count, by the names of their ledgers.
type Trust map[string]ledger.Keys

// Add reads a key file, or every *.pub in a folder.
func (t Trust) Add(path string) error {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".pub" {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		if files == nil {
			return hint.Wrap(fmt.Errorf("%q holds no *.pub file", path),
				"on each worker, run: airlock key > NAME.pub")
		}
	}
	for _, file := range files {
		var keys ledger.Keys
		text, err := textfile.Read(file, ledger.MaxKeys)
		if err == nil {
			keys, err = ledger.ParseKeys(text)
		}
		if err != nil {
			return hint.Wrap(fmt.Errorf("cannot trust the key file %q: %w", file, err),
				"on the worker, run: airlock key > NAME.pub")
		}
		// Of two copies, the longer knows of more rotations.
		if known, ok := t[keys.Log()]; !ok || len(keys.String()) > len(known.String()) {
			t[keys.Log()] = keys
		}
	}
	return nil
}

// verify returns a result's receipt if a trusted worker signed that output for that job.
func (t Trust) verify(r result, jobDigest string) (ledger.Receipt, error) {
	var claimed ledger.Receipt
	if len(r.Receipt) == 0 || json.Unmarshal(r.Receipt, &claimed) != nil {
		return ledger.Receipt{}, errors.New("it has no receipt")
	}
	keys, ok := t[claimed.Log]
	if !ok {
		return ledger.Receipt{}, hint.Wrap(fmt.Errorf("the worker %q is not trusted", claimed.Log),
			"on that worker run airlock key > NAME.pub, and here add --trust NAME.pub")
	}
	receipt, err := ledger.Verify(r.Receipt, keys)
	if err != nil {
		return ledger.Receipt{}, fmt.Errorf("its receipt is not intact: %w", err)
	}
	if subject := receipt.Subject(); receipt.Kind != kindJob || subject["job"] != jobDigest ||
		subject["output"] != r.Output.Digest {
		return ledger.Receipt{}, errors.New("its receipt is for another job or another output")
	}
	return receipt, nil
}
