package egress

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const proxyAddr = "10.0.0.8:3128"

// company returns a world whose proxy answers requests itself, and greets and
// echoes in every tunnel.
func company(t *testing.T, config Config, env ...string) *world {
	w := newWorld(t, config, env...)
	w.serveHTTP(proxyAddr, func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			rw.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect {
			fmt.Fprint(rw, "proxied ", r.RequestURI)
			return
		}
		conn, _, _ := http.NewResponseController(rw).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\ntunnel to %s\n", r.Host)
		echo(conn)
	})
	return w
}

func TestUpstreamProxy(t *testing.T) {
	w := company(t, Config{}, "http_proxy=me:pw@"+proxyAddr, "HTTPS_PROXY=http://me:pw@"+proxyAddr, "NO_PROXY=.direct.test")
	w.point("outside.test") // only the proxy can resolve it
	contains(t, w.get("http://outside.test/a"), "200 proxied http://outside.test/a")
	contains(t, w.get("http://outside.test:8080/a"), "200 proxied http://outside.test:8080/a")
	contains(t, w.say("outside.test:443", "\x16hello"), "tunnel to outside.test:443\n\x16hello")
	greeting, _ := bufio.NewReader(w.connect("outside.test:22")).ReadString('\n')
	contains(t, greeting, "tunnel to outside.test:22")
	if dials := slices.Compact(w.dialled()); !slices.Equal(dials, []string{proxyAddr}) {
		t.Errorf("dialled %v", dials)
	}
	w.serveHTTP(publicAddr+":80", describe)
	contains(t, w.get("http://www.direct.test/"), "200 GET www.direct.test/")
}

func TestProxyIsNoWayRoundTheGuards(t *testing.T) {
	w := company(t, Config{}, "ALL_PROXY=http://me:pw@"+proxyAddr)
	w.point("mixed.test", publicAddr, "169.254.169.254")
	w.point("metadata.google.internal")
	w.point("intranet")
	for _, host := range []string{"mixed.test", "169.254.169.254", "metadata.google.internal", "intranet", proxyAddr} {
		contains(t, w.get("http://"+host+"/"), "403")
	}
	contains(t, w.say("outside.test:80", "GET / HTTP/1.1\r\nHost: 169.254.169.254\r\n\r\n"), "403")
	contains(t, fetch(t, w.client(), http.MethodTrace, "http://outside.test/", nil), "403")
	if w.dialled() != nil {
		t.Errorf("dialled %v", w.dialled())
	}
	contains(t, w.say("outside.test:80", "GET / HTTP/1.1\r\nHost: outside.test:22\r\n\r\n"), "proxied http://outside.test:80/")
}

func TestProxyErrorsNameTheCureAndNoPassword(t *testing.T) {
	w := company(t, Config{}, "HTTPS_PROXY=http://me:wrongword@"+proxyAddr)
	w.say("outside.test:443", "\x16")
	if notice := w.told(Failed, "USER:PASSWORD@"+proxyAddr); strings.Contains(notice.Text, "wrongword") {
		t.Error(notice.Text)
	}
	for _, value := range []string{"ftp://me:wrongword@proxy.test", "http://me:wrongword@proxy.test:port", "http://"} {
		_, err := readProxies(func(string) string { return value })
		if err == nil || strings.Contains(err.Error(), "wrongword") {
			t.Errorf("%s: %v", value, err)
		}
	}
}

func TestSOCKSProxy(t *testing.T) {
	w := newWorld(t, Config{}, "ALL_PROXY=socks5h://10.0.0.8")
	w.serve("10.0.0.8:1080", func(conn net.Conn) {
		_, _ = io.CopyN(io.Discard, conn, 3)
		_, _ = conn.Write([]byte{5, 0})
		request := make([]byte, 7+len("outside.test"))
		_, _ = io.ReadFull(conn, request)
		_, _ = conn.Write(append([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}, request...))
		echo(conn)
	})
	contains(t, w.say("outside.test:22", "\x00hi"), "outside.test\x00\x16\x00hi")
}

func newAuthority(t *testing.T) *Authority {
	t.Helper()
	authority, err := NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	return authority
}

func pemFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTrustBringsCertificatesAndNoKeys(t *testing.T) {
	if files, env := newWorld(t, Config{}).Trust(); files != nil || env != nil {
		t.Errorf("with nothing set: %v", env)
	}
	certificate := string(newAuthority(t).PEM())
	both := "\ufeff" + strings.ReplaceAll(certificate, "\n", "\r\n") + "-----BEGIN PRIVATE KEY-----\nZml4dHVyZQ==\n-----END PRIVATE KEY-----\n"
	w := newWorld(t, Config{}, "NODE_EXTRA_CA_CERTS="+pemFile(t, []byte(both)), "PIP_CERT=/no/such/file")
	files, env := w.Trust()
	if bundle := string(files[0].Data); !strings.Contains(bundle, certificate) || strings.Contains(bundle, "PRIVATE") {
		t.Errorf("the bundle begins %.900q", bundle)
	}
	contains(t, strings.Join(env, " "), "SSL_CERT_FILE="+files[0].Path, "GIT_SSL_CAINFO="+files[0].Path)
	w.told(Failed, "ignoring PIP_CERT")
}
