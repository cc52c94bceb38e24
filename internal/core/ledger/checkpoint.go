package ledger

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A Checkpoint is a signed statement that a ledger's first Size receipts have
// the Merkle root Root, in the form of c2sp.org/tlog-checkpoint.
type Checkpoint struct {
	Log  string `json:"log"`
	Size int64  `json:"size"`
	Root Hash   `json:"root"`
	Note string `json:"note"` // the statement and its signatures
}

// text returns the part of the note that is signed.
func (c Checkpoint) text() string {
	return fmt.Sprintf("%s\n%d\n%s\n", c.Log, c.Size, tlog.Hash(c.Root))
}

// Checkpoint signs the ledger as it now stands.
func (l *Ledger) Checkpoint() (c Checkpoint, err error) {
	err = l.indexed(func(s *store) error {
		secret, err := s.loadSecret()
		if err != nil {
			return err
		}
		signer := l.signerFor(secret)
		if _, err := s.head(secret.keys, signer); err != nil {
			return err
		}
		root, err := tlog.TreeHash(s.index.size, &s.index)
		if err != nil {
			return err
		}
		c = Checkpoint{Log: secret.keys.log, Size: s.index.size, Root: Hash(root)}
		signed, err := note.Sign(&note.Note{Text: c.text()}, noteSigner{secret.keys.noteKey(signer.public), signer})
		c.Note = string(signed)
		return err
	})
	if err != nil {
		return Checkpoint{}, fmt.Errorf("cannot make a checkpoint: %w", err)
	}
	return c, nil
}

// ParseCheckpoint reads a signed note, or the JSON of a [Checkpoint]. It checks
// the form and no signature. Its error is a [*Fault].
func ParseCheckpoint(text []byte) (Checkpoint, error) {
	lines := bytes.Split(bytes.TrimLeft(text, " \t\n"), []byte("\n"))
	for len(lines) > 0 && trimLine(lines[len(lines)-1]) == nil {
		lines = lines[:len(lines)-1]
	}
	text = bytes.Join(lines, []byte("\n"))
	var stated Checkpoint
	isJSON := bytes.HasPrefix(text, []byte("{")) && json.Unmarshal(text, &stated) == nil
	if !isJSON {
		stated.Note = string(text) + "\n"
	}
	c, fault := parseNote(stated.Note)
	if fault != nil {
		return Checkpoint{}, fault
	}
	if isJSON && stated != c {
		return Checkpoint{}, faultf(CauseCheckpoint, "the checkpoint's JSON says otherwise than its signed note")
	}
	return c, nil
}

func parseNote(signed string) (Checkpoint, *Fault) {
	malformed := faultf(CauseCheckpoint,
		"the checkpoint is malformed: it should be a name, a size, a root, a blank line and signatures").
		hint("make one with: airlock checkpoint")
	if strings.Contains(signed, " \n") || strings.ContainsAny(signed, "\r\t") {
		malformed.Message = "the checkpoint is malformed: it has a tab, a carriage return, or a space at the " +
			"end of a line"
	}
	lines := strings.SplitN(signed, "\n", 5)
	if len(lines) < 5 || len(signed) > MaxCheckpoint {
		return Checkpoint{}, malformed
	}
	size, sizeErr := strconv.ParseInt(lines[1], 10, 64)
	root, rootErr := tlog.ParseHash(lines[2])
	c := Checkpoint{Log: lines[0], Size: size, Root: Hash(root), Note: signed}
	if sizeErr != nil || rootErr != nil || size < 0 || size > maxInteger || !strings.HasPrefix(signed, c.text()+"\n") {
		return Checkpoint{}, malformed
	}
	if len(c.signatures()) == 0 {
		return Checkpoint{}, malformed
	}
	return c, nil
}

// signatures returns the note's signatures unverified, or none if it is malformed.
func (c Checkpoint) signatures() []note.Signature {
	_, err := note.Open([]byte(c.Note), nil)
	unverified, ok := errors.AsType[*note.UnverifiedNoteError](err)
	if !ok || unverified.Note.Text != c.text() {
		return nil
	}
	for _, signature := range unverified.Note.UnverifiedSigs {
		// Package note lets the unused bits of the last character vary.
		if _, err := base64.StdEncoding.Strict().DecodeString(signature.Base64); err != nil {
			return nil
		}
	}
	return unverified.Note.UnverifiedSigs
}

// signedBy returns key's signature, if the note has a valid one.
func (c Checkpoint) signedBy(key noteKey) (note.Signature, bool) {
	opened, err := note.Open([]byte(c.Note), note.VerifierList(key))
	if err != nil || opened.Text != c.text() {
		return note.Signature{}, false
	}
	return opened.Sigs[0], true
}

// check reports whether c is signed by the key that was current at its size.
func (c Checkpoint) check(keys Keys) *Fault {
	if c.Log != keys.log {
		return faultf(CauseCheckpoint, "the checkpoint is of the ledger %.80q, and the key is that of %q", c.Log,
			keys.log)
	}
	if _, ok := c.signedBy(keys.noteKey(keys.at(c.Size))); !ok || keys.begun(c.Size) == 0 {
		return faultf(CauseCheckpoint,
			"the checkpoint has no valid signature by the ledger's key: it was changed, or it follows a rotation of "+
				"the key that is missing here")
	}
	return nil
}
