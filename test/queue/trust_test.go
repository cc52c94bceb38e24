package queue_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/airlock/airlock/internal/core/ledger"
)

func TestOnlyTrustedResultsCount(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1)
	w := c.startWorker()
	u := c.newSubmitter()
	args := []string{"exec", "--remote", "--lang", "bash", "-c", "echo $((6*7))ok"}
	out := u.Run("airlock", args...)
	if expect(t, out, 125, "is not trusted"); out.Stdout != "" {
		t.Errorf("a stranger's output was shown: %q", out.Stdout)
	}
	args = append(args, "--trust", u.Write("worker.pub", "\ufeff"+strings.ReplaceAll(w.key, "\n", "\r\n")))
	expect(t, u.Run("airlock", args...), 0, "42ok")

	// Whoever runs NATS answers in the worker's place, with what it has seen.
	results, err := c.js.Stream(t.Context(), "AIRLOCK_RESULTS")
	check(t, err)
	old, err := results.GetMsg(t.Context(), 2)
	check(t, err)
	check(t, w.cmd.Process.Kill())
	book, err := ledger.Open(t.TempDir())
	check(t, err)
	keys, err := book.Keys()
	check(t, err)
	args = append(args, "--trust", u.Write("second.pub", keys.String()))
	signed := func(job []byte, output string) []byte {
		digest := ledger.Digest([]byte(`{"answer":{}}`))
		receipt, err := book.Append(ledger.Entry{Kind: "job", Decision: "done", Subject: map[string]string{"job": ledger.Digest(job), "output": digest}})
		text, _ := json.Marshal(map[string]any{"version": 1, "receipt": receipt, "output": map[string]any{"digest": digest, "size": len(output), "data": []byte(output)}})
		if err != nil {
			t.Error(err)
		}
		return text
	}
	for why, forge := range map[string]func(job []byte) []byte{
		"for another job":          func([]byte) []byte { return old.Data },
		"not intact":               func([]byte) []byte { return bytes.Replace(old.Data, []byte(`"done"`), []byte(`"dune"`), 1) },
		"has no receipt":           func([]byte) []byte { return []byte(`{"version":1}`) },
		"not a result":             func([]byte) []byte { return []byte("\x1b[2J") },
		"not those that were sent": func(job []byte) []byte { return signed(job, `{"answer":{"stdout":"eA=="}}`) },
	} {
		forger, err := c.js.Conn().Subscribe("airlock.job.*", func(job *nats.Msg) {
			if _, err := c.js.Publish(t.Context(), strings.Replace(job.Subject, "job", "result", 1), forge(job.Data)); err != nil {
				t.Error(err)
			}
		})
		check(t, err)
		check(t, c.js.Conn().Flush())
		expect(t, u.Run("airlock", args...), 125, why)
		check(t, forger.Unsubscribe())
	}
	if got := u.Must("airlock", "receipts", "--json", "--kind", "remote"); strings.Count(got, `"reject"`) != 6 || strings.Count(got, `"accept"`) != 1 {
		t.Errorf("the submitter's receipts are\n%s", got)
	}
}

func TestAMalformedJobCostsNothing(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1)
	w := c.startWorker()
	jobs := []string{
		"", "{", `{"version":2,"exec":{}}`, `{"version":1}`, `{"version":1,"exec":{},"network":"open"}`, `{"version":1,"exec":{},"judge":{}}`,
		`{"version":1,"exec":{},"parcel":{"size":-1}}`, `{"version":1,"judge":{"prefix":"../../"}}`, `{"version":1,"audit":{},"sandbox":{"isolation":"none"}}`,
	}
	for i, job := range jobs {
		_, err := c.js.Publish(t.Context(), "airlock.job."+string(rune('a'+i)), []byte(job))
		check(t, err)
	}
	w.await(t, "failed", len(jobs))
	expect(t, c.newSubmitter(w).Run("airlock", "exec", "--remote", "--lang", "bash", "-c", "echo fine"), 0, "fine")
}
