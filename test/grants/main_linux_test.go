// Package grants_test runs real clients through Airlock's grants, against TLS
// servers of its own, in a network namespace with no way out.
package grants_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

const token = "host-sentinel/token+0123"

// searchInside counts the variables, files and processes that hold the token, by a pattern that does not match itself.
const searchInside = `printf 'found=%s.' $( { env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
	find "$HOME" /tmp /etc -type f -exec cat {} +; } 2>/dev/null | grep -ac 'host-[s]entinel')`

// A world is a user, and the servers that they trust.
type world struct {
	*testenv.User
	t         testing.TB
	authority *egress.Authority

	mu  sync.Mutex
	log []string // as in "GET host/path?query token"
}

func newWorld(t testing.TB) *world {
	testenv.Network(t)
	authority, err := egress.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	w := &world{User: testenv.NewUser(t), t: t, authority: authority}
	ca := w.Write(w.Home+"/ca.pem", string(authority.PEM()))
	w.Env = append(w.Env, "SSL_CERT_FILE="+ca, "GIT_SSL_CAINFO="+ca)
	return w
}

func hasToken(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	return password == token || r.Header.Get("Authorization") == "Bearer "+token || r.Header.Get("X-Key") == token
}

func (w *world) serve(host string, port uint16, handler http.HandlerFunc) {
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0)}
	server.Handler = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		line := r.Method + " " + host + r.RequestURI
		if hasToken(r) {
			line += " token"
		}
		w.mu.Lock()
		w.log = append(w.log, line)
		w.mu.Unlock()
		handler(rw, r)
	})
	listener := testenv.Network(w.t).Listen(w.t, host, port)
	go func() { _ = server.Serve(tls.NewListener(listener, w.authority.TLSConfig(host))) }()
	w.t.Cleanup(func() { server.Close() })
}

// private turns away requests without the token.
func private(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if hasToken(r) {
			handler(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		http.Error(w, "log in", http.StatusUnauthorized)
	}
}

// requests returns what the servers have had since it was last called.
func (w *world) requests() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := w.log
	w.log = nil
	return all
}

func (w *world) settings(text string) { w.Write(w.Home+"/.config/airlock/config.toml", text) }

func runArgs(flags, script string) []string {
	return slices.Concat([]string{"run"}, strings.Fields(flags), []string{"--", "bash", "-c", script})
}

// inside returns all that a script and Airlock print.
func (w *world) inside(flags, script string) string {
	w.t.Helper()
	out := w.Run("airlock", runArgs(flags, script)...)
	return out.Stdout + out.Stderr
}

// works runs a script that must succeed, and find the token nowhere afterwards. Nor may Airlock have stored it.
func (w *world) works(flags, script string) string {
	w.t.Helper()
	out := w.inside(flags, "set -e\n"+script+"\nset +e\n"+searchInside)
	want(w.t, out, "found=0.")
	if stored, _ := exec.Command("grep", "-rl", "host-sentinel", w.State).Output(); len(stored) > 0 ||
		strings.Contains(out, "host-sentinel") {
		w.t.Errorf("the token is in %s or in\n%s", stored, out)
	}
	if !slices.ContainsFunc(w.requests(), func(line string) bool { return strings.HasSuffix(line, " token") }) {
		w.t.Error("no server had the token")
	}
	return out
}

type held struct{ ID, Run, Summary string }

func (w *world) held() (all []held) {
	for line := range strings.Lines(w.Must("airlock", "approve", "--json")) {
		all = append(all, held{})
		if err := json.Unmarshal([]byte(line), &all[len(all)-1]); err != nil {
			w.t.Fatal(err)
		}
	}
	return all
}

// answering runs a script, and has answer see each request that waits.
func (w *world) answering(flags, script string, answer func(held)) string {
	w.t.Helper()
	var out bytes.Buffer
	cmd := w.Command("airlock", runArgs(flags, script)...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	if !testenv.Eventually(func() bool {
		for _, request := range w.held() {
			answer(request)
		}
		return len(ended) > 0
	}) {
		w.t.Fatal("the run did not end")
	}
	<-ended
	return out.String()
}

func want(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in\n%.6000s", part, got)
		}
	}
}

// A try is a command for a script, and text that it must print.
type try struct{ command, prints string }

// tryAll runs the commands in one sandbox, where a request that waits expires at once.
func (w *world) tryAll(flags, preamble string, tries []try) {
	w.t.Helper()
	script := "exec 2>&1\n" + preamble
	for _, c := range tries {
		script += "\necho ---8---\n" + c.command
	}
	out := w.Run("airlock", runArgs(flags+" --approval-time 1ms", script)...)
	parts := strings.Split(out.Stdout, "---8---\n")
	if len(parts) != len(tries)+1 {
		w.t.Fatal(out)
	}
	for i, c := range tries {
		if !strings.Contains(parts[i+1], c.prints) {
			w.t.Errorf("%s\nprinted no %q in\n%.2000s", c.command, c.prints, parts[i+1])
		}
	}
}
