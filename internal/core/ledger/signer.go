package ledger

import (
	"crypto/ed25519"
	"crypto/sha512"
	"slices"
	"sync"
	"sync/atomic"

	"filippo.io/edwards25519"
)

// tableWorthAfter is about how many signatures it takes for the table of
// crypto/ed25519 to pay for itself.
const tableWorthAfter = 24

type seed [ed25519.SeedSize]byte

// A signer makes Ed25519 signatures. Before its first one crypto/ed25519 builds
// a table of the base point's multiples, which costs more than all the rest of
// a short command. So the first few follow RFC 8032, section 5.1.6, with a
// constant-time multiplication that needs no table. Both ways give the same bytes.
type signer struct {
	seed   seed
	public PublicKey

	scalar   *edwards25519.Scalar
	prefix   []byte
	uses     atomic.Int64
	standard func() ed25519.PrivateKey
}

// newSigner derives the public key itself: signing under a wrong one, as read
// from a damaged file, would give the secret away.
func newSigner(from seed) *signer {
	expanded := sha512.Sum512(from[:])
	scalar, _ := edwards25519.NewScalar().SetBytesWithClamping(expanded[:32]) // fails only on another length
	return &signer{
		seed:     from,
		public:   PublicKey(timesBase(scalar)),
		scalar:   scalar,
		prefix:   expanded[32:],
		standard: sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(from[:]) }),
	}
}

func (s *signer) sign(message []byte) [ed25519.SignatureSize]byte {
	if s.uses.Add(1) > tableWorthAfter {
		return [ed25519.SignatureSize]byte(ed25519.Sign(s.standard(), message))
	}
	nonce := hashToScalar(s.prefix, message)
	commitment := timesBase(nonce)
	challenge := hashToScalar(commitment, s.public[:], message)
	response := edwards25519.NewScalar().MultiplyAdd(challenge, s.scalar, nonce)
	return [ed25519.SignatureSize]byte(slices.Concat(commitment, response.Bytes()))
}

func timesBase(scalar *edwards25519.Scalar) []byte {
	return new(edwards25519.Point).ScalarMult(scalar, edwards25519.NewGeneratorPoint()).Bytes()
}

func hashToScalar(parts ...[]byte) *edwards25519.Scalar {
	digest := sha512.Sum512(slices.Concat(parts...))
	scalar, _ := edwards25519.NewScalar().SetUniformBytes(digest[:]) // fails only on another length
	return scalar
}
