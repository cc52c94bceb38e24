package ledger

import "fmt"

// KindRotation is the kind of the receipt by which a key names its successor.
const KindRotation = "rotate-key"

// nextKey returns the key that a rotation hands over to.
func (r *Receipt) nextKey() (next PublicKey, ok bool) {
	if r.Kind != KindRotation {
		return next, false
	}
	digits, _ := r.Context()["next_key"].(string)
	ok = decodeHex(next[:], []byte(digits))
	return next, ok
}

// Rotate replaces the signing key. The old key's last act is to sign the
// returned receipt, which names the new one; then its secret is discarded.
func (l *Ledger) Rotate() (Receipt, error) {
	next := newSeed()
	rotation, err := Entry{
		Kind:     KindRotation,
		Decision: "rotated",
		Context:  map[string]any{"next_key": newSigner(next).public.String()},
	}.draft()
	if err != nil {
		return Receipt{}, err
	}
	err = l.indexed(func(s *store) error {
		secret, err := s.loadSecret()
		if err != nil {
			return err
		}
		// Both secrets are on disk while the receipt is written, so that after a
		// crash there is a key to go on with, whether or not the receipt is there.
		secret.next = &next
		if err := s.saveSecret(secret); err != nil {
			return err
		}
		if err := s.append([]*Receipt{&rotation}, secret.keys, l.signerFor(secret)); err != nil {
			return err
		}
		_, err = s.resolveRotation(secret)
		return err
	})
	if err != nil {
		return Receipt{}, fmt.Errorf("cannot rotate the key: %w", err)
	}
	return rotation, nil
}

// resolveRotation completes a rotation whose receipt is in the log, and abandons
// one whose receipt is not. Every append settles first, so that receipt can only
// be the last.
func (s *store) resolveRotation(pending secret) (secret, error) {
	if err := s.catchUp(false); err != nil {
		return secret{}, err
	}
	settled := secret{seed: pending.seed, keys: pending.keys}
	if size := s.index.size; size > 0 {
		last, err := s.receipt(size - 1)
		if err != nil {
			return secret{}, err
		}
		if named, ok := last.nextKey(); ok && named == newSigner(*pending.next).public {
			settled = secret{seed: *pending.next, keys: pending.keys.with(keyPeriod{key: named, from: size})}
		}
	}
	return settled, s.saveSecret(settled)
}
