package ledger

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A PublicKey is an Ed25519 public key. As text it is lower-case hex.
type PublicKey [ed25519.PublicKeySize]byte

func (k PublicKey) String() string { return hex.EncodeToString(k[:]) }

// The signature types of c2sp.org/signed-note.
const (
	algorithmEd25519     = 0x01 // a ledger's signature
	algorithmCosignature = 0x04 // a witness's, by c2sp.org/tlog-cosignature
)

// A noteKey is a named key that signs checkpoints. It is a [note.Verifier];
// that package's own knows no cosignatures and does not give up its key.
type noteKey struct {
	name      string
	algorithm byte
	key       PublicKey
}

// parseNoteKey reads a verifier key, NAME+ID+BASE64.
func parseNoteKey(text string, algorithm byte) (noteKey, error) {
	name, rest, _ := strings.Cut(text, "+")
	_, encoded, _ := strings.Cut(rest, "+")
	raw, err := base64.StdEncoding.DecodeString(encoded)
	unfit := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	if err != nil || len(raw) != 1+len(PublicKey{}) || name == "" || strings.ContainsFunc(name, unfit) {
		return noteKey{}, errors.New("it is not a key of the form NAME+ID+BASE64")
	}
	k := noteKey{name: name, algorithm: raw[0], key: PublicKey(raw[1:])}
	switch {
	case k.String() != text:
		return noteKey{}, errors.New("its id does not fit its name and key, so part of it has changed")
	case k.algorithm != algorithm:
		return noteKey{}, fmt.Errorf("it is a key of type %d, and not %d (a ledger's is %d, a witness's %d)",
			k.algorithm, algorithm, algorithmEd25519, algorithmCosignature)
	}
	return k, nil
}

func (k noteKey) typedKey() []byte { return append([]byte{k.algorithm}, k.key[:]...) }

func (k noteKey) String() string {
	return fmt.Sprintf("%s+%08x+%s", k.name, k.KeyHash(), base64.StdEncoding.EncodeToString(k.typedKey()))
}

func (k noteKey) Name() string { return k.name }

func (k noteKey) KeyHash() uint32 {
	digest := sha256.Sum256(slices.Concat([]byte(k.name+"\n"), k.typedKey()))
	return binary.BigEndian.Uint32(digest[:])
}

func (k noteKey) Verify(text, signature []byte) bool {
	if k.algorithm == algorithmCosignature {
		const timeSize = 8
		if len(signature) < timeSize {
			return false
		}
		text = fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", binary.BigEndian.Uint64(signature), text)
		signature = signature[timeSize:]
	}
	return ed25519.Verify(k.key[:], text, signature)
}

// A noteSigner is a [note.Signer].
type noteSigner struct {
	noteKey
	signer *signer
}

func (s noteSigner) Sign(text []byte) ([]byte, error) {
	signature := s.signer.sign(text)
	return signature[:], nil
}
