package egress

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/airlock/airlock/internal/core/timeline"
)

var guardedAddresses = []string{
	"127.0.0.1", "127.255.0.9", "::1", "0.0.0.0", "0.1.2.3", "::",
	"10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "198.18.0.3", "198.19.255.1",
	"169.254.169.254", "169.254.170.2", "168.63.129.16", "100.100.100.200", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254",
	"fe80::1", "fe80::1%eth0", "fc00::1", "fdab::1", "fec0::1", "ff02::1", "224.0.0.1", "240.0.0.1", "255.255.255.255",
	// IPv4 in each of its IPv6 wrappers: mapped, compatible, translated, NAT64, 6to4, Teredo.
	"::ffff:127.0.0.1", "::ffff:a9fe:a9fe", "::7f00:1", "::ffff:0:7f00:1", "64:ff9b::a9fe:a9fe", "64:ff9b::10.0.0.1",
	"64:ff9b:1::a00:1", "2002:7f00:1::1", "2001:0:7f00:1::1",
	// On the networks of the host's interfaces.
	"198.51.100.9", "2001:db8:aa::9", "64:ff9b::198.51.100.9",
}

const getRoot = "GET / HTTP/1.0\r\n\r\n"

func TestGuardedAddressesAreNeverDialled(t *testing.T) {
	for _, addr := range guardedAddresses {
		for _, config := range []Config{{}, allowing("rebind.test", "0.0.0.0/0", "::/0")} {
			w := newWorld(t, config)
			w.point("rebind.test", addr)
			for _, address := range []string{netip.AddrPortFrom(netip.MustParseAddr(addr), 80).String(), "rebind.test:80"} {
				contains(t, w.say(address, getRoot), "403 Forbidden", "airlock: refused")
			}
			if event := w.last(timeline.Connect, "rebind.test"); !event.Refused || !event.Flagged {
				t.Errorf("%s: %+v", addr, event)
			}
			if dials := w.dialled(); dials != nil {
				t.Errorf("%s: dialled %v", addr, dials)
			}
		}
	}
}

func TestAddressesBesideTheGuardsAreDialled(t *testing.T) {
	for _, addr := range []string{"9.255.255.255", "11.0.0.0", "172.15.255.255", "172.32.0.0", "100.128.0.0", "169.255.0.0", "198.20.0.0",
		"223.255.255.255", "2001:200::1", "2001:db8:ab::1", "64:ff9b::cb00:7107"} {
		w := newWorld(t, Config{})
		w.point("far.test", addr)
		w.say("far.test:80", getRoot)
		if want := netip.AddrPortFrom(netip.MustParseAddr(addr), 80).String(); !slices.Equal(w.dialled(), []string{want}) {
			t.Errorf("dialled %v, want %s", w.dialled(), want)
		}
	}
}

func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	w := newWorld(t, Config{})
	w.point("mixed.test", "127.0.0.1", "2001:db8::1", "10.0.0.1", publicAddr)
	w.serveHTTP(publicAddr+":80", describe)
	contains(t, w.get("http://mixed.test/"), "200 GET")
	if want := []string{"[2001:db8::1]:80", publicAddr + ":80"}; !slices.Equal(slices.Sorted(slices.Values(w.dialled())), slices.Sorted(slices.Values(want))) {
		t.Errorf("dialled %v, want %v", w.dialled(), want)
	}
	if len(w.lookedUp()) != 1 {
		t.Errorf("looked up %v, want one look-up", w.lookedUp())
	}
}

func TestAddressesSpeltAsNamesGoNowhere(t *testing.T) {
	w := newWorld(t, Config{}, "HTTP_PROXY=proxy.test:3128")
	for _, name := range []string{"2130706433", "0x7f000001", "0177.0.0.1", "127.1", "0x7f.0x1", "0xA9FEA9FE", "1.0x"} {
		contains(t, w.say(name+":80", getRoot), "403", "an address in the form of a name")
	}
	if w.dialled() != nil || w.lookedUp() != nil {
		t.Errorf("dialled %v and looked up %v", w.dialled(), w.lookedUp())
	}
}

func TestHostPortOpensOnePort(t *testing.T) {
	w := newWorld(t, Config{Policy: Policy{Locked: true, HostPorts: []string{"5432,db.lan:6379", "sneaky.lan:80"}}})
	w.serve("127.0.0.1:5432", echo)
	w.serve("10.0.0.5:6379", echo)
	w.point("db.lan", "10.0.0.5")
	w.point("sneaky.lan", "169.254.169.254")
	for _, address := range []string{"127.0.0.1:5432", "[::1]:5432", "host.airlock.internal:5432", "db.lan:6379"} {
		if got := w.say(address, "\x00hello"); got != "\x00hello" {
			t.Errorf("%s answered %q", address, got)
		}
	}
	before := len(w.dialled())
	contains(t, w.say("host.airlock.internal:5433", getRoot), "403", "--host-port 5433")
	contains(t, w.say("10.0.0.5:6379", getRoot), "403", "--host-port 10.0.0.5:6379")
	contains(t, w.say("db.lan:22", getRoot), "403")
	contains(t, w.say("sneaky.lan:80", getRoot), "403", "metadata")
	if len(w.dialled()) != before || !slices.Equal(w.LoopbackPorts(), []uint16{5432}) {
		t.Errorf("dialled %v; loopback ports %v", w.dialled(), w.LoopbackPorts())
	}
}

func TestConsoleIsOutOfReachEvenAsAHostPort(t *testing.T) {
	w := newWorld(t, Config{Policy: Policy{HostPorts: []string{"7070"}}})
	w.serveHTTP("127.0.0.1:7070", describe)
	reservation, err := Reserve(7070)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, w.get("http://127.0.0.1:7070/"), "403", "console")
	if claimed(console, 7069) || claimed(console, 7071) || claimed(forwarded, 7070) {
		t.Error("the reservation covers more than its port")
	}
	reservation.Close()
	contains(t, w.get("http://127.0.0.1:7070/"), "200")
}
