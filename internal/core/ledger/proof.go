package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"
)

// A Proof shows, without the rest of the ledger, that a receipt is among those
// of a checkpoint.
type Proof struct {
	Checkpoint string    `json:"checkpoint"` // the signed note
	Inclusion  []Hash    `json:"inclusion"`  // the RFC 6962 audit path, from the leaf up
	Version    int       `json:"proof_version"`
	Receipt    Receipt   `json:"receipt"`
	Rotations  []Receipt `json:"rotations"` // lead from the first key to that of the checkpoint
}

// Prove returns the proof that the receipt at index is in c.
func (l *Ledger) Prove(index int64, c Checkpoint) (p Proof, err error) {
	keys, err := l.Keys()
	if err != nil {
		return Proof{}, err
	}
	err = l.reading(func(s *store) error {
		if err := s.has(index); err != nil {
			return err
		}
		if err := s.extends(c); err != nil {
			return err
		}
		if index >= c.Size {
			return fmt.Errorf("receipt %d is newer than the checkpoint, which has %d receipts", index, c.Size)
		}
		p = Proof{Version: 1, Checkpoint: c.Note, Inclusion: []Hash{}, Rotations: []Receipt{}}
		if p.Receipt, err = s.receipt(index); err != nil {
			return err
		}
		for _, t := range keys.periods[1:max(1, keys.begun(c.Size))] {
			rotation, err := s.receipt(t.from - 1)
			if err != nil {
				return err
			}
			p.Rotations = append(p.Rotations, rotation)
		}
		path, err := tlog.ProveRecord(c.Size, index, &s.index)
		for _, node := range path {
			p.Inclusion = append(p.Inclusion, Hash(node))
		}
		return err
	})
	return p, err
}

// isProof reports whether text is meant as a [Proof], and not as a receipt.
func isProof(text []byte) bool {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil {
		return bytes.HasPrefix(text, []byte(`{"checkpoint":`)) // a damaged one
	}
	return members["proof_version"] != nil
}

func verifyProof(text []byte, keys Keys, policy Policy) (p Proven, fault *Fault) {
	proof, fault := parseProof(text)
	if fault != nil {
		return p, fault
	}
	for _, rotation := range proof.Rotations {
		if _, fault = authenticate(rotation.line, keys); fault == nil {
			keys, fault = keys.follow(&rotation)
		}
		if fault != nil {
			return p, fault.at(rotation.Index, 0)
		}
	}
	if p.Receipt, fault = authenticate(proof.Receipt.line, keys); fault != nil {
		return p, fault
	}
	checkpoint, fault := parseNote(proof.Checkpoint)
	if fault != nil {
		return p, fault
	}
	p.Checkpoint = &checkpoint
	if fault = p.Checkpoint.check(keys); fault != nil {
		return p, fault
	}
	if p.Cosigners, fault = policy.cosigners(checkpoint); fault != nil {
		return p, fault
	}
	path := make(tlog.RecordProof, len(proof.Inclusion))
	for i, node := range proof.Inclusion {
		path[i] = tlog.Hash(node)
	}
	if tlog.CheckRecord(path, p.Checkpoint.Size, tlog.Hash(p.Checkpoint.Root), p.Receipt.Index,
		tlog.RecordHash(p.Receipt.line)) != nil {
		return p, faultf(CauseHistory, "the proof does not lead from the receipt to the checkpoint's root")
	}
	return p, nil
}

// parseProof takes a proof however it is spaced, but only with exactly its own
// members, where encoding/json would overlook one that is missing or miscased.
func parseProof(text []byte) (Proof, *Fault) {
	var proof Proof
	if err := json.Unmarshal(text, &proof); err != nil {
		return proof, faultf(CauseEncoding, "the proof is malformed: %v", err)
	}
	if proof.Version != 1 {
		return proof, faultf(CauseEncoding,
			"the proof says that its format is version %d, and this Airlock reads version 1", proof.Version)
	}
	given, _ := decodeGeneric(text) // it has just been read as JSON
	sorted, _ := json.Marshal(given)
	if own, err := json.Marshal(proof); err != nil || !bytes.Equal(sorted, own) {
		return proof, faultf(CauseEncoding,
			"the proof is malformed: it should have checkpoint, inclusion, proof_version, receipt and rotations, "+
				"and nothing else")
	}
	return proof, nil
}
