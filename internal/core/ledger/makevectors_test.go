package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"
)

const vectorLog = "airlock/vectors"

var (
	oldKey, newKey, strangeKey = newSigner(seed{1}), newSigner(seed{2}), newSigner(seed{3})

	firstKeys = Keys{log: vectorLog, periods: []keyPeriod{{key: oldKey.public}}}
	bothKeys  = firstKeys.with(keyPeriod{key: newKey.public, from: 4})
)

// A history is receipts at fixed times, signed by whomever a test says.
type history []Receipt

func (h history) add(by *signer, entries ...Entry) history {
	for _, entry := range entries {
		r := must(entry.draft())
		r.Log, r.Index, r.Time = vectorLog, int64(len(h)), time.Date(2026, 1, 2, 3, 4, len(h), 5e6, time.UTC)
		if len(h) > 0 {
			r.Prev = h[len(h)-1].Hash
		}
		r, _ = parse(resign(r, by))
		h = append(slices.Clip(h), r)
	}
	return h
}

func rotationTo(key string) Entry {
	return Entry{Kind: KindRotation, Decision: "rotated", Context: map[string]any{"next_key": key}}
}

func (h history) String() string {
	var export strings.Builder
	for _, r := range h {
		fmt.Fprintf(&export, "%s\n", r.line)
	}
	return export.String()
}

// ledger returns a real ledger that holds h, and signs next with by.
func (h history) ledger(t testing.TB, keys Keys, by *signer) *Ledger {
	l := newLedger(t, 0)
	check(os.WriteFile(l.file(logFile), []byte(h.String()), 0o600))
	check((&store{dir: l.dir}).saveSecret(secret{seed: by.seed, keys: keys}))
	return l
}

func testWitness(n byte) noteSigner {
	s := newSigner(seed{'w', n})
	return noteSigner{noteKey{name: fmt.Sprintf("w%d.invalid", n), algorithm: algorithmCosignature, key: s.public}, s}
}

// cosignature returns the line with which witness n answers for c.
func cosignature(n byte, c Checkpoint) string {
	const at = 1767323045
	w := testWitness(n)
	signature := w.signer.sign(fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", at, c.text()))
	raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, w.KeyHash()), at)
	return fmt.Sprintf("— %s %s\n", w.name, base64.StdEncoding.EncodeToString(append(raw, signature[:]...)))
}

func cosignedBy(c Checkpoint, witnesses ...byte) Checkpoint {
	for _, n := range witnesses {
		c.Note += cosignature(n, c)
	}
	return c
}

// signedAsItIs edits a receipt's text and then makes its hash and signature fit,
// so that only a verifier that checks the encoding refuses it.
func signedAsItIs(r Receipt, old, edited string) string {
	body := strings.Replace(string(r.encode(nil, false)), old, edited, 1)
	r.Hash = sha256.Sum256([]byte(body))
	r.signature = oldKey.sign(r.signedMessage())
	return strings.Replace(string(r.encode(nil, true)), old, edited, 1)
}

// withOrderAdded returns the twin of r's signature that lax Ed25519 accepts.
func withOrderAdded(r Receipt) string {
	order, _ := new(big.Int).SetString("7237005577332262213973186563042994240857116359379907606001950938285454250989", 10)
	s := r.signature[32:]
	slices.Reverse(s)
	order.Add(order, new(big.Int).SetBytes(s)).FillBytes(s)
	slices.Reverse(s)
	return string(r.encode(nil, true))
}

func makeVectors(t testing.TB) []vector {
	rich := Entry{Kind: "exec", Decision: "deny", Subject: map[string]string{"code": Digest(nil)}, Context: map[string]any{
		"10": true, "9": nil, "__proto__": []any{maxInteger, -maxInteger, map[string]any{}}, "mode": "replay_compromised", "text": awkward,
	}}
	early := history{}.add(oldKey, sampleEntry(0), rich, sampleEntry(2))
	whole := early.add(oldKey, rotationTo(newKey.public.String())).add(newKey, sampleEntry(4), sampleEntry(5), sampleEntry(6))
	vectors := slices.Concat(receiptVectors(whole), chainVectors(t, whole), proofVectors(t, whole))
	for i := range vectors {
		v := &vectors[i]
		if v.Intact = v.Cause == ""; v.Keys == "" {
			v.Keys = bothKeys.String()
		}
		if v.Quorum > 0 {
			v.Witnesses = []string{testWitness(1).String(), testWitness(2).String(), testWitness(3).String()}
		}
	}
	return vectors
}

func named(check string, vectors []vector) []vector {
	for i := range vectors {
		vectors[i].Check = check
	}
	return vectors
}

func receiptVectors(h history) []vector {
	line := string(h[0].line)
	edit := func(old, edited string) string { return strings.Replace(line, old, edited, 1) }
	rehashed, otherLog := h[0], h[0]
	rehashed.Decision, otherLog.Log = "deny", "airlock/other"
	rehashed.Hash = rehashed.contentHash()
	signature := fmt.Sprintf("%x", h[0].signature)
	deep := func(depth int) string { return strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) }
	var indented bytes.Buffer
	check(json.Indent(&indented, h[0].line, "", "  "))

	vectors := []vector{
		{Name: "plain", Input: line, Keys: firstKeys.String()},
		{Name: "every kind of value", Input: string(h[1].line)},
		{Name: "nested to the limit", Input: signedAsItIs(h[0], `"native"`, deep(maxDepth))},
		{Name: "BOM, CRLF and blank lines", Input: "\ufeff\r\n" + line + "\r\n \t\n"},
		{Name: "a rotation", Input: string(h[3].line)},
		{Name: "after a rotation", Input: string(h[4].line)},
		{Name: "empty", Input: "\n", Cause: CauseEncoding},
		{Name: "cut off", Input: line[:len(line)-1], Cause: CauseEncoding},
		{Name: "indented", Input: indented.String(), Cause: CauseEncoding},
		{Name: "a space after it", Input: line + " \n", Cause: CauseEncoding},
		{Name: "a lone CR after it", Input: line + "\r", Cause: CauseEncoding},
		{Name: "two receipts", Input: h[:2].String(), Cause: CauseEncoding},
		{Name: "upper-case hex", Input: edit(signature, strings.ToUpper(signature)), Cause: CauseEncoding},
		{Name: "decision changed", Input: edit("allow", "deny"), Cause: CauseHash},
		{Name: "context changed", Input: edit("native", "gvisor"), Cause: CauseHash},
		{Name: "time changed", Input: edit("2026", "2025"), Cause: CauseHash},
		{Name: "changed and hashed again", Input: string(rehashed.encode(nil, true)), Cause: CauseSignature},
		{Name: "signature of another receipt", Input: edit(signature, fmt.Sprintf("%x", h[1].signature)), Cause: CauseSignature},
		{Name: "signature with the group order added", Input: withOrderAdded(h[0]), Cause: CauseSignature},
		{Name: "signed by a stranger", Input: string(resign(h[0], strangeKey)), Cause: CauseKey},
		{Name: "of another ledger", Input: string(resign(otherLog, oldKey)), Cause: CauseKey},
		{Name: "after a rotation, with the first key only", Input: string(h[4].line), Keys: firstKeys.String(), Cause: CauseKey},
		{Name: "old key after its rotation", Input: string(resign(h[4], oldKey)), Cause: CauseKey},
		{Name: "new key before its time", Input: string(resign(h[3], newKey)), Cause: CauseKey},
		{Name: "a quorum for a bare receipt", Input: line, Quorum: 2, Cause: CauseQuorum},
	}
	for _, c := range [][3]string{
		{"a space", `"n":0`, `"n": 0`},
		{"members out of order", `"n":0,"tier":"native"`, `"tier":"native","n":0`},
		{"a member twice", `"n":0`, `"n":0,"n":0`},
		{"an unknown member", `,"time"`, `,"the":0,"time"`},
		{"a missing member", `,"kind":"exec"`, ``},
		{"a JSON escape", `native`, `n\u0061tive`},
		{"a needless percent escape", `native`, `n%61tive`},
		{"a lower-case percent escape", `native`, `%c3%a9`},
		{"a bare percent sign", `native`, `100%`},
		{"a bare ampersand", `native`, `a&b`},
		{"text that is not ASCII", `native`, `é`},
		{"a fraction", `"n":0`, `"n":0.5`},
		{"an exponent", `"n":0`, `"n":1e3`},
		{"minus zero", `"n":0`, `"n":-0`},
		{"too large an integer", `"n":0`, `"n":9007199254740992`},
		{"a negative index", `"index":0`, `"index":-1`},
		{"a number in the subject", `"subject":{`, `"subject":{"a":1,`},
		{"nested past the limit", `"native"`, deep(maxDepth + 1)},
		{"a day that there is not", `01-02T`, `02-30T`},
		{"a time without milliseconds", `.005Z`, `Z`},
		{"version 2", `"version":1`, `"version":2`},
	} {
		vectors = append(vectors, vector{Name: "signed with " + c[0], Input: signedAsItIs(h[0], c[1], c[2]), Cause: CauseEncoding})
	}
	return named("receipt", vectors)
}

func chainVectors(t testing.TB, h history) []vector {
	first, at := firstKeys.String(), func(i int64) *int64 { return &i }
	checkpoint := must(h.ledger(t, bothKeys, newKey).Checkpoint())
	early := must(h[:3].ledger(t, firstKeys, oldKey).Checkpoint())
	empty := must(history{}.ledger(t, firstKeys, oldKey).Checkpoint())
	rewritten := h[:1].add(oldKey, sampleEntry(7), sampleEntry(8))
	byOldKey := must(note.Sign(&note.Note{Text: checkpoint.text()}, noteSigner{bothKeys.noteKey(oldKey.public), oldKey}))
	hijacked := h[:3].add(oldKey, rotationTo(strangeKey.public.String())).add(strangeKey, sampleEntry(4))
	return named("chain", []vector{
		{Name: "whole", Input: h.String(), Checkpoint: checkpoint.Note},
		{Name: "a rotation followed from the first key", Input: h.String(), Keys: first, Checkpoint: checkpoint.Note},
		{Name: "longer than its checkpoint", Input: h.String(), Checkpoint: early.Note},
		{Name: "ending in a rotation", Input: h[:4].String(), Keys: first, Checkpoint: must(h[:4].ledger(t, bothKeys, newKey).Checkpoint()).Note},
		{Name: "empty, as its checkpoint says", Checkpoint: empty.Note},
		{Name: "BOM, CRLF and blank lines", Input: "\ufeff" + strings.ReplaceAll(h[:2].String(), "\n", "\r\n\r\n")},
		{Name: "truncated, with no checkpoint to show it", Input: h[:2].String()},
		{Name: "two of three witnesses", Input: h[:3].String(), Checkpoint: cosignedBy(early, 3, 1, 9).Note, Quorum: 2},
		{Name: "empty", Cause: CauseTruncated, Index: at(0)},
		{Name: "one changed", Input: strings.Replace(h[:3].String(), "deny", "allow", 1), Cause: CauseHash, Index: at(1)},
		{Name: "one torn", Input: h[:2].String() + h[2:3].String()[:99], Cause: CauseEncoding, Index: at(2)},
		{Name: "the first dropped", Input: h[1:3].String(), Cause: CauseOrder, Index: at(0)},
		{Name: "one dropped", Input: history{h[0], h[2]}.String(), Cause: CauseOrder, Index: at(1)},
		{Name: "two swapped", Input: history{h[0], h[2], h[1]}.String(), Cause: CauseOrder, Index: at(1)},
		{Name: "one repeated", Input: history{h[0], h[1], h[1]}.String(), Cause: CauseOrder, Index: at(2)},
		{Name: "spliced from another history", Input: history{h[0], h[1], rewritten[2]}.String(), Cause: CauseLink, Index: at(2)},
		{Name: "continued by a stranger", Input: h[:1].add(strangeKey, sampleEntry(1)).String(), Cause: CauseKey, Index: at(1)},
		{Name: "old key after its rotation", Input: h[:4].add(oldKey, sampleEntry(4)).String(), Keys: first, Cause: CauseKey, Index: at(4)},
		{Name: "old key with the rotation left out", Input: h[:3].add(oldKey, sampleEntry(3), sampleEntry(4)).String(), Cause: CauseKey, Index: at(4)},
		{Name: "a rotation that the key file contradicts", Input: hijacked.String(), Cause: CauseKey, Index: at(3)},
		{Name: "a rotation signed by the key that it names", Input: h[:1].add(strangeKey, rotationTo(strangeKey.public.String())).String(), Keys: first, Cause: CauseKey, Index: at(1)},
		{Name: "a rotation to no key", Input: h[:1].add(oldKey, rotationTo("none")).String(), Keys: first, Cause: CauseKey, Index: at(1)},
		{Name: "truncated", Input: h[:2].String(), Checkpoint: early.Note, Cause: CauseTruncated, Index: at(2)},
		{Name: "truncated before the rotation to its checkpoint's key", Input: h[:2].String(), Keys: first, Checkpoint: checkpoint.Note, Cause: CauseCheckpoint},
		{Name: "rewritten and signed again", Input: rewritten.String(), Checkpoint: early.Note, Cause: CauseHistory},
		{Name: "checkpoint with its size changed", Input: h[:2].String(), Checkpoint: strings.Replace(early.Note, "\n3\n", "\n2\n", 1), Cause: CauseCheckpoint},
		{Name: "checkpoint with no signature", Input: h[:3].String(), Checkpoint: early.text(), Cause: CauseCheckpoint},
		{Name: "checkpoint by the old key after its rotation", Input: h.String(), Checkpoint: string(byOldKey), Cause: CauseCheckpoint},
		{Name: "one of three witnesses", Input: h[:3].String(), Checkpoint: cosignedBy(early, 2, 9).Note, Quorum: 2, Cause: CauseQuorum},
		{Name: "one witness twice", Input: h[:3].String(), Checkpoint: cosignedBy(early, 2, 2).Note, Quorum: 2, Cause: CauseQuorum},
		{Name: "a cosignature of another checkpoint", Input: h[:3].String(), Checkpoint: cosignedBy(early, 1).Note + cosignature(2, checkpoint), Quorum: 2, Cause: CauseQuorum},
		{Name: "a quorum with no checkpoint", Input: h[:3].String(), Quorum: 2, Cause: CauseQuorum},
	})
}

func proofVectors(t testing.TB, h history) []vector {
	l, first := h.ledger(t, bothKeys, newKey), firstKeys.String()
	checkpoint := cosignedBy(must(l.Checkpoint()), 1, 2)
	prove := func(index int64, edit func(*Proof)) string {
		proof := must(l.Prove(index, checkpoint))
		edit(&proof)
		return string(must(json.Marshal(proof)))
	}
	asItIs := func(*Proof) {}
	lone := h[:1].ledger(t, firstKeys, oldKey)
	return named("proof", []vector{
		{Name: "the first receipt", Input: prove(0, asItIs), Quorum: 2},
		{Name: "the last receipt", Input: prove(6, asItIs)},
		{Name: "the only receipt", Input: string(must(json.Marshal(must(lone.Prove(0, must(lone.Checkpoint()))))))},
		{Name: "after a rotation, from the first key", Input: prove(5, asItIs), Keys: first, Quorum: 2},
		{Name: "indented", Input: string(must(json.MarshalIndent(must(l.Prove(1, checkpoint)), "", " ")))},
		{Name: "too few witnesses", Input: prove(0, asItIs), Quorum: 3, Cause: CauseQuorum},
		{Name: "receipt changed", Input: strings.Replace(prove(0, asItIs), "allow", "deny", 1), Cause: CauseHash},
		{Name: "a signed receipt that is not in the tree", Input: prove(2, func(p *Proof) { p.Receipt = h[:2].add(oldKey, sampleEntry(9))[2] }), Cause: CauseHistory},
		{Name: "path changed", Input: prove(2, func(p *Proof) { p.Inclusion[1][0] ^= 1 }), Cause: CauseHistory},
		{Name: "path too short", Input: prove(2, func(p *Proof) { p.Inclusion = p.Inclusion[:2] }), Cause: CauseHistory},
		{Name: "path too long", Input: prove(2, func(p *Proof) { p.Inclusion = append(p.Inclusion, Hash{}) }), Cause: CauseHistory},
		{Name: "rotation left out", Input: prove(5, func(p *Proof) { p.Rotations = []Receipt{} }), Keys: first, Cause: CauseKey},
		{Name: "rotation by a stranger", Input: prove(5, func(p *Proof) { p.Rotations[0].line = resign(h[3], strangeKey) }), Keys: first, Cause: CauseKey},
		{Name: "checkpoint changed", Input: prove(0, func(p *Proof) { p.Checkpoint = strings.Replace(p.Checkpoint, "\n7\n", "\n8\n", 1) }), Cause: CauseCheckpoint},
		{Name: "a miscased member", Input: strings.Replace(prove(0, asItIs), "inclusion", "Inclusion", 1), Cause: CauseEncoding},
		{Name: "version 2", Input: prove(0, func(p *Proof) { p.Version = 2 }), Cause: CauseEncoding},
	})
}
