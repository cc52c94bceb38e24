package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/note"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
)

// cosignedDoc is the file that keeps witnesses' cosignatures.
type cosignedDoc struct {
	Version     int      `json:"version"`
	Checkpoints []string `json:"checkpoints"`
}

// Cosigned returns the kept checkpoints that witnesses cosigned, newest first.
func (l *Ledger) Cosigned() ([]Checkpoint, error) {
	path := filepath.Join(l.dir, cosignedFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	damaged := hint.Wrap(fmt.Errorf("%q is damaged, or is from a newer Airlock", path),
		"move it aside, and ask the witnesses again: airlock witness sync")
	var doc cosignedDoc
	if json.Unmarshal(data, &doc) != nil || doc.Version != 1 {
		return nil, damaged
	}
	checkpoints := make([]Checkpoint, len(doc.Checkpoints))
	for i, signed := range doc.Checkpoints {
		var fault *Fault
		if checkpoints[i], fault = parseNote(signed); fault != nil {
			return nil, damaged
		}
	}
	return checkpoints, nil
}

// Witnessed returns the newest checkpoint that satisfies policy, if there is one.
func (l *Ledger) Witnessed(policy Policy) (Checkpoint, bool, error) {
	cosigned, err := l.Cosigned()
	c, ok := policy.Newest(cosigned)
	return c, ok, err
}

// WithCosignatures returns c with the cosignatures that are kept for it.
func (l *Ledger) WithCosignatures(c Checkpoint) (Checkpoint, error) {
	cosigned, err := l.Cosigned()
	if i := slices.IndexFunc(cosigned, c.sameTree); i >= 0 {
		return cosigned[i], nil
	}
	return c, err
}

func (c Checkpoint) sameTree(other Checkpoint) bool { return c.text() == other.text() }

// KeepCosignature stores w's cosignature on c, from the signature lines that w
// answered with. Anything else in the answer is dropped. One process at a time
// may call it, which package witness sees to; appends never wait for it.
func (l *Ledger) KeepCosignature(c Checkpoint, w Witness, answer []byte) error {
	answered, fault := parseNote(c.text() + "\n" + string(answer))
	cosignature, ok := answered.signedBy(w.key)
	if fault != nil || !ok {
		return errors.New("its answer holds no valid cosignature by the key that it is known by")
	}
	kept, err := l.Cosigned()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(kept, c.sameTree); i >= 0 {
		c = kept[i]
		kept = slices.Delete(kept, i, i+1)
	}
	signatures := append(slices.DeleteFunc(c.signatures(), sameSigner(cosignature)), cosignature)
	signed, err := note.Sign(&note.Note{Text: c.text(), Sigs: signatures})
	if err != nil {
		return err
	}
	c.Note = string(signed)

	kept = append(kept, c)
	slices.SortStableFunc(kept, func(a, b Checkpoint) int { return cmp.Compare(b.Size, a.Size) })
	doc := cosignedDoc{Version: 1}
	for i, old := range kept {
		if !slices.ContainsFunc(kept[:i], old.supersededBy) {
			doc.Checkpoints = append(doc.Checkpoints, old.Note)
		}
	}
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(l.dir, cosignedFile), data, 0o600)
}

// supersededBy reports whether every witness of c also cosigned newer, so that
// no policy has any more use for c.
func (c Checkpoint) supersededBy(newer Checkpoint) bool {
	later := newer.signatures()
	for _, signature := range c.signatures() {
		if signature.Name != c.Log && !slices.ContainsFunc(later, sameSigner(signature)) {
			return false
		}
	}
	return true
}

func sameSigner(a note.Signature) func(note.Signature) bool {
	return func(b note.Signature) bool { return a.Name == b.Name && a.Hash == b.Hash }
}
