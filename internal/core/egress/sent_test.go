package egress

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/airlock/airlock/internal/core/timeline"
	masks "github.com/airlock/airlock/internal/rules/secrets"
)

func TestBytesSentAreCountedByHost(t *testing.T) {
	for _, config := range []Config{{}, allowing("a.test", "b.test")} {
		w := newWorld(t, config)
		w.serve(publicAddr+":9", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
		want := map[string]int{}
		for i, size := range []int{10, 3 << 20, 700, 5} {
			host := []string{"a.test", "b.test"}[i%2]
			w.say(host+":9", strings.Repeat("\x00", size))
			want[host] += size
		}
		eventually(t, "every byte to be counted", func() bool {
			w.Close()
			got := map[string]int{}
			w.locked(func() {
				for _, event := range w.events {
					got[event.Host] += event.Count
				}
			})
			return got["a.test"] == want["a.test"] && got["b.test"] == want["b.test"]
		})
	}
}

func TestPlaceholdersSentToStrangersAreRecorded(t *testing.T) {
	w := newWorld(t, withProvider("http://127.0.0.1:9000"))
	w.serveHTTP("127.0.0.1:9000", describe)
	contains(t, w.get(providerURL+"/"+Placeholder), "200")
	w.locked(func() {
		if slices.ContainsFunc(w.events, func(e timeline.Event) bool { return e.Kind == timeline.Placeholder }) {
			t.Error("the provider was taken for a stranger")
		}
	})

	w = newWorld(t, Config{})
	w.serveHTTP(publicAddr+":80", describe)
	w.get("http://key.test/?k=" + Placeholder)
	w.get("http://file.test/?k=" + masks.Placeholder)
	w.ask(Placeholder+".dns.test", dnsmessage.TypeA)
	for _, host := range []string{"key.test", "file.test", Placeholder + ".dns.test"} {
		if event := w.last(timeline.Placeholder, host); !event.Flagged {
			t.Errorf("%+v", event)
		}
	}
}
