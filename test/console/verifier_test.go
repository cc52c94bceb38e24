package console_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/testenv"
)

func node(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "node"), args...)
	cmd.Dir, cmd.Env = "../../internal/front/console/web", []string{}
	return cmd
}

func verifyInNode(t *testing.T, args ...string) testenv.Output {
	return testenv.Capture(t, node(t, append([]string{"verifier/main.js"}, args...)...))
}

// A vector is a case of the shared set, which TestVectors gives to the Go verifier.
type vector struct {
	Name, Check, Keys, Input, Checkpoint string
	Witnesses                            []string
	Quorum                               int
	verdict
}

type verdict struct {
	Intact bool
	Cause  ledger.Cause
	Index  *int64
}

func sharedVectors(t *testing.T) []vector {
	var doc struct{ Cases []vector }
	data, err := os.ReadFile("../../internal/core/ledger/testdata/vectors.json")
	check(t, errors.Join(err, json.Unmarshal(data, &doc)))
	if len(doc.Cases) == 0 {
		t.Fatal("there are no vectors")
	}
	return doc.Cases
}

// judgeAll is a JavaScript function that gives the verifier's verdict on each vector.
const judgeAll = `async (module, vectors) => {
	const v = await import(module), verdicts = []
	for (const c of vectors) {
		const keys = await v.parseKeys(c.Keys), policy = c.Quorum ? await v.parsePolicy(c.Witnesses, c.Quorum) : undefined
		const checked = c.Check === "chain" ? v.verifyChain([c.Input], {keys, policy, checkpoint: c.Checkpoint || undefined}) : v.verifyFile(c.Input, keys, policy)
		verdicts.push(await checked.then(() => ({intact: true}), e => ({cause: e instanceof v.Fault ? e.cause : String(e), index: e.index})))
	}
	return JSON.stringify(verdicts)
}`

func judgeInNode(t *testing.T, vectors []vector) string {
	encoded, _ := json.Marshal(vectors)
	cmd := node(t, "-e", `(`+judgeAll+`)("./verifier/verify.js", JSON.parse(fs.readFileSync(0, "utf8"))).then(console.log)`)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(encoded), os.Stderr
	out, err := cmd.Output()
	check(t, err)
	return string(out)
}

func wantVerdicts(t *testing.T, vectors []vector, answer string) {
	t.Helper()
	var verdicts []verdict
	check(t, json.Unmarshal([]byte(answer), &verdicts))
	for i, v := range vectors {
		if got := verdicts[i]; got.Intact != v.Intact || got.Cause != v.Cause || v.Index != nil && (got.Index == nil || *got.Index != *v.Index) {
			t.Errorf("%s, %s: JavaScript says %+v, and Go %+v", v.Check, v.Name, got, v.verdict)
		}
	}
	t.Logf("%d cases", len(vectors))
}

func TestBothVerifiersAgreeOnTheSharedSet(t *testing.T) {
	t.Parallel()
	vectors := sharedVectors(t)
	t.Run("Node", func(t *testing.T) { wantVerdicts(t, vectors, judgeInNode(t, vectors)) })
	t.Run("Chromium", func(t *testing.T) {
		b := open(t, serve(t, newUser(t)), "gate")
		wantVerdicts(t, vectors, eval[string](b, judgeAll, "/verifier/verify.js", vectors))
	})
}

func TestBothVerifiersAgreeOnEveryChangedCharacter(t *testing.T) {
	t.Parallel()
	book, err := ledger.Open(t.TempDir())
	check(t, err)
	receipt, err := book.Append(ledger.Entry{Kind: "exec", Decision: "allow", Subject: map[string]string{"é": "%"}, Context: object{"10": -1, "9": []any{true, nil, object{}}}})
	check(t, err)
	keys, err := book.Keys()
	check(t, err)
	line := string(receipt.Line())
	var vectors []vector
	for i := range line {
		for _, piece := range []string{"", "0", " ", string(line[i] ^ 1), string(line[i] ^ 0x20), line[i:i+1] + line[i:i+1]} {
			v := vector{Name: fmt.Sprintf("%q at %d", piece, i), Check: "receipt", Keys: keys.String(), Input: line[:i] + piece + line[i+1:]}
			_, err := ledger.VerifyFile(strings.NewReader(v.Input), keys, ledger.Policy{})
			if fault, ok := errors.AsType[*ledger.Fault](err); ok {
				v.Cause = fault.Cause
			}
			v.Intact = err == nil
			vectors = append(vectors, v)
		}
	}
	wantVerdicts(t, vectors, judgeInNode(t, vectors))
}

func TestTheVerifierAsACommand(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Run("airlock", "exec", "--lang", "bash", "-c", "sudo id")
	key, receipt := u.Write("key", u.Must("airlock", "key")), u.Must("airlock", "receipts", "--json")
	for _, c := range []struct {
		file, says string
		code       int
	}{
		{u.Write("windows", "\ufeff"+strings.ReplaceAll(receipt, "\n", "\r\n\r\n")), `"intact":true`, 0},
		{u.Write("changed", strings.Replace(receipt, "deny", "pass", 1)), `"cause":"hash"`, 1},
		{filepath.Join(u.Project, "nonesuch"), "no such file", 125},
	} {
		if out := verifyInNode(t, "verify", c.file, "--key", key); out.Code != c.code || !strings.Contains(out.Stdout+out.Stderr, c.says) {
			t.Errorf("%s: %+v", c.file, out)
		}
	}
}
