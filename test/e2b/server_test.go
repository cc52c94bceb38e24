// Package e2b_test uses airlock serve as a program does: through E2B's own SDKs,
// and by hand where those would not send what is to be tried. It runs in a
// network namespace with no way out.
package e2b_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

type server struct {
	*testenv.User
	cmd    *exec.Cmd
	stop   func() error
	client *http.Client

	URL, Token string // the console's
	E2B        struct {
		API     string `json:"api_url"`
		Sandbox string `json:"sandbox_url"`
		Key     string `json:"api_key"`
	}
}

// newUser returns a user with these settings.
func newUser(t testing.TB, settings string) *testenv.User {
	t.Helper()
	testenv.Network(t) // without the namespace, nothing runs
	u := testenv.NewUser(t)
	u.Write(filepath.Join(u.Home, ".config/airlock/config.toml"), settings)
	return u
}

func serve(t testing.TB, u *testenv.User, flags ...string) *server {
	t.Helper()
	s := &server{User: u, cmd: u.Command("airlock", append([]string{"serve", "--json", "--pool", "0"}, flags...)...)}
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
	s.cmd.Stderr, s.cmd.Cancel = os.Stderr, func() error { return s.cmd.Process.Signal(syscall.SIGTERM) }
	stdout, _ := s.cmd.StdoutPipe()
	check(t, s.cmd.Start())
	s.stop = sync.OnceValue(func() error { return errors.Join(s.cmd.Cancel(), s.cmd.Wait()) })
	t.Cleanup(func() { _ = s.stop() }) // the test's end has cancelled it
	check(t, json.NewDecoder(stdout).Decode(s))
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%.3000s", want, got)
		}
	}
}

// send makes a request with pairs of headers, and returns the status and the body as one text.
func (s *server) send(base, route, body string, headers ...string) string {
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequest(method, base+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func (s *server) api(route, body string, headers ...string) string {
	return s.send(s.E2B.API, route, body, append([]string{"X-API-Key", s.E2B.Key}, headers...)...)
}

type box struct {
	*server `json:"-"`
	ID      string `json:"sandboxID"`
	Access  string `json:"envdAccessToken"`
	Traffic string `json:"trafficAccessToken"`
	Domain  string
}

func (s *server) tryCreate(options string, headers ...string) (*box, error) {
	b := &box{server: s}
	answer, created := strings.CutPrefix(s.api("POST /v2/sandboxes", options, headers...), "201 ")
	if !created {
		return nil, errors.New(answer)
	}
	return b, json.Unmarshal([]byte(answer), b)
}

func (s *server) create(t testing.TB, options string, headers ...string) *box {
	t.Helper()
	b, err := s.tryCreate(options, headers...)
	check(t, err)
	return b
}

func (b *box) run() string { return b.ID[:8] }

func (b *box) kill() error {
	if answer := b.api("DELETE /sandboxes/"+b.ID, ""); answer != "204 " {
		return errors.New(answer)
	}
	return nil
}

func (b *box) call(route, body string, headers ...string) string {
	return b.send(b.E2B.Sandbox, route, body, append([]string{"E2b-Sandbox-Id", b.ID, "X-Access-Token", b.Access},
		headers...)...)
}

func envelope(message string) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message)))) + message
}

// sh runs a script as the SDKs do, with pairs of variables. It returns the output, and then any error.
func (b *box) sh(script string, env ...string) string {
	variables := map[string]string{}
	for i := 0; i < len(env); i += 2 {
		variables[env[i]] = env[i+1]
	}
	process := map[string]any{"cmd": "/bin/bash", "args": []string{"-l", "-c", script}, "envs": variables}
	request, _ := json.Marshal(map[string]any{"process": process, "stdin": false})
	answer := b.call("POST /process.Process/Start", envelope(string(request)), "Content-Type",
		"application/connect+json")
	rest, ok := bytes.CutPrefix([]byte(answer), []byte("200 "))
	if !ok {
		return answer
	}
	var out strings.Builder
	for len(rest) > 0 {
		var message struct {
			Error struct{ Message string }
			Event struct {
				Data struct{ Stdout, Stderr []byte }
				End  struct{ Error string }
			}
		}
		end := 5 + binary.BigEndian.Uint32(rest[1:])
		if err := json.Unmarshal(rest[5:end], &message); err != nil {
			return err.Error()
		}
		data := message.Event.Data
		out.WriteString(string(data.Stdout) + string(data.Stderr) + message.Event.End.Error + message.Error.Message)
		rest = rest[end:]
	}
	return out.String()
}
