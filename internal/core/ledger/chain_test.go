package ledger

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// seeded makes a property test repeat itself, unless -rapid.seed says otherwise.
func seeded(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		check(seed.Set("20260101"))
		t.Cleanup(func() { check(seed.Set("0")) })
	}
}

// Each change takes an export's lines and a place, and must be named at that place.
var changes = map[string]func(t *rapid.T, lines, rewritten [][]byte, at int) [][]byte{
	"change a byte": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		lines[at][rapid.IntRange(0, len(lines[at])-1).Draw(t, "byte")] ^= rapid.ByteMin(1).Draw(t, "bits")
		return lines
	},
	"insert a byte": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		lines[at] = slices.Insert(lines[at], rapid.IntRange(1, len(lines[at])-2).Draw(t, "byte"), rapid.Byte().Draw(t, "new"))
		return lines
	},
	"delete a byte": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		i := rapid.IntRange(0, len(lines[at])-2).Draw(t, "byte")
		lines[at] = slices.Delete(lines[at], i, i+1)
		return lines
	},
	"drop receipts": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		return slices.Delete(lines, at, rapid.IntRange(at+1, len(lines)).Draw(t, "end"))
	},
	"truncate": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		return append(lines[:at], lines[at][:rapid.IntRange(0, len(lines[at])-2).Draw(t, "keep")])
	},
	"swap two": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		other := rapid.IntRange(at+1, len(lines)-1).Draw(t, "other")
		lines[at], lines[other] = lines[other], lines[at]
		return lines
	},
	"repeat one": func(t *rapid.T, lines, _ [][]byte, at int) [][]byte {
		other := rapid.IntRange(0, len(lines)-1).Filter(func(i int) bool { return i != at }).Draw(t, "other")
		return slices.Insert(lines, at, lines[other])
	},
	"edit and hash again": func(_ *rapid.T, lines, _ [][]byte, at int) [][]byte {
		r, _ := parse(bytes.TrimSpace(lines[at]))
		r.Decision = "edited"
		r.Hash = r.contentHash()
		lines[at] = append(r.encode(nil, true), '\n')
		return lines
	},
	"sign with another key": func(_ *rapid.T, lines, _ [][]byte, at int) [][]byte {
		r, _ := parse(bytes.TrimSpace(lines[at]))
		lines[at] = append(resign(r, newSigner(seed{1})), '\n')
		return lines
	},
	"splice in another history": func(_ *rapid.T, lines, rewritten [][]byte, at int) [][]byte {
		lines[at] = rewritten[max(at, 1)]
		return lines
	},
}

func resign(r Receipt, by *signer) []byte {
	r.Key = by.public
	r.Hash = r.contentHash()
	sealAll([]*Receipt{&r}, by)
	return r.line
}

func TestAnyChangeToAnExportIsCaught(t *testing.T) {
	seeded(t)
	l := newLedger(t, 0)
	other := fork(t, l)
	must(other.Append(Entry{Kind: "exec", Decision: "rewritten"}))
	rewritten := linesOf(exported(fill(other, 9)))
	keys := must(l.Keys())
	must(fill(l, 4).Rotate())
	export, checkpoint := exported(fill(l, 4)), must(l.Checkpoint())
	trust := Trust{Keys: keys, Checkpoint: &checkpoint}
	must(VerifyChain(t.Context(), bytes.NewReader(export), trust))

	for name, change := range changes {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			lines := linesOf(bytes.Clone(export))
			last := len(lines) - 1
			if name == "swap two" {
				last--
			}
			at := rapid.IntRange(0, last).Draw(t, "receipt")
			changed := slices.Concat(change(t, lines, rewritten, at)...)
			trust := trust
			// Only a chain that was cut at the end of a line needs the checkpoint.
			if cut := bytes.HasPrefix(export, changed); !cut && rapid.Bool().Draw(t, "no checkpoint") {
				trust.Checkpoint = nil
			} else if cut && at <= 4 {
				trust.Keys = must(l.Keys()) // the rotation that would bring the checkpoint's key is gone
			}
			_, err := VerifyChain(context.Background(), bytes.NewReader(changed), trust)
			if fault, ok := errors.AsType[*Fault](err); !ok || fault.Index == nil || *fault.Index != int64(at) {
				t.Fatalf("got %v, want a fault at receipt %d", err, at)
			}
		}))
	}
}

func TestEveryChangedByteOfACheckpointFails(t *testing.T) {
	l := newLedger(t, 1)
	export, keys, signed := exported(l), must(l.Keys()), []byte(must(l.Checkpoint()).Note)
	for i := range signed {
		for _, bits := range []byte{0x01, 0x02, 0x20} {
			changed := bytes.Clone(signed)
			changed[i] ^= bits
			checkpoint, err := ParseCheckpoint(changed)
			if err == nil {
				_, err = VerifyChain(t.Context(), bytes.NewReader(export), Trust{Keys: keys, Checkpoint: &checkpoint})
			}
			_ = wantFault(t, err, CauseCheckpoint)
		}
	}
}

func TestAnExportMayBeSavedByAnyEditor(t *testing.T) {
	l := newLedger(t, 3)
	export, trust := string(exported(l)), Trust{Keys: must(l.Keys())}
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(export) {
		utf16 = binary.LittleEndian.AppendUint16(utf16, uint16(c))
	}
	want := must(l.Checkpoint()).Root
	for name, text := range map[string]string{
		"no last newline": strings.TrimSpace(export),
		"CRLF":            strings.ReplaceAll(export, "\n", "\r\n"),
		"BOM":             "\ufeff" + export,
		"blank lines":     "\n" + strings.ReplaceAll(export, "\n", "\n \t\r\n\n"),
		"UTF-16":          string(utf16),
	} {
		if report, err := VerifyChain(t.Context(), strings.NewReader(text), trust); err != nil || report.Root != want {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}

func TestACheckpointMayHaveBlankLinesAroundIt(t *testing.T) {
	want := must(newLedger(t, 1).Checkpoint())
	for _, text := range []string{strings.TrimSpace(want.Note), " \n\n" + want.Note + "\t\n\n"} {
		if got, err := ParseCheckpoint([]byte(text)); got != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	_, err := ParseCheckpoint([]byte(strings.ReplaceAll(want.Note, "\n", " \n")))
	if fault := wantFault(t, err, CauseCheckpoint); !strings.Contains(fault.Message, "space at the end of a line") {
		t.Errorf("got %v", fault)
	}
}

func TestTheFirstOfSeveralFaultsIsNamed(t *testing.T) {
	l := newLedger(t, 500) // several chunks
	lines := linesOf(exported(l))
	lines[333][5]++
	lines[499][5]++
	_, err := VerifyChain(t.Context(), bytes.NewReader(append([]byte("\n"), slices.Concat(lines...)...)), Trust{Keys: must(l.Keys())})
	if fault := wantFault(t, err, CauseEncoding); *fault.Index != 333 || fault.Line != 335 {
		t.Errorf("got %v", fault)
	}
}

func TestAnExportThatCannotBeReadGetsNoVerdict(t *testing.T) {
	l := newLedger(t, 2)
	trust := Trust{Keys: must(l.Keys())}
	broken := io.MultiReader(bytes.NewReader(exported(l)[:900]), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := VerifyChain(t.Context(), broken, trust); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a read error gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := l.Verify(ctx, trust); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	_, err := VerifyChain(t.Context(), strings.NewReader(strings.Repeat("x", 3*MaxReceipt)), trust)
	if fault := wantFault(t, err, CauseEncoding); !strings.Contains(fault.Message, "longer than") {
		t.Errorf("an endless line gave %v", err)
	}
}
