package witness

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A Status says how far the witnesses have got.
type Status struct {
	Receipts    int64 `json:"receipts"`
	Witnessed   int64 `json:"witnessed"` // the first so many are in a checkpoint with a quorum
	Unwitnessed int64 `json:"unwitnessed"`
	Quorum      int   `json:"quorum"`

	// Rewritten means that the ledger contradicts a checkpoint that was cosigned.
	Rewritten bool       `json:"rewritten"`
	Witnesses []Progress `json:"witnesses"`
}

// A Progress is how far one witness has got.
type Progress struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Cosigned int64  `json:"cosigned"`          // receipts
	Problem  string `json:"problem,omitempty"` // with the last request; it may quote the witness
}

// Status reads what the witnesses have cosigned. It asks none of them.
func (p Group) Status(l *ledger.Ledger) (Status, error) {
	cosigned, cosignedErr := l.Cosigned()
	size, sizeErr := l.Size()
	if err := errors.Join(cosignedErr, sizeErr); err != nil {
		return Status{}, err
	}
	status := Status{Receipts: size, Quorum: p.Policy.Quorum(), Witnesses: []Progress{}}
	var holding []ledger.Checkpoint
	for _, c := range cosigned {
		switch err := l.Extends(c); {
		case errors.Is(err, ledger.ErrRewritten):
			status.Rewritten = true
		case err != nil:
			return Status{}, err
		default:
			holding = append(holding, c)
		}
	}
	witnessed, _ := p.Policy.Newest(holding)
	status.Witnessed, status.Unwitnessed = witnessed.Size, size-witnessed.Size

	problems := loadProblems(l)
	for _, m := range p.members {
		last, _ := m.newest(holding)
		status.Witnesses = append(status.Witnesses,
			Progress{Name: m.Name(), URL: m.url.Redacted(), Cosigned: last.Size, Problem: problems[m.String()]})
	}
	return status, nil
}

// Settled reports whether a quorum vouches for every receipt. With no receipts,
// that is when a quorum has no problem with the ledger.
func (s Status) Settled() bool {
	content := 0
	for _, w := range s.Witnesses {
		if w.Problem == "" {
			content++
		}
	}
	return s.Unwitnessed == 0 && !s.Rewritten && (s.Receipts > 0 || content >= s.Quorum)
}

// Prove returns a proof of the receipt at index, and whether its checkpoint has
// a quorum. If none that covers the receipt has, the ledger as it stands is
// used. The zero Panel, of a ledger with no witnesses, always does that.
func (p Group) Prove(l *ledger.Ledger, index int64) (proof ledger.Proof, witnessed bool, err error) {
	checkpoint, witnessed, err := l.Witnessed(p.Policy)
	if witnessed = witnessed && index < checkpoint.Size; err == nil && !witnessed {
		checkpoint, err = l.Checkpoint()
	}
	if err == nil {
		proof, err = l.Prove(index, checkpoint)
	}
	return proof, witnessed, err
}

// problemsDoc is the file that says what went wrong in the last round. It is
// only ever shown, so one that cannot be read counts as empty.
type problemsDoc struct {
	Version  int               `json:"version"`
	Problems map[string]string `json:"problems"` // by verifier key
}

func problemsPath(l *ledger.Ledger) string { return filepath.Join(l.Dir(), "witness-problems.json") }

func saveProblems(l *ledger.Ledger, problems map[string]string) error {
	data, err := json.Marshal(problemsDoc{Version: 1, Problems: problems})
	if err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(problemsPath(l), data, 0o600)
}

func loadProblems(l *ledger.Ledger) map[string]string {
	var doc problemsDoc
	if data, err := os.ReadFile(problemsPath(l)); err != nil || json.Unmarshal(data, &doc) != nil || doc.Version != 1 {
		return nil
	}
	return doc.Problems
}
