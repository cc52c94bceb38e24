package image

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/airlock/airlock/internal/core/image/imagetest"
)

func TestMain(m *testing.M) {
	os.Setenv("DOCKER_CONFIG", "/nonexistent") // never the user's logins
	os.Exit(m.Run())
}

func TestPullFromARegistry(t *testing.T) {
	registry := imagetest.NewRegistry(t)
	layout, manifest := sample(t)
	name := registry.Push(t, layout.Dir, "team/app:v1")
	c := Cache{Dir: t.TempDir()}
	if image := wantFiles(t, c, name, sampleFiles); image.Digest != manifest["digest"] {
		t.Errorf("the digest is %s, want %s", image.Digest, manifest["digest"])
	}
	wantFiles(t, c, registry.Push(t, layout.Dir, "docker", "--format", "v2s2"), sampleFiles)
	index := layout.Index(layout.Image("s390x", nil, imagetest.Layer("wrong=1")), manifest)
	layout.Publish(index)
	pinned := fmt.Sprint(registry.Push(t, layout.Dir, "multi", "--all"), "@", index["digest"])
	wantFiles(t, Cache{Dir: t.TempDir()}, pinned, sampleFiles)
	wantRefusal(t, registry.Host+"/team/app:absent", "404", "check the name and the tag")

	// A tag moves only when it is pulled.
	registry.Push(t, layout.Publish(layout.Image("", nil, imagetest.Layer("moved=1"))), "team/app:v1")
	wantFiles(t, c, name, sampleFiles)
	if _, err := c.Pull(t.Context(), parse(t, name)); err != nil {
		t.Fatal(err)
	}
	registry.Stop()
	wantFiles(t, c, name, "moved=1")
	wantFiles(t, c, fmt.Sprint(registry.Host, "/team/app@", manifest["digest"]), sampleFiles)
	wantRefusal(t, name, "cannot reach "+registry.Host)
}

// inFront puts a handler before a registry, and returns its host. What the
// handler does not answer goes on.
func inFront(t *testing.T, registry imagetest.Registry, answered func(http.ResponseWriter, *http.Request) bool) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestLogins(t *testing.T) {
	registry := imagetest.NewRegistry(t)
	layout, _ := sample(t)
	registry.Push(t, layout.Dir, "app")
	storage := inFront(t, registry, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("a redirect took the login along")
		}
		return false
	})
	knows := func(r *http.Request) bool {
		name, password, _ := r.BasicAuth()
		return name == "ann" && password == "pass:word" || r.PostFormValue("refresh_token") == "refresh"
	}
	basic := inFront(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		if !knows(r) {
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return !knows(r)
	})
	bearer := inFront(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path == "/token" && knows(r) && r.FormValue("scope") == "repository:app:pull" && r.FormValue("service") == "a, b":
			fmt.Fprint(w, `{"access_token": "granted"}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			http.Redirect(w, r, "http://"+storage+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="a, b",scope="repository:app:pull,push"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	})

	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("PATH", dir)
	write := func(name, content string) {
		if err := os.WriteFile(dir+"/"+name, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write("docker-credential-test", "#!/bin/sh\nread server; [ $1 = get -a $server = "+bearer+` ] && echo '{"Username":"ann","Secret":"pass:word"}'`)
	auth := base64.StdEncoding.EncodeToString([]byte("ann:pass:word"))
	for _, c := range []struct{ host, config string }{
		{basic, `{"auths": {"HOST": {"auth": "` + auth + `"}}, "credsStore": "absent"}`},
		{bearer, "\ufeff{\"auths\":\r\n\r\n{\"HOST\": {\"auth\": \"" + auth + `"}}}`},
		{bearer, `{"auths": {"HOST": {"identitytoken": "refresh"}}}`},
		{bearer, `{"credHelpers": {"HOST": "test"}}`},
	} {
		write("config.json", strings.ReplaceAll(c.config, "HOST", c.host))
		wantFiles(t, Cache{Dir: t.TempDir()}, c.host+"/app", sampleFiles)
		write("config.json", strings.ReplaceAll(c.config, "HOST", "another.invalid"))
		wantRefusal(t, c.host+"/app", "401", "docker login "+c.host)
	}
	write("config.json", "{")
	wantRefusal(t, basic+"/app", "cannot read the logins")
	wantFiles(t, Cache{Dir: t.TempDir()}, registry.Host+"/app", sampleFiles) // which needs none

	passesOn := inFront(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/token" {
			elsewhere := "http://" + strings.Replace(bearer, "127.0.0.1", "localhost", 1) + "/token"
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
			return true
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="a, b"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	write("config.json", `{"auths": {"`+passesOn+`": {"identitytoken": "refresh"}}}`)
	wantRefusal(t, passesOn+"/app", "would send the login elsewhere")
}

func TestARegistryIsNotTrusted(t *testing.T) {
	registry := imagetest.NewRegistry(t)
	layout, _ := sample(t)
	registry.Push(t, layout.Dir, "app")
	var asked atomic.Int32
	host := inFront(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		_, tag, _ := strings.Cut(r.URL.Path, "/manifests/")
		switch {
		case tag == "busy", tag == "latest" && asked.Add(1) < maxTries:
			http.Error(w, `{"errors": [{"message": "slow\u001b[2J down"}]}`, http.StatusTooManyRequests)
		case tag == "loop":
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		case tag == "plain":
			http.Redirect(w, r, "http://storage.invalid/", http.StatusFound)
		case strings.HasPrefix(tag, "sha256:"):
			http.Redirect(w, r, "latest", http.StatusFound)
		default:
			return false
		}
		return true
	})
	wantFiles(t, Cache{Dir: t.TempDir()}, host+"/app", sampleFiles)
	wantRefusal(t, host+"/app:busy", "429", `slow\x1b[2J down`)
	wantRefusal(t, host+"/app:loop", "without end")
	wantRefusal(t, host+"/app:plain", "without HTTPS")
	wantRefusal(t, host+"/app@"+imagetest.Digest(nil), "does not match its digest")

	unknown := httptest.NewUnstartedServer(http.NotFoundHandler())
	unknown.Config.ErrorLog = log.New(io.Discard, "", 0)
	unknown.StartTLS()
	defer unknown.Close()
	wantRefusal(t, unknown.Listener.Addr().String()+"/app", "SSL_CERT_FILE")

	if newGuard("registry.invalid").mayVisit(httptest.NewRequest(http.MethodGet, "https://localhost/", nil)) == nil {
		t.Error("a registry elsewhere may point to this machine")
	}
}
