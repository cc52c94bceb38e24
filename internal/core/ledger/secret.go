package ledger

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/airlock/airlock/internal/base/atomicfile"
)

const secretHeader = "airlock signing key v1\n"

// A secret is the content of the signing key's file.
type secret struct {
	seed seed
	next *seed // set only while the key is being rotated
	keys Keys  // the public half of seed, and of the keys before it
}

func newSeed() (s seed) {
	rand.Read(s[:])
	return s
}

// newSecret names the ledger after its first key, so that no two share a name.
func newSecret() secret {
	first := newSeed()
	public := newSigner(first).public
	digest := sha256.Sum256(public[:])
	return secret{seed: first, keys: Keys{log: fmt.Sprintf("airlock/%x", digest[:12]),
		periods: []keyPeriod{{key: public}}}}
}

func (s *store) saveSecret(secret secret) error {
	text := fmt.Appendf(nil, "%ssecret %x\n", secretHeader, secret.seed[:])
	if secret.next != nil {
		text = fmt.Appendf(text, "next %x\n", secret.next[:])
	}
	return atomicfile.Write(s.path(secretFile), append(text, secret.keys.String()...), 0o600)
}

// loadSecret reads the key, and settles a rotation that a crash interrupted.
func (s *store) loadSecret() (secret, error) {
	text, err := os.ReadFile(s.path(secretFile))
	if errors.Is(err, fs.ErrNotExist) {
		return secret{}, s.needsRestore(err)
	} else if err != nil {
		return secret{}, err
	}
	loaded, ok := parseSecret(text)
	if !ok {
		return secret{}, s.needsRestore(fmt.Errorf("%q is damaged, or is from a newer Airlock", s.path(secretFile)))
	}
	if loaded.next != nil {
		return s.resolveRotation(loaded)
	}
	return loaded, nil
}

// parseSecret gives no reasons, because they might quote the secret.
func parseSecret(text []byte) (parsed secret, ok bool) {
	text, ok = bytes.CutPrefix(text, []byte(secretHeader+"secret "))
	digits, text, _ := bytes.Cut(text, []byte("\n"))
	ok = ok && decodeHex(parsed.seed[:], digits)
	if rest, rotating := bytes.CutPrefix(text, []byte("next ")); rotating {
		parsed.next = new(seed)
		digits, text, _ = bytes.Cut(rest, []byte("\n"))
		ok = ok && decodeHex(parsed.next[:], digits)
	}
	var err error
	parsed.keys, err = ParseKeys(text)
	return parsed, ok && err == nil
}

// Keys returns the ledger's public keys, past and present.
func (l *Ledger) Keys() (keys Keys, err error) {
	err = l.locked(func(s *store) error {
		secret, err := s.loadSecret()
		keys = secret.keys
		return err
	})
	return keys, err
}
