package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Keys are the public keys of one ledger, each with the receipts that it signs.
// Their text is the key file that `airlock key` prints.
type Keys struct {
	log     string
	periods []keyPeriod // oldest first
}

// A keyPeriod is the receipts that one key signs: from its first until the next key's first.
type keyPeriod struct {
	key  PublicKey
	from int64
}

// Log returns the ledger's name, which is the origin line of its checkpoints.
func (k Keys) Log() string { return k.log }

// Current returns the newest key as a C2SP verifier key, as witnesses want it.
func (k Keys) Current() string {
	if len(k.periods) == 0 {
		return ""
	}
	return k.noteKey(k.periods[len(k.periods)-1].key).String()
}

func (k Keys) noteKey(key PublicKey) noteKey {
	return noteKey{name: k.log, algorithm: algorithmEd25519, key: key}
}

// begun returns how many key periods have begun by receipt index.
func (k Keys) begun(index int64) int {
	n, _ := slices.BinarySearchFunc(k.periods, index+1,
		func(t keyPeriod, from int64) int { return cmp.Compare(t.from, from) })
	return n
}

// at returns the key that signs receipt index, or the zero key if none does.
func (k Keys) at(index int64) PublicKey {
	if n := k.begun(index); n > 0 {
		return k.periods[n-1].key
	}
	return PublicKey{}
}

func (k Keys) with(next keyPeriod) Keys {
	return Keys{log: k.log, periods: append(slices.Clip(k.periods), next)}
}

// check reports whether r names the key that is trusted for its place.
func (k Keys) check(r *Receipt) *Fault {
	const hint = "get the key file from the ledger's owner (airlock key), and pass it with --key"
	switch {
	case r.Log != k.log:
		return faultf(CauseKey, "it is from the ledger %.80q, and the key is that of %q", r.Log, k.log).hint(hint)
	case k.begun(r.Index) > 0 && r.Key == k.at(r.Index):
		return nil
	case slices.ContainsFunc(k.periods, func(t keyPeriod) bool { return t.key == r.Key }):
		return faultf(CauseKey, "it is signed by a key that was not in use at receipt %d", r.Index)
	}
	return faultf(CauseKey,
		"it is signed by a key that is not trusted; the ledger's key may have been rotated").hint(hint)
}

// follow returns the keys as they are after r, which has passed check. A
// rotation may add to the keys, but never contradict them.
func (k Keys) follow(r *Receipt) (Keys, *Fault) {
	if r.Kind != KindRotation {
		return k, nil
	}
	key, ok := r.nextKey()
	next := keyPeriod{key: key, from: r.Index + 1}
	switch known := k.begun(r.Index); {
	case !ok:
		return k, faultf(CauseKey, "it rotates the key, but names no next key")
	case known == len(k.periods):
		return k.with(next), nil
	case k.periods[known] != next:
		return k, faultf(CauseKey, "it rotates the key otherwise than the key file says")
	}
	return k, nil
}

// String returns the key file.
func (k Keys) String() string {
	var text strings.Builder
	for _, t := range k.periods {
		text.WriteString(k.noteKey(t.key).String())
		if t.from > 0 {
			fmt.Fprintf(&text, " from %d", t.from)
		}
		text.WriteString("\n")
	}
	return text.String()
}

type keysJSON struct {
	Log  string          `json:"log"`
	Key  string          `json:"key"`
	Keys []keyPeriodJSON `json:"keys"`
}

type keyPeriodJSON struct {
	Key       string `json:"key"`
	PublicKey string `json:"public_key"`
	From      int64  `json:"from"`
}

// MarshalJSON implements [json.Marshaler].
func (k Keys) MarshalJSON() ([]byte, error) {
	doc := keysJSON{Log: k.log, Key: k.Current()}
	for _, t := range k.periods {
		doc.Keys = append(doc.Keys, keyPeriodJSON{Key: k.noteKey(t.key).String(), PublicKey: t.key.String(),
			From: t.from})
	}
	return json.Marshal(doc)
}

// ParseKeys reads a key file, as text or as the JSON of [Keys].
func ParseKeys(text []byte) (Keys, error) {
	text = bytes.TrimSpace(text)
	if bytes.HasPrefix(text, []byte(strings.TrimSpace(secretHeader))) {
		return Keys{}, errors.New("it is a secret signing key, which should stay where it was made")
	}
	read := readKeyLines
	if bytes.HasPrefix(text, []byte("{")) {
		read = readKeyJSON
	}
	listed, err := read(text)
	if err != nil {
		return Keys{}, err
	}
	if len(listed) == 0 {
		return Keys{}, errors.New("it holds no key")
	}
	var keys Keys
	for i, t := range listed {
		key, err := parseNoteKey(t.Key, algorithmEd25519)
		switch {
		case err != nil:
			return Keys{}, fmt.Errorf("key %d: %w", i+1, err)
		case i > 0 && key.name != keys.log:
			return Keys{}, fmt.Errorf("key %d is of another ledger than key 1", i+1)
		case t.From < 0 || t.From > maxInteger || i > 0 && t.From <= listed[i-1].From:
			return Keys{},
				fmt.Errorf(`key %d needs "from N" with the index of its first receipt, later than that of the key before`, i+1)
		}
		keys.log = key.name
		keys.periods = append(keys.periods, keyPeriod{key: key.key, from: t.From})
	}
	return keys, nil
}

func readKeyJSON(text []byte) ([]keyPeriodJSON, error) {
	var doc keysJSON
	err := json.Unmarshal(text, &doc)
	return doc.Keys, err
}

func readKeyLines(text []byte) (listed []keyPeriodJSON, err error) {
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		t := keyPeriodJSON{Key: fields[0]}
		dated := len(fields) == 3 && fields[1] == "from"
		if dated {
			t.From, err = strconv.ParseInt(fields[2], 10, 64)
		}
		if err != nil || !dated && len(fields) > 1 {
			return nil, fmt.Errorf(`key %d: it is not "KEY" or "KEY from INDEX"`, len(listed)+1)
		}
		listed = append(listed, t)
	}
	return listed, nil
}
