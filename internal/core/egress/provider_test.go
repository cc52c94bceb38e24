package egress

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/airlock/airlock/internal/core/timeline"
)

const (
	dummyKey    = "sk-dummy-0123456789abcdef"
	providerURL = "http://model.airlock.internal"
)

func withProvider(upstream string) Config {
	headers := func() (http.Header, error) { return http.Header{"x-api-key": {dummyKey}}, nil }
	return Config{Policy: Policy{Locked: true}, Providers: []Provider{{Name: "model", Upstream: upstream, Headers: headers, LoginHint: "log in again"}}}
}

func TestKeyGoesToTheProviderAlone(t *testing.T) {
	config := withProvider("http://127.0.0.1:9000/gateway/v1/")
	config.Allow = []string{"other.test"}
	w := newWorld(t, config)
	seen := make(chan string, 8)
	log := func(rw http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprint(r.Host, r.RequestURI, " ", r.Header)
		if strings.HasSuffix(r.URL.Path, "/moved") {
			http.Redirect(rw, r, "http://other.test/", http.StatusTemporaryRedirect)
		}
	}
	w.serveHTTP("127.0.0.1:9000", log)
	w.serveHTTP(publicAddr+":80", log)

	header := http.Header{"X-Api-Key": {"placeholder"}, "Authorization": {"Bearer someone-elses"}, "Anthropic-Version": {"1"}}
	contains(t, fetch(t, w.client(), http.MethodPost, config.Providers[0].BaseURL()+"/messages?beta=true", header), "200")
	got := <-seen
	contains(t, got, "127.0.0.1:9000/gateway/v1/messages?beta=true", "X-Api-Key:["+dummyKey+"]", "Anthropic-Version:[1]")
	if strings.Contains(got, "placeholder") || strings.Contains(got, "someone-elses") {
		t.Errorf("the sandbox's own credentials went out: %s", got)
	}
	if event := w.last(timeline.Connect, "127.0.0.1"); event.Flagged || event.Port != 9000 {
		t.Errorf("%+v", event)
	}

	w.get(providerURL + "/moved")
	if <-seen; strings.Contains(<-seen, dummyKey) {
		t.Error("the key followed a redirect")
	}
	conn := w.connect("model.airlock.internal:80")
	exchange(t, conn, bufio.NewReader(conn), "GET http://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n")
	contains(t, <-seen, "127.0.0.1:9000/gateway/v1/")
	contains(t, w.get("http://127.0.0.1:9000/"), "403")
}

func TestKeyIsNotLentToOtherPaths(t *testing.T) {
	w := newWorld(t, withProvider("http://127.0.0.1:9000/v1"))
	for _, path := range []string{"/../admin", "/%2e%2e/admin", "/%252e%252e/admin", "/a/..%2f..", "/organization/admin_api_keys", "//Organizations", "/api/oauth/x", "/realtime/client_secrets"} {
		contains(t, w.get(providerURL+path), "403", "permission_error")
	}
	contains(t, fetch(t, w.client(), http.MethodTrace, providerURL, nil), "403")
	contains(t, fetch(t, w.client(), http.MethodGet, providerURL, http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}), "426")
	if w.dialled() != nil {
		t.Errorf("dialled %v", w.dialled())
	}
}

func TestAnswersStream(t *testing.T) {
	authority := newAuthority(t)
	w := newWorld(t, withProvider("https://api.model.test"), "NODE_EXTRA_CA_CERTS="+pemFile(t, authority.PEM()))
	next := make(chan struct{})
	w.serveTLS(publicAddr+":443", "api.model.test", authority, func(rw http.ResponseWriter, _ *http.Request) {
		for i := range 3 {
			fmt.Fprintf(rw, "data: %d sk\n", i)
			rw.(http.Flusher).Flush()
			<-next // the client has to see this event before the next is sent
		}
	})
	response, err := w.client().Get(providerURL + "/v1/messages")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reader := bufio.NewReader(response.Body)
	for i := range 3 {
		if line, err := reader.ReadString('\n'); line != fmt.Sprintf("data: %d sk\n", i) {
			t.Fatalf("got %q, %v", line, err)
		}
		next <- struct{}{}
	}
}

func TestUntrustedProviderGetsNoKey(t *testing.T) {
	w := newWorld(t, withProvider("https://api.model.test"))
	w.serveTLS(publicAddr+":443", "api.model.test", newAuthority(t), func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") })
	contains(t, w.get(providerURL), "502", "certificate")
}

func TestEchoedKeyIsMasked(t *testing.T) {
	w := newWorld(t, withProvider("http://localhost:9000"))
	w.serveHTTP("127.0.0.1:9000", func(rw http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Api-Key")
		rw.Header().Set("X-Echo", key)
		rw.WriteHeader(http.StatusEarlyHints)
		rw.Header().Set("Content-Encoding", "gzip")
		rw.Header().Set(http.TrailerPrefix+"X-Late", key)
		zipped := gzip.NewWriter(rw)
		fmt.Fprint(zipped, "bad key ", key[:9])
		_ = zipped.Flush()
		rw.(http.Flusher).Flush()
		fmt.Fprint(zipped, key[9:], "!")
		zipped.Close()
	})
	conn := w.connect("model.airlock.internal:80")
	_, _ = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: x\r\nAccept-Encoding: gzip\r\nConnection: close\r\n\r\n")
	raw, _ := io.ReadAll(conn)
	stars := strings.Repeat("*", len(dummyKey))
	contains(t, string(raw), "X-Echo: "+stars, "X-Late: "+stars, stars+"!")
	if strings.Contains(string(raw), dummyKey[:9]) {
		t.Errorf("the key came back:\n%s", raw)
	}
}

func FuzzMask(f *testing.F) {
	f.Add("aab", "aaabaab aa")
	f.Add(dummyKey, "x"+dummyKey+dummyKey[:5])
	f.Fuzz(func(t *testing.T, secret, body string) {
		if secret == "" || strings.Contains(secret, "*") {
			return
		}
		masked := &maskedBody{ReadCloser: io.NopCloser(iotest.OneByteReader(strings.NewReader(body))), secrets: secrets{[]byte(secret)}}
		got, err := io.ReadAll(masked)
		if want := strings.ReplaceAll(body, secret, strings.Repeat("*", len(secret))); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestExpiredLoginSaysWhatToDo(t *testing.T) {
	config := withProvider("http://127.0.0.1:9000")
	logins := make(chan error, 2)
	config.Providers[0].Headers = func() (http.Header, error) { return nil, <-logins }
	w := newWorld(t, config)
	w.serveHTTP("127.0.0.1:9000", func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusUnauthorized) })

	logins <- errors.New("the login has expired\nhint: run claude on the host")
	contains(t, w.get(providerURL), "401", "authentication_error", "run claude on the host")
	w.told(Login, "run claude on the host")
	logins <- nil
	contains(t, w.get(providerURL), "401")
	w.told(Login, "hint: log in again")
}

func TestProviderBehindAProxy(t *testing.T) {
	w := company(t, withProvider("http://llm.corp.test/v1"), "HTTP_PROXY=me:pw@"+proxyAddr)
	contains(t, w.get(providerURL+"/responses"), "200 proxied http://llm.corp.test/v1/responses")
}

func TestBadProvider(t *testing.T) {
	for _, upstream := range []string{"", "api.model.test", "localhost:9000", "ftp://a.test", "http://", "http://a.test:99999"} {
		if _, err := New(withProvider(upstream)); err == nil || !strings.Contains(err.Error(), "hint:") {
			t.Errorf("%q: %v", upstream, err)
		}
	}
}
