package ledger

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyCheckpointsThatAPolicyMayNeedAreKept(t *testing.T) {
	l := newLedger(t, 0)
	for _, step := range []struct {
		cosigners []byte
		kept      []int64
	}{
		{[]byte{1, 2}, []int64{1}},
		{[]byte{1}, []int64{2, 1}},
		{[]byte{1, 3, 3}, []int64{3, 1}},
		{[]byte{3, 2, 1}, []int64{4}},
	} {
		c := must(fill(l, 1).Checkpoint())
		for _, n := range step.cosigners {
			// Witness 9 is unknown, so its line must not be kept.
			check(l.KeepCosignature(c, Witness{testWitness(n).noteKey}, []byte(cosignature(9, c)+cosignature(n, c))))
		}
		var kept []int64
		for _, c := range must(l.Cosigned()) {
			kept = append(kept, c.Size)
		}
		if !slices.Equal(kept, step.kept) {
			t.Errorf("kept %v, want %v", kept, step.kept)
		}
	}
	c := must(l.WithCosignatures(must(l.Checkpoint())))
	if len(c.signatures()) != 4 {
		t.Errorf("the checkpoint is\n%s", c.Note)
	}
	for _, answer := range []string{"", "<html>", cosignature(2, c), cosignature(1, Checkpoint{Log: c.Log})} {
		if l.KeepCosignature(c, Witness{testWitness(1).noteKey}, []byte(answer)) == nil {
			t.Errorf("%q was kept", answer)
		}
	}
}

func TestOneKeyCannotBeTwoWitnesses(t *testing.T) {
	alias := testWitness(1).noteKey
	alias.name = "alias.invalid"
	if _, err := NewPolicy([]string{testWitness(1).String(), alias.String()}, 2); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v", err)
	}
}
