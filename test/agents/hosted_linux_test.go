package agents_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

// hosted stands for the providers and every gateway, under their real names. It
// is a proxy that answers for any host, so each test can have its own.
type hosted struct {
	*modeltest.Handler
	url string
	ca  []byte

	mu sync.Mutex
	// answers maps the ends of paths to JSON, beside the model's.
	answers map[string]string
	// renewals counts the refresh tokens that were spent. Each works once.
	renewals int
}

func newHosted(t *testing.T, respond func(modeltest.Request) modeltest.Turn) *hosted {
	testenv.Network(t) // where nothing real can be reached
	authority, err := egress.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	h := &hosted{Handler: modeltest.NewHandler(respond), ca: authority.PEM(), answers: map[string]string{
		"/wham/accounts/check": `{"accounts":[{"id":"account-7","workspace_backend_origin":"https://us.chatgpt.com",` +
			`"account_routing_override":"us"}]}`,
		"/api/web/domain_info": `{"can_fetch":true}`,
	}}
	secure := httptest.NewUnstartedServer(h)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0) // an agent that ends leaves handshakes unfinished
	secure.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		return authority.TLSConfig(hello.ServerName), nil
	}}
	secure.StartTLS()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			h.ServeHTTP(w, r)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		if server, err := net.Dial("tcp", secure.Listener.Addr().String()); err == nil {
			fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(server, client); server.Close() }()
			_, _ = io.Copy(client, server)
		}
	}))
	t.Cleanup(func() { proxy.Close(); secure.CloseClientConnections(); secure.Close() })
	h.url = proxy.URL
	return h
}

func (h *hosted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/oauth/token") {
		h.renew(w, r)
		return
	}
	for end, answer := range h.answers {
		if strings.HasSuffix(r.URL.Path, end) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answer)
			return
		}
	}
	h.Handler.ServeHTTP(w, r)
}

func (h *hosted) renew(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	time.Sleep(500 * time.Millisecond) // a program that does not wait for the answer loses the login
	h.mu.Lock()
	defer h.mu.Unlock()
	if !strings.Contains(string(body), refreshToken(h.renewals)) {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	h.renewals++
	token := chatGPTToken(time.Now().Add(8*time.Hour), fmt.Sprint("renewed", h.renewals))
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token":%q,"id_token":%[1]q,"refresh_token":%q,"expires_in":28800,"scope":"user:inference user:profile"}`,
		token, refreshToken(h.renewals))
}

func refreshToken(spent int) string { return fmt.Sprint(secret, "-refresh-", spent) }

func chatGPTToken(end time.Time, mark string) string {
	claims, _ := json.Marshal(map[string]any{"exp": end.Unix(), "https://api.openai.com/auth": map[string]string{
		"chatgpt_plan_type": "pro", "chatgpt_account_id": "account-7", "chatgpt_user_id": "user-7",
	}})
	return "e30." + base64.RawURLEncoding.EncodeToString(claims) + "." + secret + "-" + mark
}

// subscription returns the file of a login that lasts until end, its content and its access token.
func (a subject) subscription(end time.Time, plan string) (file, content, token string) {
	if token = secret + "-access"; a.name == "claude" {
		return ".claude/.credentials.json", fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":%q,"expiresAt":%d,`+
			`"scopes":["user:inference","user:profile"],"subscriptionType":%q}}`, token, refreshToken(0),
			end.UnixMilli(), plan), token
	}
	token = chatGPTToken(end, "access")
	return ".codex/auth.json", fmt.Sprintf(`{"OPENAI_API_KEY":null,"last_refresh":%q,"tokens":{"access_token":%q,"id_token":%[2]q,`+
		`"refresh_token":%q,"account_id":"account-7"}}`, time.Now().Format(time.RFC3339), token, refreshToken(0)), token
}

// user returns someone whose requests all end at h, and who has no settings yet.
func (h *hosted) user(t *testing.T, a subject) *testenv.User {
	u := a.user(t, nil)
	u.Write(u.Home+"/.codex/config.toml", "")
	ca := u.Write(u.Home+"/ca.pem", string(h.ca))
	u.Env = append(u.Env, "HTTPS_PROXY="+h.url, "HTTP_PROXY="+h.url, "SSL_CERT_FILE="+ca, "NODE_EXTRA_CA_CERTS="+ca)
	u.Must("git", "init", "-q")
	return u
}

// runWithEtc runs a command as the user. If there are files, it has a mount
// namespace of its own, in which they are added to /etc.
func runWithEtc(t *testing.T, u *testenv.User, files map[string]string, program string, args ...string) testenv.Output {
	t.Helper()
	cmd := u.Command(program, args...)
	if len(files) == 0 {
		return testenv.Capture(t, cmd)
	}
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, to lay files over /etc")
	}
	added := t.TempDir()
	for name, content := range files {
		path := filepath.Join(added, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const script = `(cd "$0" && cp /etc/resolv.conf /etc/hosts etc && mount -t overlay -o lowerdir=etc:/etc etc /etc) &&
		id=$1 && shift && exec setpriv --reuid "$id" --regid "$id" --clear-groups "$@"`
	cmd.Args = append([]string{"unshare", "--mount", "sh", "-c", script, added, fmt.Sprint(u.UID), cmd.Path},
		cmd.Args[1:]...)
	cmd.Path, cmd.SysProcAttr.Credential = testenv.Tool(t, "unshare"), nil
	return testenv.Capture(t, cmd)
}
