package ledger_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestTheConsolesReceiptsAreWitnessedAndNodeAgrees(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	panel := panelOfThree(t, u)
	t.Cleanup(func() { u.AwaitGone("witness courier") }) // it outlives the server, and writes in the home that is removed next
	server := u.Command("airlock", "serve", "--json", "--pool", "0")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	stdout, _ := server.StdoutPipe()
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // it is stopped when the test ends
	var console struct{ URL, Token string }
	check(t, json.NewDecoder(stdout).Decode(&console))
	call := func(method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, console.URL+path, strings.NewReader(body))
		check(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + console.Token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		check(t, err)
		return string(answer)
	}

	call("POST", "/v1/exec", `{"lang": "bash", "code": "sudo id"}`)
	if !testenv.Eventually(func() bool { return strings.Contains(call("GET", "/v1/ledger", ""), `"witnessed":1`) }) {
		t.Fatal("the receipt was never witnessed")
	}
	proof, key := u.Write("proof", call("GET", "/v1/receipts/0/proof", "")), u.Write("key", u.Must("airlock", "key"))
	node := exec.Command(testenv.Tool(t, "node"), trusting(panel, "../../internal/front/console/web/verifier/main.js", "verify", proof, "--key", key)...)
	node.Env = []string{}
	if out := testenv.Capture(t, node); out.Code != 0 || strings.Count(out.Stdout, `.invalid"`) < 2 {
		t.Errorf("under Node: %+v", out)
	}
}
