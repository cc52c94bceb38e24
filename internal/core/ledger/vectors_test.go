package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write testdata/vectors.json again, after adding a case")

const vectorsFile = "testdata/vectors.json"

// A vector is a record and the verdict that every verifier must reach on it.
// docs/formats/ledger.md describes the members.
type vector struct {
	Name       string   `json:"name"`
	Check      string   `json:"check"`
	Keys       string   `json:"keys"`
	Input      string   `json:"input"`
	Checkpoint string   `json:"checkpoint,omitempty"`
	Witnesses  []string `json:"witnesses,omitempty"`
	Quorum     int      `json:"quorum,omitempty"`

	Intact bool   `json:"intact"`
	Cause  Cause  `json:"cause,omitempty"`
	Index  *int64 `json:"index,omitempty"`
}

type vectorsDoc struct {
	Version int      `json:"version"`
	Cases   []vector `json:"cases"`
}

func storedVectors() []vector {
	var doc vectorsDoc
	check(json.Unmarshal(must(os.ReadFile(vectorsFile)), &doc))
	return doc.Cases
}

func (v vector) verify() error {
	trust := Trust{Keys: must(ParseKeys([]byte(v.Keys)))}
	if v.Quorum > 0 {
		trust.Policy = must(NewPolicy(v.Witnesses, v.Quorum))
	}
	if v.Check != "chain" {
		_, err := VerifyFile(strings.NewReader(v.Input), trust.Keys, trust.Policy)
		return err
	}
	if v.Checkpoint != "" {
		checkpoint, err := ParseCheckpoint([]byte(v.Checkpoint))
		if err != nil {
			return err
		}
		trust.Checkpoint = &checkpoint
	}
	_, err := VerifyChain(context.Background(), strings.NewReader(v.Input), trust)
	return err
}

// The stored bytes are also what keeps the format still: if this build writes
// any of them otherwise, it has broken version 1.
func TestVectors(t *testing.T) {
	made := append(must(json.MarshalIndent(vectorsDoc{Version: 1, Cases: makeVectors(t)}, "", "\t")), '\n')
	if *update {
		check(os.WriteFile(vectorsFile, made, 0o644))
	}
	if !bytes.Equal(made, must(os.ReadFile(vectorsFile))) {
		t.Errorf("%s is not what this build writes", vectorsFile)
	}
	for _, v := range storedVectors() {
		t.Run(v.Check+"/"+v.Name, func(t *testing.T) {
			err := v.verify()
			if v.Intact {
				check(err)
				return
			}
			fault := wantFault(t, err, v.Cause)
			if v.Index != nil && (fault.Index == nil || *fault.Index != *v.Index) {
				t.Errorf("got %v, want receipt %d", fault, *v.Index)
			}
		})
	}
}

// testdata/v1 was written by the first release. Its key is for tests only.
func TestALedgerOfVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	check(os.CopyFS(filepath.Join(dir, "ledger"), os.DirFS("testdata/v1")))
	l := must(Open(dir))
	if cosigned := must(l.Cosigned()); len(cosigned) != 1 || l.Extends(cosigned[0]) != nil {
		t.Errorf("cosigned: %+v", cosigned)
	}
	wantIntact(t, fill(l, 1), 8)
}

func FuzzKeys(f *testing.F) {
	for _, v := range storedVectors()[:5] {
		f.Add(v.Keys)
		f.Add(string(must(json.Marshal(must(ParseKeys([]byte(v.Keys)))))))
	}
	f.Fuzz(func(t *testing.T, text string) {
		parseSecret([]byte(secretHeader + text))
		if keys, err := ParseKeys([]byte(text)); err == nil && !strings.HasPrefix(keys.log, "#") && !strings.HasPrefix(keys.log, "{") {
			if again := must(ParseKeys([]byte(keys.String()))); again.String() != keys.String() {
				t.Errorf("%s reads back as %s", keys, again)
			}
		}
	})
}

// Whatever the record, there is a verdict.
func FuzzRecords(f *testing.F) {
	vectors := storedVectors()
	for i, v := range vectors {
		f.Add(uint8(i), v.Input, v.Checkpoint)
	}
	f.Fuzz(func(t *testing.T, i uint8, input, checkpoint string) {
		v := vectors[int(i)%len(vectors)]
		v.Input, v.Checkpoint = input, checkpoint
		if err := v.verify(); err != nil && !errors.As(err, new(*Fault)) {
			t.Error(err)
		}
	})
}
