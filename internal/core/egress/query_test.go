package egress

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/airlock/airlock/internal/core/timeline"
)

func TestLockedRunLooksUpNoOtherName(t *testing.T) {
	w := newWorld(t, allowing("good.test"), "HTTPS_PROXY=proxy.test:3128")
	for _, kind := range []dnsmessage.Type{dnsmessage.TypeA, dnsmessage.TypeAAAA, dnsmessage.TypeTXT, dnsmessage.TypeMX, dnsmessage.TypeSRV, dnsmessage.TypeALL} {
		w.ask("secret.evil.test", kind)
	}
	w.ask("secret.good.test", dnsmessage.TypeTXT)
	contains(t, w.get("http://secret.evil.test:8080/"), "403", "--allow secret.evil.test:8080")
	contains(t, w.get("https://secret.evil.test/"), "access denied")
	w.told(Refused, "--allow secret.evil.test:8080")
	if event := w.last(timeline.DNS, "secret.evil.test"); !event.Flagged || !event.Refused || event.PID != someone.PID || event.PPID != someone.PPID {
		t.Errorf("%+v", event)
	}
	if w.lookedUp() != nil || w.dialled() != nil {
		t.Errorf("looked up %v and dialled %v", w.lookedUp(), w.dialled())
	}
}

func TestFlags(t *testing.T) {
	w := newWorld(t, Config{Policy: Policy{Expected: []string{"*.corp.test"}}})
	w.serveHTTP(publicAddr+":80", describe)
	for host, want := range map[string]bool{
		"github.com": false, "registry.npmjs.org": false, "api.anthropic.com": false, "git.corp.test": false,
		"example.test": true, "github.com.evil.test": true, "evilgithub.com": true,
	} {
		contains(t, w.get("http://"+host+"/"), "200")
		for _, kind := range []timeline.Kind{timeline.DNS, timeline.Connect} {
			if event := w.last(kind, host); event.Flagged != want || event.Refused {
				t.Errorf("want flagged %v: %+v", want, event)
			}
		}
	}
	w.say("github.com:80", "GET / HTTP/1.1\r\nHost: fronted.test\r\n\r\n")
	if event := w.last(timeline.Connect, "fronted.test"); !event.Flagged {
		t.Errorf("a host behind a known one's address is not flagged: %+v", event)
	}
}

func TestRecordsOverUDPAndTCP(t *testing.T) {
	w := newWorld(t, Config{})
	if reply := w.ask("example.test", dnsmessage.TypeTXT); !reply.Truncated || len(reply.Answers) != 0 {
		t.Errorf("a long answer was not truncated: %+v", reply)
	}
	overTCP := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return w.connect(publicAddr + ":53"), nil }}
	texts, err := overTCP.LookupTXT(t.Context(), "example.test.")
	if err != nil || len(texts) != 1 || texts[0] != strings.Repeat("t", 700) {
		t.Errorf("TXT: %q, %v", texts, err)
	}
	if _, services, err := overTCP.LookupSRV(t.Context(), "mongodb", "tcp", "example.test."); err != nil || services[0].Port != 27017 {
		t.Errorf("SRV: %v, %v", services, err)
	}
	if exchanges, err := overTCP.LookupMX(t.Context(), "example.test."); err != nil || exchanges[0].Host != "mail.example.test." {
		t.Errorf("MX: %v, %v", exchanges, err)
	}
	if w.dialled() != nil {
		t.Errorf("a query went out as it was, to %v", w.dialled())
	}
}

func TestNoticesAreOnceEachAndBounded(t *testing.T) {
	w := newWorld(t, allowing("good.test"))
	for i := range 2 * (maxNotices + 10) {
		w.say(fmt.Sprintf("host%d.test:80", i/2), getRoot)
	}
	w.told(Refused, "not shown")
	w.locked(func() {
		if len(w.notices) != maxNotices+1 {
			t.Errorf("%d notices", len(w.notices))
		}
	})
}
