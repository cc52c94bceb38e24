package egress

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestKeyAtTheProvidersRealName(t *testing.T) {
	for _, locked := range []bool{true, false} {
		config := withProvider("https://api.model.test/v1?code=the-secret-code&version=2025-04-01-preview")
		config.Locked = locked
		provider := &config.Providers[0]
		provider.Hosts, provider.Public = []string{"*.model.test:443"}, []string{"version"}
		provider.Paths = []string{"POST /v1/messages", "GET /oauth/profile"}
		provider.Filters = map[string]func([]byte) ([]byte, error){
			"/oauth/profile": func([]byte) ([]byte, error) { return []byte("filtered"), nil },
		}
		outer := newAuthority(t)
		w := newWorld(t, config, "SSL_CERT_FILE="+pemFile(t, outer.PEM()))
		w.serveTLS(publicAddr+":443", "eu.model.test", outer, func(rw http.ResponseWriter, r *http.Request) {
			got := r.Header.Get("X-Api-Key")
			fmt.Fprint(rw, r.Host, r.RequestURI, " real=", got == dummyKey, " ", got, r.Header.Get("Authorization"))
		})
		client := w.client()
		client.Transport.(*http.Transport).TLSClientConfig = clientOf(w.authority)
		placeholder, own := http.Header{"X-Api-Key": {Placeholder}}, http.Header{"X-Api-Key": {"own"}}
		const lent = "200 eu.model.test/v1/messages?code=***************&version=2025-04-01-preview real=true *****"

		for _, c := range []struct {
			request      string
			header       http.Header
			want, ifOpen string
		}{
			{"POST /v1/messages", placeholder, lent, ""},
			{"POST /v1/messages", http.Header{"X-Api-Key": {Placeholder}, "Authorization": {"Bearer own"}}, lent, ""},
			{"GET /oauth/profile", placeholder, "200 filtered", ""},
			{"POST /oauth/profile", placeholder, "403", ""},
			{"POST /v1/messages/../files", placeholder, "403", ""},
			{"POST /v1/messages-and-more", placeholder, "403", ""},
			{"POST /v1/messages/oauth/keys", placeholder, "403", ""},
			{"GET /v1/files", placeholder, "403", ""},
			{"GET /v1/files", nil, "locked to other hosts", "200 eu.model.test/v1/files real=false"},
			{"POST /v1/messages", own, "locked to other hosts", "200 eu.model.test/v1/messages real=false own"},
		} {
			method, path, _ := strings.Cut(c.request, " ")
			if !locked && c.ifOpen != "" {
				c.want = c.ifOpen
			}
			got := fetch(t, client, method, "https://eu.model.test"+path, c.header)
			if !strings.Contains(got, c.want) || c.want == lent && strings.Contains(got, "own") {
				t.Errorf("locked %v, %s with %v: %s", locked, c.request, c.header, got)
			}
		}
	}
}

func TestProviderFetchesNothingForALockedRun(t *testing.T) {
	for body, want := range map[string]string{
		`{"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]}`:                     "web fetch",
		`{"mcp_servers":[{"type":"url","url":"https://a.invalid","name":"a"}]}`:            "MCP server",
		`{"tools":[{"type":"mcp","server_url":"https://a.invalid"}]}`:                      "MCP server",
		`{"tools":[{"type":"web_search"}]}`:                                                "live web search",
		`{"settings":{"external_web_access":true}}`:                                        "live web search",
		`{"messages":[{"content":[{"source":{"type":"url","url":"https://a.invalid"}}]}]}`: "image or document",
		`{"messages":[{"content":[{"image_url":{"url":"https://a.invalid"}}]}]}`:           "image or document",
		`{"model":"m","type":"tool_use","input":[{"file_url":"https://a.invalid"}]}`:       "image or document",
		`{"a":NaN}`: "not JSON",

		`{"tools":[{"type":"web_search","external_web_access":false},{"type":"web_search_20250305"}]}`: "",
		`{"input":[{"image_url":"data:image/png;base64,AA"},{"text":"https://a.invalid"}]}`:            "",
		`{"content":[{"type":"tool_use","input":{"url":"https://a.invalid"}}]}`:                        "",
		`{"content":[{"type":"web_search_result","url":"https://a.invalid"}]}`:                         "",
	} {
		for encoding, data := range map[string][]byte{"": []byte(body), "zstd": zstd.EncodeTo(nil, []byte(body))} {
			r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(data))
			r.Header.Set("Content-Encoding", encoding)
			if err := checkNoFetch(r); (err == nil) != (want == "") || err != nil &&
				!strings.Contains(err.Error(), want) {
				t.Errorf("%s, encoded as %q: %v", body, encoding, err)
			}
		}
	}

	for locked, want := range map[bool]int{true: http.StatusForbidden, false: http.StatusOK} {
		config := withProvider("http://127.0.0.1:9000")
		config.Locked = locked
		w := newWorld(t, config)
		w.serveHTTP("127.0.0.1:9000", describe)
		response, err := w.client().Post(providerURL, "application/json",
			strings.NewReader(`{"tools":[{"type":"mcp"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("locked %v: %s", locked, response.Status)
		}
	}
}
