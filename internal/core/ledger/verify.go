package ledger

import (
	"bytes"
	"crypto/ed25519"
	"io"

	"github.com/airlock/airlock/internal/base/textfile"
)

// Verify returns the receipt in text if it is intact and signed by the key that
// keys trust for its place. A byte order mark, a line end and blank lines may
// surround it. Its error is a [*Fault].
func Verify(text []byte, keys Keys) (Receipt, error) {
	var lines [][]byte
	for line := range bytes.Lines(textfile.Decode(text)) {
		if line = trimLine(line); line != nil {
			lines = append(lines, line)
		}
	}
	if len(lines) > 1 {
		if _, s := scanReceipt(lines[0]); !s.failed {
			return Receipt{}, faultf(CauseEncoding, "more follows the first receipt").
				hint("check several receipts with: airlock verify-chain FILE")
		}
	}
	r, fault := authenticate(bytes.Join(lines, []byte("\n")), keys)
	if fault != nil {
		return Receipt{}, fault
	}
	return r, nil
}

// Proven is what an intact receipt or proof shows.
type Proven struct {
	Receipt    Receipt     `json:"receipt"`
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"` // of a proof: it includes the receipt
	Cosigners  []string    `json:"cosigners,omitempty"`  // the policy's witnesses that cosigned it
}

// VerifyFile checks a file that holds one receipt, or the JSON of a [Proof]. Only
// a proof can satisfy a policy. If the file is not intact, the error is a [*Fault].
func VerifyFile(file io.Reader, keys Keys, policy Policy) (Proven, error) {
	text, err := io.ReadAll(io.LimitReader(file, MaxProof+1))
	if err != nil {
		return Proven{}, err
	}
	if len(text) > MaxProof {
		return Proven{}, faultf(CauseEncoding, "it is longer than the %d bytes that a receipt or a proof may have",
			MaxProof).
			hint("check an export with: airlock verify-chain FILE")
	}
	if doc := textfile.Decode(text); isProof(doc) {
		proven, fault := verifyProof(doc, keys, policy)
		if fault != nil {
			return Proven{}, fault
		}
		return proven, nil
	}
	r, err := Verify(text, keys)
	if err == nil && policy.quorum > 0 {
		return Proven{}, faultf(CauseQuorum, "it is a bare receipt, which no witness signs").
			hint("its owner can make a proof with: airlock proof INDEX")
	}
	return Proven{Receipt: r}, err
}

// trimLine takes off an LF or CRLF, and returns nil for a blank line.
func trimLine(line []byte) []byte {
	if content, ended := bytes.CutSuffix(line, []byte("\n")); ended {
		line = bytes.TrimSuffix(content, []byte("\r"))
	}
	if len(bytes.TrimLeft(line, " \t")) == 0 {
		return nil
	}
	return line
}

// authenticate makes every check that one receipt allows.
func authenticate(line []byte, keys Keys) (Receipt, *Fault) {
	r, fault := unseal(line)
	if fault == nil {
		fault = keys.check(&r)
	}
	return r, fault
}

// unseal checks a receipt against the key that it names itself. That says
// nothing until the caller has checked that the key is trusted.
func unseal(line []byte) (Receipt, *Fault) {
	r, fault := parse(line)
	switch {
	case fault != nil:
		return r, fault
	case r.contentHash() != r.Hash:
		return r, faultf(CauseHash, "its content does not match its hash, so it was changed after it was signed")
	case !ed25519.Verify(r.Key[:], r.signedMessage(), r.signature[:]):
		return r, faultf(CauseSignature, "its signature is not valid, so it was changed after it was signed")
	}
	return r, nil
}
