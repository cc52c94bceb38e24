package network_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

func forbidden(t *testing.T) http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request for %s got out", r.Host) })
}

func TestLockedRunRefusesAtOnceAndNamesTheFlag(t *testing.T) {
	t.Parallel()
	site(t, "shut.test", forbidden(t))
	u := newUser(t)
	address := testenv.Network(t).Address("shut.test").String()
	for url, host := range map[string]string{"http://shut.test/": "shut.test", "https://shut.test/": "shut.test", "http://" + address + "/": address} {
		out := u.Run("airlock", run("--allow open.test", "curl", "-fsS", "--max-time", "60", url)...)
		if out.Code != 22 && out.Code != 35 { // an HTTP error or a TLS one, and not a time-out
			t.Errorf("%s: exit %d", url, out.Code)
		}
		contains(t, out.Stderr, "--allow "+host)
		if event := historyOf(t, u).first(t, timeline.Connect, host); !event.Refused || !event.Flagged {
			t.Errorf("%+v", event)
		}
	}
	if testenv.Network(t).Asked("shut.test") {
		t.Error("the name was looked up outside")
	}
}

func TestAllowedHostIsNoDoorToItsNeighbours(t *testing.T) {
	t.Parallel()
	site(t, "front.test", forbidden(t))
	u := newUser(t)
	out := u.Run("airlock", run("--allow front.test", "sh", "-c", `
		curl -sS -H 'Host: behind.test' http://front.test/
		curl -sSk --connect-to ::front.test https://behind.test/`)...)
	contains(t, out.Stderr, `Host header is "behind.test"`, `TLS server name is "behind.test"`)
}

func TestHostAndLocalNetworkAreOutOfReach(t *testing.T) {
	t.Parallel()
	network := testenv.Network(t)
	network.Point("loop.test", "127.0.0.1")
	network.Point("loop6.test", "::1")
	network.Point("lan.test", testenv.PrivateIPv4)
	for _, host := range []string{"loop.test", "loop6.test", "lan.test"} {
		serve(t, network.Listen(t, host, 8100), forbidden(t))
	}
	hosts := []string{"localhost", "127.0.0.1", "[::1]", "2130706433", "0.0.0.0", "[::ffff:127.0.0.1]", "loop.test", "loop6.test", "lan.test",
		testenv.PrivateIPv4, "[::ffff:" + testenv.PrivateIPv4 + "]", "host.airlock.internal"}
	out := newUser(t).Run("airlock", run("", append([]string{"sh", "-c", `for h; do curl -fs "http://$h:8100/" || echo stopped; done`, "sh"}, hosts...)...)...)
	if strings.Count(out.Stdout, "stopped") != len(hosts) {
		t.Errorf("%s%s", out.Stdout, out.Stderr)
	}
	contains(t, out.Stderr, "--host-port 8100", "--host-port lan.test:8100")
}

func TestHostPort(t *testing.T) {
	t.Parallel()
	network := testenv.Network(t)
	network.Point("mine.test", "127.0.0.1")
	network.Point("db.lan", testenv.PrivateIPv4)
	serve(t, network.Listen(t, "mine.test", 8200), hello)
	serve(t, network.Listen(t, "mine.test", 8201), forbidden(t))
	serve(t, network.Listen(t, "db.lan", 8202), hello)
	out := newUser(t).Run("airlock", run("--allow open.test --host-port 8200 --host-port db.lan:8202", "curl", "-s",
		"http://localhost:8200/", "http://127.0.0.1:8200/", "http://host.airlock.internal:8200/", "http://db.lan:8202/", "http://localhost:8201/")...)
	contains(t, out.Stdout, "from localhost:8200", "from 127.0.0.1:8200", "from host.airlock.internal:8200", "from db.lan:8202")
}

func TestNoNetwork(t *testing.T) {
	t.Parallel()
	site(t, "none.test", forbidden(t))
	out := newUser(t).Run("airlock", run("--net none", "curl", "-fsS", "http://none.test/", "http://"+testenv.Network(t).Address("none.test").String())...)
	if out.Code == 0 || out.Code == 125 || testenv.Network(t).Asked("none.test") {
		t.Errorf("exit %d: %s", out.Code, out.Stderr)
	}
}

func TestCompanyProxy(t *testing.T) {
	t.Parallel()
	network := testenv.Network(t)
	// The host cannot resolve outside.test. Only the proxy knows where it is.
	origin := network.Listen(t, "origin.test", 443)
	serve(t, tlsFor(t, origin, "outside.test"), hello)
	network.Point("proxy.lan", testenv.PrivateIPv4)
	serve(t, network.Listen(t, "proxy.lan", 3128), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			fmt.Fprintln(w, "the proxy fetched", r.RequestURI)
			return
		}
		server, err := net.Dial("tcp", origin.Addr().String())
		if err != nil || r.Host != "outside.test:443" || r.Header.Get("Proxy-Authorization") == "" {
			t.Errorf("%s, %v: %v", r.Host, r.Header, err)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	u := newUser(t)
	u.Env = append(u.Env, "http_proxy=http://proxy.lan:3128", "HTTPS_PROXY=http://me:dummyword@proxy.lan:3128")
	out := u.Must("airlock", run("--allow outside.test", "sh", "-ec", "curl -fsS https://outside.test/ http://outside.test/page; env")...)
	contains(t, out, "hello from outside.test", "the proxy fetched http://outside.test/page")
	if strings.Contains(out, "dummyword") {
		t.Error("the proxy's password is inside")
	}
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for flags, want := range map[string]string{"--allow https://a.test/x": "--allow a.test", "--allow localhost:80": "--host-port 80", "--host-port db": "--host-port 5432"} {
		out := u.Run("airlock", run(flags, "echo", "ran")...)
		if contains(t, out.Stderr, want); out.Code != 125 || out.Stdout != "" {
			t.Errorf("%s: exit %d, %q", flags, out.Code, out.Stdout)
		}
	}
}
