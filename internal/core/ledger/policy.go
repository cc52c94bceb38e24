package ledger

import (
	"errors"
	"fmt"
)

// A Witness is the public key of someone who cosigns a checkpoint only if it
// extends every checkpoint that they cosigned before.
type Witness struct{ key noteKey }

// ParseWitness reads a witness's verifier key, NAME+ID+BASE64.
func ParseWitness(text string) (Witness, error) {
	key, err := parseNoteKey(text, algorithmCosignature)
	if err != nil {
		return Witness{}, fmt.Errorf("cannot use the witness key %.120q: %w", text, err)
	}
	return Witness{key}, nil
}

// Name returns the name that the witness signs under.
func (w Witness) Name() string { return w.key.name }

func (w Witness) String() string { return w.key.String() }

// Cosigned reports whether c has a valid cosignature by w.
func (w Witness) Cosigned(c Checkpoint) bool {
	_, ok := c.signedBy(w.key)
	return ok
}

// A Policy asks for cosignatures by k of n witnesses. The zero Policy asks for none.
type Policy struct {
	witnesses []Witness
	quorum    int
}

// NewPolicy returns the policy that quorum of the witnesses with these verifier
// keys must cosign. A quorum of 0 means more than half: the least with which two
// histories cannot both be cosigned unless a witness lies.
func NewPolicy(keys []string, quorum int) (Policy, error) {
	switch {
	case len(keys) == 0:
		return Policy{}, errors.New("a quorum needs witnesses, and none are named")
	case len(keys) > MaxWitnesses:
		return Policy{}, fmt.Errorf("%d witnesses are named, and the limit is %d", len(keys), MaxWitnesses)
	case quorum == 0:
		quorum = len(keys)/2 + 1
	}
	var policy Policy
	// A cosignature does not cover the witness's name, so one key under two
	// names would count twice.
	seen := make(map[PublicKey]bool)
	for _, text := range keys {
		w, err := ParseWitness(text)
		if err != nil {
			return Policy{}, err
		}
		if seen[w.key.key] {
			return Policy{}, fmt.Errorf("the key of the witness %q is named twice", w.Name())
		}
		seen[w.key.key] = true
		policy.witnesses = append(policy.witnesses, w)
	}
	return policy.WithQuorum(quorum)
}

// WithQuorum returns the policy that quorum of the same witnesses must cosign.
func (p Policy) WithQuorum(quorum int) (Policy, error) {
	if quorum < 1 || quorum > len(p.witnesses) {
		return Policy{}, fmt.Errorf("the quorum is %d, and must be from 1 to %d, the number of witnesses", quorum,
			len(p.witnesses))
	}
	return Policy{witnesses: p.witnesses, quorum: quorum}, nil
}

// Witnesses returns the policy's witnesses, in the order given.
func (p Policy) Witnesses() []Witness { return p.witnesses }

// Quorum returns how many of them must cosign.
func (p Policy) Quorum() int { return p.quorum }

// Newest returns the first of checkpoints, which come newest first, that has a
// quorum. Under the zero Policy none has.
func (p Policy) Newest(checkpoints []Checkpoint) (Checkpoint, bool) {
	for _, c := range checkpoints {
		if _, fault := p.cosigners(c); fault == nil && p.quorum > 0 {
			return c, true
		}
	}
	return Checkpoint{}, false
}

// cosigners returns the names of the policy's witnesses that cosigned c, and a
// fault if they are too few.
func (p Policy) cosigners(c Checkpoint) ([]string, *Fault) {
	var names []string
	for _, w := range p.witnesses {
		if w.Cosigned(c) {
			names = append(names, w.Name())
		}
	}
	if len(names) < p.quorum {
		return nil, faultf(CauseQuorum, "the checkpoint is cosigned by %d of the %d witnesses, and needs %d",
			len(names), len(p.witnesses), p.quorum).
			hint("its owner can get a cosigned one with: airlock witness sync && airlock checkpoint --witnessed")
	}
	return names, nil
}
