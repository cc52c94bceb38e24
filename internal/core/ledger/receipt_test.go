package ledger

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/airlock/airlock/internal/base/visible"
)

const awkward = "a && b <c> \"d\" \\ 100% é \u202e \u2028 😀 \x1b[2J \n\t\x00\x7f \xff"

func TestReceiptSurvivesEmbedding(t *testing.T) {
	l := newLedger(t, 0)
	r := must(l.Append(Entry{Kind: awkward, Decision: awkward, Subject: map[string]string{awkward: awkward}, Context: map[string]any{awkward: awkward, "10": 1, "9": maxInteger}}))
	type document struct {
		Receipt Receipt `json:"receipt"`
		None    Receipt `json:"none"`
	}
	want := `{"receipt":` + string(r.Line()) + `,"none":null}`
	if got := visible.JSON(must(json.Marshal(document{Receipt: r}))); string(got) != want {
		t.Errorf("embedded as\n%s\nwant\n%s", got, want)
	}
	var back document
	check(json.Unmarshal(must(json.MarshalIndent(document{Receipt: r}, "", " ")), &back))
	if !bytes.Equal(back.Receipt.Line(), r.Line()) || back.Receipt.Kind != awkward || back.Receipt.Subject()[awkward] != awkward {
		t.Errorf("read back as %+v", back.Receipt)
	}
	var generic map[string]any
	check(json.Unmarshal(r.Line(), &generic))
	if _, err := Verify(must(json.Marshal(generic)), must(l.Keys())); err != nil {
		t.Errorf("after a trip through a map: %v", err)
	}
}

func TestContextValues(t *testing.T) {
	type finding struct {
		Rule string `json:"rule"`
		Line uint8  `json:"line"`
	}
	r := must(newLedger(t, 0).Append(Entry{Kind: "k", Decision: "d", Context: map[string]any{
		"text": awkward, "none": nil, "yes": true, "negative": -3, "fraction": 0.5, "whole": 2.0,
		"huge": int64(math.MaxInt64), "wait": time.Second, "argv": []string{"a", ""}, "findings": []finding{{"<", 7}},
	}}))
	want := map[string]any{
		"text": awkward, "none": nil, "yes": true, "negative": int64(-3), "fraction": "0.5", "whole": int64(2),
		"huge": "9223372036854775807", "wait": int64(1e9), "argv": []any{"a", ""},
		"findings": []any{map[string]any{"rule": "<", "line": int64(7)}},
	}
	if diff := cmp.Diff(want, r.Context()); diff != "" {
		t.Error(diff)
	}
}

func nested(depth int) map[string]any {
	context := map[string]any{}
	for range depth - 1 {
		context = map[string]any{"in": context}
	}
	return context
}

func TestEntriesAtAndPastTheLimits(t *testing.T) {
	l := newLedger(t, 0)
	must(l.Append(Entry{Kind: "k", Decision: "d", Context: nested(maxDepth)}))
	must(l.Append(Entry{Kind: "k", Decision: "d", Context: map[string]any{"a": strings.Repeat("x", MaxReceipt-envelopeSize-20)}}))
	for want, entry := range map[string]Entry{
		"needs a kind":     {Decision: "d"},
		"only a rotation":  {Kind: KindRotation, Decision: "d"},
		"nested more than": {Kind: "k", Decision: "d", Context: nested(maxDepth + 1)},
		"the limit is":     {Kind: "k", Decision: "d", Context: map[string]any{"a": strings.Repeat("x", MaxReceipt)}},
		"unsupported":      {Kind: "k", Decision: "d", Context: map[string]any{"a": math.NaN()}},
	} {
		if _, err := l.AppendBatch([]Entry{sampleEntry(0), entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantIntact(t, l, 2)
}

func TestEveryChangedByteOfAReceiptFails(t *testing.T) {
	l := newLedger(t, 1)
	keys := must(l.Keys())
	text := append(must(l.Append(Entry{Kind: "k", Decision: "d", Context: map[string]any{"a": []any{"é", -1, true}}})).Line(), '\n')
	must(Verify(text, keys))
	for i, original := range text {
		for _, c := range []byte{original ^ 1, original ^ 0x20, ' ', '\r'} {
			changed := bytes.Clone(text)
			if changed[i] = c; c == original {
				continue
			}
			if _, err := Verify(changed, keys); err == nil {
				t.Fatalf("byte %d as %q passed", i, c)
			}
		}
	}
}

func TestVerifyNamesTheCause(t *testing.T) {
	l := newLedger(t, 1)
	line := string(must(l.Get(0)).Line())
	var indented bytes.Buffer
	check(json.Indent(&indented, []byte(line), "", "  "))
	for _, c := range []struct{ text, want string }{
		{"\n", "only blank space"},
		{indented.String(), "reformatted"},
		{strings.ReplaceAll(line, `":`, `": `), "jq -cS"},
		{line + " ", "reformatted"},
		{strings.Replace(line, "exec", `\u0065xec`, 1), "reformatted"},
		{`{"status":"contained","receipt":` + line + "}", "jq -c .receipt"},
		{"[" + line + "]", "JSON list"},
		{line + "\n" + line, "verify-chain"},
		{line[:100], "cut off"},
		{line + "\r" + line, "carriage return"},
		{strings.Replace(line, `Z"`, `+00:00"`, 1), `after ",\"time\":"`},
		{strings.Replace(line, `"version":1`, `"version":2`, 1), "version 2"},
		{strings.Replace(line, "allow", "deny", 1), "does not match its hash"},
		{"INDEX  TIME", "receipts --json"},
		{string(must(newLedger(t, 1).Get(0)).Line()), "--key"},
	} {
		if _, err := Verify([]byte(c.text), must(l.Keys())); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestSignerAgreesWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := seed(rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "seed"))
		message := rapid.SliceOf(rapid.Byte()).Draw(t, "message")
		s, standard := newSigner(from), ed25519.NewKeyFromSeed(from[:])
		tableless := s.sign(message)
		s.uses.Store(tableWorthAfter)
		if !bytes.Equal(s.public[:], standard[32:]) || !bytes.Equal(tableless[:], ed25519.Sign(standard, message)) || s.sign(message) != tableless {
			t.Fatal("the signers differ")
		}
	})
}

// Whatever parses must be what both encoders write: it has one encoding.
func FuzzReceipt(f *testing.F) {
	l := newLedger(f, 1)
	f.Add(must(l.Get(0)).Line())
	f.Add(must(l.Append(Entry{Kind: awkward, Decision: "d", Context: map[string]any{"a": []any{nil, -1, nested(3)}, awkward: false}})).Line())
	f.Fuzz(func(t *testing.T, line []byte) {
		r, fault := parse(line)
		if fault != nil {
			return
		}
		r.context, r.subject = must(appendObject(nil, r.Context(), 0)), must(appendObject(nil, r.Subject(), 0))
		if again := r.encode(nil, true); !bytes.Equal(again, line) {
			t.Fatalf("%s\nencodes as\n%s", line, again)
		}
		if again := must(json.Marshal(must(decodeGeneric(line)))); !bytes.Equal(again, line) {
			t.Fatalf("%s\ncomes through encoding/json as\n%s", line, again)
		}
	})
}
