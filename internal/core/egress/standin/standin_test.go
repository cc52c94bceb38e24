package standin

import (
	"net/netip"
	"strconv"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func query(name string, kind dnsmessage.Type) []byte {
	question := dnsmessage.Question{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}
	packed, _ := (&dnsmessage.Message{Header: dnsmessage.Header{ID: 7}, Questions: []dnsmessage.Question{question}}).Pack()
	return packed
}

func TestEveryAddressLeadsBackToItsName(t *testing.T) {
	var table Table
	for i := range MaxNames {
		name := strconv.Itoa(i) + ".test"
		v4, v6, _ := table.Addresses(name)
		for _, addr := range []netip.Addr{v4, v6, netip.AddrFrom16(v4.As16())} {
			if got, _ := table.Name(addr); got != name {
				t.Fatalf("%s stands for %q, want %q", addr, got, name)
			}
		}
	}
	if _, _, ok := table.Addresses("one-more.test"); ok {
		t.Error("the table has no limit")
	}
	for _, other := range []string{"198.18.0.2", "198.17.255.255", "198.19.255.255", "10.0.0.16", "2001:2::1", "2001:2:0:1::10", "::10"} {
		if name, ok := table.Name(netip.MustParseAddr(other)); ok {
			t.Errorf("%s stands for %q", other, name)
		}
	}
}

func TestAnswer(t *testing.T) {
	var table Table
	for _, c := range []struct {
		name string
		kind dnsmessage.Type
		want string
	}{
		{"Example.TEST.", dnsmessage.TypeA, "198.18.0.16"},
		{"example.test.", dnsmessage.TypeA, "198.18.0.16"},
		{"example.test.", dnsmessage.TypeAAAA, "2001:2::10"},
		{"app.localhost.", dnsmessage.TypeA, "127.0.0.1"},
		{"example.test.", dnsmessage.TypeTXT, "RCodeSuccess"},
		{"a\r\nb.test.", dnsmessage.TypeA, "RCodeNameError"},
		{"\u212a.test.", dnsmessage.TypeA, "RCodeNameError"},
	} {
		q, err := Parse(query(c.name, c.kind))
		var reply dnsmessage.Message
		if err != nil || reply.Unpack(table.Answer(q)) != nil || reply.ID != 7 || reply.Questions[0].Name.String() != c.name {
			t.Fatalf("%q: %v, %+v", c.name, err, reply)
		}
		got := reply.RCode.String()
		for _, answer := range reply.Answers {
			if a, ok := answer.Body.(*dnsmessage.AResource); ok {
				got = netip.AddrFrom4(a.A).String()
			} else {
				got = netip.AddrFrom16(answer.Body.(*dnsmessage.AAAAResource).AAAA).String()
			}
		}
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.name, got, c.want)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(query("example.test.", dnsmessage.TypeA))
	f.Add(query(".", dnsmessage.TypeNS))
	f.Fuzz(func(t *testing.T, message []byte) {
		q, err := Parse(message)
		if err != nil {
			return
		}
		reply := Datagram(new(Table).Answer(q))
		if _, err := Parse(reply); err == nil || len(reply) > 512 {
			t.Errorf("the reply %q is a query, or too long", reply)
		}
	})
}
