// Package ledger_test drives the ledger's commands through the real binary.
package ledger_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

// hostile is text that must neither reach a terminal nor upset a JSON tool.
const hostile = "a && b <é> \"\\\x1b[2J\u202e"

// record appends n receipts to the user's ledger, as a door would.
func record(t *testing.T, u *testenv.User, n int, decision string) {
	t.Helper()
	u.Must("airlock", "key") // so that the user makes the state folder
	l, err := ledger.Open(u.State)
	for i := 0; i < n && err == nil; i++ {
		_, err = l.Append(ledger.Entry{
			Kind: "exec", Decision: decision,
			Subject: map[string]string{"code": ledger.Digest(fmt.Append(nil, i)), hostile: hostile},
			Context: map[string]any{"mode": "replay_compromised", "note": hostile, "n": i},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	u.Own(u.State)
}

// want runs airlock, and returns all that it printed.
func want(t *testing.T, u *testenv.User, code int, says string, args ...string) string {
	t.Helper()
	out := u.Run("airlock", args...)
	if text := out.Stdout + out.Stderr; out.Code != code || !strings.Contains(text, says) {
		t.Errorf("airlock %s: exit %d, want %d and %q\n%s", strings.Join(args, " "), out.Code, code, says, text)
	}
	return out.Stdout + out.Stderr
}

// hand saves the output of one user's command as a file of another.
func hand(from, to *testenv.User, name string, args ...string) string {
	text := from.Must("airlock", args...)
	to.Write(name, text)
	return text
}

func TestAnAuditorNeedsOnlyTheExportTheKeyAndACheckpoint(t *testing.T) {
	owner, auditor := testenv.NewUser(t), testenv.NewUser(t)
	record(t, owner, 4, "allow")
	lines := strings.SplitAfter(hand(owner, auditor, "all", "receipts", "--json"), "\n")
	hand(owner, auditor, "key", "key")
	hand(owner, auditor, "key.json", "key", "--json")
	hand(owner, auditor, "checkpoint", "checkpoint")
	hand(owner, auditor, "checkpoint.json", "checkpoint", "--json")
	auditor.Write("one", lines[2])
	auditor.Write("edited", strings.Replace(lines[2], "allow", "deny", 1))
	auditor.Write("dropped", lines[0]+lines[2]+lines[3])
	auditor.Write("cut", lines[0]+lines[1])
	auditor.Write("empty", "")

	want(t, auditor, 0, "intact: receipt 2", "verify", "one", "--key", "key")
	want(t, auditor, 1, "does not match its hash", "verify", "edited", "--key", "key")
	want(t, auditor, 1, "verify-chain", "verify", "all", "--key", "key")
	want(t, auditor, 0, "intact: 4 receipts", "verify-chain", "all", "--key", "key", "--checkpoint", "checkpoint")
	want(t, auditor, 0, `{"intact":true,`, "verify-chain", "all", "--key", "key.json", "--checkpoint", "checkpoint.json", "--json")
	want(t, auditor, 1, "receipt 1 (line 2): it is missing", "verify-chain", "dropped", "--key", "key")
	want(t, auditor, 1, `"index":1,"line":2`, "verify-chain", "dropped", "--key", "key", "--json")
	want(t, auditor, 0, "cannot be noticed", "verify-chain", "cut", "--key", "key")
	want(t, auditor, 1, "receipt 2: it is missing", "verify-chain", "cut", "--key", "key", "--checkpoint", "checkpoint")
	want(t, auditor, 1, "no receipts", "verify-chain", "empty", "--key", "key")
	if _, err := os.Stat(auditor.State); err == nil {
		t.Error("verifying with --key made a state folder")
	}
	want(t, auditor, 1, "--key", "verify", "one")
	want(t, owner, 0, "intact: 4 receipts", "verify-chain")
}

func TestAWrongCallIsNeverAVerdict(t *testing.T) {
	u := testenv.NewUser(t)
	record(t, u, 1, "allow")
	hand(u, u, "one", "receipts", "--json")
	for says, args := range map[string][]string{
		"takes one file":      {"verify"},
		"no such file":        {"verify", "absent"},
		"is a directory":      {"verify-chain", "."},
		"airlock key >":       {"verify", "one", "--key", "one"},
		`key file ""`:         {"verify", "one", "--key", ""},
		"secret signing key":  {"verify", "one", "--key", u.State + "/ledger/signing-key"},
		"read the checkpoint": {"verify-chain", "--checkpoint", ""},
		"name no witnesses":   {"verify-chain", "--quorum", "2"},
		"at least 1":          {"verify-chain", "--quorum", "0"},
		"no such receipt":     {"proof", "1"},
		"cannot be negative":  {"receipts", "--last", "-1"},
	} {
		want(t, u, 125, says, args...)
	}
}

func TestAReceiptTakenOutWithOtherTools(t *testing.T) {
	u := testenv.NewUser(t)
	record(t, u, 1, "allow")
	u.Write("result.json", `{"status":"contained","receipt":`+u.Must("airlock", "receipts", "--json")+"}")
	dump := func(options string) []string {
		return []string{"python3", "-c", `import json; print(json.dumps(json.load(open("result.json"))["receipt"], ` + options + `))`}
	}
	for _, c := range []struct {
		tool []string
		code int
		says string
	}{
		{[]string{"jq", "-c", ".receipt", "result.json"}, 0, "intact"},
		{dump(`separators=(",", ":")`), 0, "intact"},
		{[]string{"jq", ".receipt", "result.json"}, 1, "reformatted"},
		{dump(""), 1, "reformatted"},
	} {
		u.Write("receipt.json", u.Must(c.tool[0], c.tool[1:]...))
		want(t, u, c.code, c.says, "verify", "receipt.json")
		cure := u.Command("airlock", "verify", "-")
		cure.Stdin = strings.NewReader(u.Must("jq", "-cS", ".", "receipt.json"))
		if out := testenv.Capture(t, cure); out.Code != 0 {
			t.Errorf("the hinted cure gave %+v", out)
		}
	}
	want(t, u, 1, "jq -c .receipt", "verify", "result.json")
}

func TestListingReceipts(t *testing.T) {
	u := testenv.NewUser(t)
	want(t, u, 0, "no receipts", "receipts")
	want(t, u, 0, "intact: 0 receipts", "verify-chain")
	record(t, u, 55, "allow")
	record(t, u, 3, hostile)
	table := want(t, u, 0, "these are the newest 50", "receipts")
	if strings.ContainsAny(table, "\x1b\u202e") || !strings.Contains(table, `<é> "\\x1b[2J\u202e`) || !strings.Contains(table, "\n8 ") || strings.Contains(table, "\n7 ") {
		t.Errorf("the table is\n%q", table)
	}
	for _, c := range []struct {
		flags []string
		want  []int64
	}{
		{[]string{"--last", "2"}, []int64{56, 57}},
		{[]string{"--decision", "allow", "-n", "1"}, []int64{54}},
		{[]string{"--search", ledger.Digest([]byte("1"))}, []int64{1, 56}},
		{[]string{"--kind", "run"}, nil},
	} {
		var got []int64
		for line := range strings.Lines(u.Must("airlock", append([]string{"receipts", "--json"}, c.flags...)...)) {
			var r ledger.Receipt
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(err)
			}
			got = append(got, r.Index)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.flags, got, c.want)
		}
	}
}

func TestOldReceiptsStayValidAfterARotation(t *testing.T) {
	u := testenv.NewUser(t)
	record(t, u, 2, "allow")
	hand(u, u, "first.pub", "key")
	hand(u, u, "old", "receipts", "--json", "--last", "1")
	hand(u, u, "early", "checkpoint")
	hand(u, u, "both.pub", "key", "rotate")
	record(t, u, 2, "allow")
	hand(u, u, "new", "receipts", "--json", "--last", "1")
	hand(u, u, "proof", "proof", "4")
	hand(u, u, "all", "receipts", "--json")

	want(t, u, 0, "intact", "verify", "old")
	want(t, u, 0, "intact", "verify", "old", "--key", "both.pub")
	want(t, u, 0, "intact", "verify", "new", "--key", "both.pub")
	want(t, u, 1, "may have been rotated", "verify", "new", "--key", "first.pub")
	want(t, u, 0, "checkpoint of 5 receipts", "verify", "proof", "--key", "first.pub")
	want(t, u, 0, `"rotations":1`, "verify-chain", "all", "--key", "first.pub", "--checkpoint", "early", "--json")
}
