package ledger

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"
)

const (
	timeLayout = "2006-01-02T15:04:05.000Z"

	// signaturePrefix keeps a receipt's signature from passing for that of a
	// checkpoint, which the same key makes.
	signaturePrefix = "airlock receipt v1 "
)

// A Hash is a SHA-256 digest. As text it is lower-case hex.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Hash) UnmarshalText(text []byte) error {
	if !decodeHex(h[:], text) {
		return faultf(CauseEncoding, "a hash is not 64 lower-case hex digits")
	}
	return nil
}

// A Receipt is a signed [Entry] with its place in a ledger. Its JSON is the
// signed line, whatever is done to its fields; that of the zero Receipt is null.
type Receipt struct {
	Log      string // the name of its ledger
	Index    int64  // its place there, from 0
	Time     time.Time
	Kind     string
	Decision string
	Prev     Hash // the Hash of the receipt before it; zero for the first
	Hash     Hash // of everything but Hash and the signature
	Key      PublicKey

	signature        [ed25519.SignatureSize]byte
	subject, context []byte // encoded
	line             []byte
}

// Line returns the receipt's one valid encoding, without a newline.
func (r Receipt) Line() []byte { return bytes.Clone(r.line) }

// Context returns the entry's context. Its numbers are int64.
func (r Receipt) Context() map[string]any { return decodeMembers(r.context) }

// Subject returns the entry's subject.
func (r Receipt) Subject() map[string]string {
	subject := make(map[string]string)
	for name, value := range decodeMembers(r.subject) {
		subject[name], _ = value.(string) // the scanner admits only strings
	}
	return subject
}

func decodeMembers(object []byte) map[string]any {
	generic, _ := decodeGeneric(object) // fails only for the zero Receipt, which has no members
	members, _ := unescapeValue(generic).(map[string]any)
	return members
}

// MarshalJSON implements [json.Marshaler].
func (r Receipt) MarshalJSON() ([]byte, error) {
	if r.line == nil {
		return []byte("null"), nil
	}
	return r.Line(), nil
}

// UnmarshalJSON reads a receipt back from a document that embeds it, indented
// or not. It does not verify the receipt.
func (r *Receipt) UnmarshalJSON(doc []byte) error {
	var line bytes.Buffer
	if err := json.Compact(&line, doc); err != nil || line.String() == "null" {
		return err
	}
	parsed, fault := parse(line.Bytes())
	if fault != nil {
		return fault
	}
	*r = parsed
	return nil
}

// encode appends the receipt to out: whole if sealed, else without the hash
// and the signature, which is the form that is hashed.
func (r *Receipt) encode(out []byte, sealed bool) []byte {
	out = append(append(out, `{"context":`...), r.context...)
	out = appendString(append(out, `,"decision":`...), r.Decision)
	if sealed {
		out = appendHex(append(out, `,"hash":`...), r.Hash[:])
	}
	out = strconv.AppendInt(append(out, `,"index":`...), r.Index, 10)
	out = appendHex(append(out, `,"key":`...), r.Key[:])
	out = appendString(append(out, `,"kind":`...), r.Kind)
	out = appendString(append(out, `,"log":`...), r.Log)
	out = appendHex(append(out, `,"prev":`...), r.Prev[:])
	if sealed {
		out = appendHex(append(out, `,"signature":`...), r.signature[:])
	}
	out = append(append(out, `,"subject":`...), r.subject...)
	out = r.Time.AppendFormat(append(out, `,"time":"`...), timeLayout)
	return append(out, `","version":1}`...)
}

func appendHex(out, data []byte) []byte {
	out = hex.AppendEncode(append(out, '"'), data)
	return append(out, '"')
}

func (r *Receipt) contentHash() Hash {
	return sha256.Sum256(r.encode(make([]byte, 0, 2*envelopeSize), false))
}

// signedMessage returns what the signature covers.
func (r *Receipt) signedMessage() []byte {
	return hex.AppendEncode([]byte(signaturePrefix), r.Hash[:])
}

// parse reads a receipt, which keeps line. It checks the encoding only.
func parse(line []byte) (Receipt, *Fault) {
	r, s := scanReceipt(line)
	if s.failed {
		return Receipt{}, diagnose(line, s.pos)
	}
	return r, nil
}

func scanReceipt(line []byte) (Receipt, *scanner) {
	r := Receipt{line: line}
	s := &scanner{data: line}
	s.require(len(line) <= MaxReceipt, 0)
	s.expect(`{"context":`)
	r.context = s.object(func() { s.value(1) })
	s.expect(`,"decision":`)
	r.Decision = unescape(s.text())
	s.expect(`,"hash":`)
	s.hex(r.Hash[:])
	s.expect(`,"index":`)
	s.require(s.peek() != '-', s.pos)
	r.Index = s.integer()
	s.expect(`,"key":`)
	s.hex(r.Key[:])
	s.expect(`,"kind":`)
	r.Kind = unescape(s.text())
	s.expect(`,"log":`)
	r.Log = unescape(s.text())
	s.expect(`,"prev":`)
	s.hex(r.Prev[:])
	s.expect(`,"signature":`)
	s.hex(r.signature[:])
	s.expect(`,"subject":`)
	r.subject = s.object(func() { s.text() })
	s.expect(`,"time":`)
	r.Time = scanTime(s)
	s.expect(`,"version":1}`)
	s.require(s.pos == len(line), s.pos)
	return r, s
}

func scanTime(s *scanner) time.Time {
	start := s.pos
	text := string(s.text())
	t, err := time.Parse(timeLayout, text)
	// Parse alone would also take a comma for the point, and a one-digit hour.
	s.require(err == nil && t.Format(timeLayout) == text, start)
	return t
}
