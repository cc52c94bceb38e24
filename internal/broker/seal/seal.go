// Package seal holds the symmetric keys with which the broker protects what it
// hands to a queue server or sends over a diode. Sealing is XChaCha20-Poly1305
// with a random nonce in front.
package seal

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/airlock/airlock/internal/base/textfile"
)

const (
	keyPrefix   = "airlock-seal-v1:"
	maxKeyBytes = 1 << 10

	// Overhead is how much longer sealing makes a text.
	Overhead = chacha20poly1305.NonceSizeX + chacha20poly1305.Overhead
)

// A Key seals and opens.
type Key struct {
	secret [chacha20poly1305.KeySize]byte
	aead   cipher.AEAD
}

// NewKey returns a random key.
func NewKey() *Key {
	var secret [chacha20poly1305.KeySize]byte
	rand.Read(secret[:])
	return fromSecret(secret)
}

func fromSecret(secret [chacha20poly1305.KeySize]byte) *Key {
	aead, err := chacha20poly1305.NewX(secret[:])
	if err != nil {
		panic(err) // only for a key of another length
	}
	return &Key{secret, aead}
}

// Text returns the content of the key's file, which is secret.
func (k *Key) Text() string { return keyPrefix + hex.EncodeToString(k.secret[:]) + "\n" }

// Fingerprint names the key, and may be shown.
func (k *Key) Fingerprint() string {
	sum := sha256.Sum256([]byte(k.Text()))
	return fmt.Sprintf("%X", sum[:6])
}

// Load reads a key's file.
func Load(path string) (*Key, error) {
	text, err := textfile.Read(path, maxKeyBytes)
	if err != nil {
		return nil, err
	}
	digits, ok := strings.CutPrefix(strings.TrimSpace(string(text)), keyPrefix)
	secret, err := hex.DecodeString(digits)
	if !ok || err != nil || len(secret) != chacha20poly1305.KeySize {
		return nil, fmt.Errorf("%s is not a key: it must hold %s and 64 hex digits", path, keyPrefix)
	}
	return fromSecret([chacha20poly1305.KeySize]byte(secret)), nil
}

// Seal appends the sealed text to out. It opens only with the same purpose.
func (k *Key) Seal(out, text []byte, purpose string) []byte {
	var nonce [chacha20poly1305.NonceSizeX]byte
	rand.Read(nonce[:])
	return k.aead.Seal(append(out, nonce[:]...), nonce[:], text, []byte(purpose))
}

// Open returns the text, if this key sealed it for this purpose.
func (k *Key) Open(sealed []byte, purpose string) ([]byte, bool) {
	if len(sealed) < Overhead {
		return nil, false
	}
	text, err := k.aead.Open(nil, sealed[:chacha20poly1305.NonceSizeX], sealed[chacha20poly1305.NonceSizeX:],
		[]byte(purpose))
	return text, err == nil
}
