package broker_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/broker/filter"
	"github.com/airlock/airlock/internal/broker/filter/filtertest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestInitWritesAWorkingExample(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "curl")
	u := testenv.NewUser(t)
	steps := u.Run("airlock-broker", "init", "shop").Stderr
	config := strings.Replace(u.Read("shop/broker.toml"), ":7400", ":0", 1)
	u.Write("shop/broker.toml", config)
	if again := u.Run("airlock-broker", "init", "shop"); again.Code != 125 || u.Read("shop/broker.toml") != config {
		t.Errorf("a second init: %+v", again)
	}
	s := serve(t, u)
	if second := u.Run("airlock-broker", "serve", "--config", "shop/broker.toml"); second.Code != 125 || !strings.Contains(second.Stderr, "another broker") {
		t.Errorf("a second broker: %+v", second)
	}

	var last string
	for line := range strings.Lines(steps) {
		if strings.Contains(line, "curl") {
			last = u.Must("sh", "-c", "cd shop &&"+strings.ReplaceAll(line, "http://127.0.0.1:7400", s.url))
		}
	}
	if want := `"from":"reader","body":{"order_id":"ORD-123456","cents":500,"reason":"LATE"},"labels":[]`; !strings.Contains(last, want) {
		t.Errorf("got %s", last)
	}
	if receipts := u.Must("airlock", "receipts", "--json"); strings.Count(receipts, "\n") != 3 || !strings.Contains(receipts, "broker-receive") {
		t.Errorf("receipts:\n%s", receipts)
	}
	u.Must("airlock", "verify-chain")
	if status := s.stop(syscall.SIGTERM); status != 0 {
		t.Errorf("exit %d", status)
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	u := newShop(t, minimal)
	u.Write("next.proto", strings.Replace(refundSchema, "note = 2", "note = 2 [(buf.validate.field).string.max_len = 2]", 1))
	u.Write("broken.proto", "syntax = \"proto3\";\nmessage {")
	u.Write("loop.wasm", string(filtertest.Module(filtertest.Loop, "")))
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"check --config shop/broker.toml", 0, "is sound"},
		{"check", 125, "hint: airlock-broker init"},
		{"serve --config shop/refund.proto", 125, "refund.proto:"},
		{"schema check shop/refund.proto", 0, "only max_bytes limits it"},
		{"schema check --config shop/broker.toml --json", 0, `{"field":"cents","type":"int32","bits":31,"unbounded":false}`},
		{"schema check next.proto --max-bits 72", 0, "71.2 bits"},
		{"schema check next.proto --max-bits 71", 1, "more than 71 bits"},
		{"schema check next.proto --max-bits NaN", 125, "from 0 up"},
		{"schema check next.proto --message Refund", 125, "one of: shop.Refund"},
		{"schema check broken.proto", 125, "broken.proto:2:9"},
		{"schema compat next.proto shop/refund.proto", 0, "lost the rule"},
		{"schema compat shop/refund.proto next.proto --json", 1, `"compatible":false`},
		{"schema compat next.proto", 125, "missing"},
		{"schema chek", 125, `"chek"`},
		{"filter run loop.wasm --fuel 1000", 1, "filter_fuel"},
		{"filter run next.proto", 125, "not a WebAssembly module"},
		{"token --json", 0, `"token_sha256"`},
		{"diode send --to 127.0.0.1:1", 125, "diode key FILE"},
		{"diode key next.proto", 125, "exists"},
		{"diode receive --listen 127.0.0.1:0 --out in --key next.proto", 125, "not a key"},
	} {
		if out := u.Run("airlock-broker", strings.Fields(c.args)...); out.Code != c.status || !strings.Contains(out.Stdout+out.Stderr, c.want) {
			t.Errorf("%s: got %+v, want %d and %q", c.args, out, c.status, c.want)
		}
	}
}

func TestTheDiodeSkipsNoReceiptInSilence(t *testing.T) {
	t.Parallel()
	u := newShop(t, minimal)
	serve(t, u).stop(os.Kill) // its start has a receipt
	u.Must("airlock-broker", "diode", "key", "link.key")
	u.Write("payer.token", "payer")
	far, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	defer far.Close()
	send := func(flags string, status int, want string) {
		t.Helper()
		out := u.Run("airlock-broker", strings.Fields("diode send --once --key link.key --to "+far.LocalAddr().String()+" "+flags)...)
		if out.Code != status || !strings.Contains(out.Stdout+out.Stderr, want) {
			t.Errorf("%s: got %+v, want %d and %q", flags, out, status, want)
		}
	}
	send("--ledger-from 99", 125, "the ledger has 1 receipts")
	send("--repeat 101", 125, "at most 100")
	send("--ledger-from 0 --no-ledger --token-file payer.token --broker http://a.invalid", 125, "not both")
	send("", 0, "and 1 receipts")
	check(t, os.RemoveAll(u.State+"/ledger"))
	send("", 125, "cut or replaced")
	send("--ledger-from 0", 0, "and 0 receipts")
}

func TestHangupLoadsTheRedactor(t *testing.T) {
	t.Parallel()
	u := newShop(t, minimal)
	s := serve(t, u)
	redactor := filtertest.Build(t, "github.com/airlock/airlock/examples/redactor")
	u.Write("shop/redactor.wasm", string(redactor))
	pinned := minimal + "[[channel.refunds.filter]]\nmodule = \"redactor.wasm\"\nsha256 = %q\n"

	u.Write("shop/broker.toml", fmt.Sprintf(pinned, filter.Digest(nil)))
	check(t, s.cmd.Process.Signal(syscall.SIGHUP))
	s.await("not reloaded.*not the pinned one")
	u.Write("shop/broker.toml", fmt.Sprintf(pinned, filter.Digest(redactor)))
	check(t, s.cmd.Process.Signal(syscall.SIGHUP))
	s.await("msg=reloaded")

	// The key is made up, and spelled with an escape. The message is as long as one may be.
	padding := strings.Repeat("a b ", 16_000)
	_, err := s.as("reader").Send(t.Context(), "refunds", []byte(`{"cents":1,"note":"`+padding+`\u0041KIA`+strings.Repeat("X", 16)+`!"}`), "")
	check(t, err)
	if got := s.drain(); len(got) != 1 || string(got[0].Body) != `{"cents":1,"note":"`+padding+`[REDACTED]!"}` {
		t.Errorf("got %.200s", got[0].Body)
	}

	// The default fuel is enough for whatever only looks like the start of a secret.
	for _, word := range []string{"g-", "gh-", "ghp-", "gi_", "A.", "sk- ", "eyJ ", "-"} {
		if _, err := s.as("reader").Send(t.Context(), "refunds", []byte(`{"cents":1,"note":"`+strings.Repeat(word, 65_500/len(word))+`"}`), ""); err != nil {
			t.Errorf("%q over and over: %v", word, err)
		}
	}
}

// A filter in Go asks for the time, randomness and a file, twice.
func TestAFilterSeesNothingOfTheWorld(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("probe.wasm", string(filtertest.Build(t, "./testdata/probe")))
	u.Write("sentinel", "here")
	first, second := u.Run("airlock-broker", "filter", "run", "probe.wasm"), u.Run("airlock-broker", "filter", "run", "probe.wasm")
	if first != second || !strings.HasPrefix(first.Stdout, "year 1970, file false, variables 0, random ") {
		t.Errorf("got %+v\nand %+v", first, second)
	}
}
