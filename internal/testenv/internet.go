package testenv

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// Addresses in the network that [MainInNetwork] makes. All of them lead back
// to the test process, and nothing leads anywhere else.
const (
	// PublicIPv6 and every address of 203.0.113.0/24 count as public.
	PublicIPv6 = "2001:db8::80"
	// PrivateIPv4 stands for a machine on the local network.
	PrivateIPv4 = "192.168.77.1"

	nameServer = "127.0.0.53"
)

// An Internet is the name server of the tests' own network.
type Internet struct {
	mu      sync.Mutex
	names   map[string][]netip.Addr
	lookups []string
	hosts   int
}

var (
	internet   *Internet
	errNetwork = errors.New("TestMain does not call testenv.MainInNetwork")
)

// Network returns the tests' own network, which all tests of a package share.
func Network(t testing.TB) *Internet {
	t.Helper()
	if internet == nil {
		Missing(t, "a network namespace: %v", errNetwork)
	}
	return internet
}

// Point makes a name resolve to the given addresses.
func (n *Internet) Point(name string, addrs ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = nil
	for _, addr := range addrs {
		n.names[name] = append(n.names[name], netip.MustParseAddr(addr))
	}
}

// Address returns a name's address, after giving it a public one of its own if
// it has none.
func (n *Internet) Address(name string) netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names[name] == nil {
		n.hosts++
		n.names[name] = []netip.Addr{netip.AddrFrom4([4]byte{203, 0, 113, byte(1 + n.hosts%250)})}
	}
	return n.names[name][0]
}

// Listen opens a port at a name's [Internet.Address] until the test ends.
func (n *Internet) Listen(t testing.TB, name string, port uint16) net.Listener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(n.Address(name), port)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// Asked reports whether the name server has had a query that contains text.
func (n *Internet) Asked(text string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.lookups, func(name string) bool { return strings.Contains(name, text) })
}

func startInternet() (*Internet, error) {
	socket, err := net.ListenPacket("udp", nameServer+":53")
	if err != nil {
		return nil, err
	}
	n := &Internet{names: map[string][]netip.Addr{}}
	go func() {
		buffer := make([]byte, 4096)
		for {
			size, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			if reply, err := n.answer(buffer[:size]); err == nil {
				_, _ = socket.WriteTo(reply, from) // the asker tries again
			}
		}
	}()
	return n, nil
}

func (n *Internet) answer(query []byte) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil || len(message.Questions) == 0 {
		return nil, errors.New("not a query")
	}
	question := message.Questions[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups = append(n.lookups, name)

	message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
	if n.names[name] == nil {
		message.RCode = dnsmessage.RCodeNameError
	}
	for _, addr := range n.names[name] {
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{
			Name: question.Name, Class: dnsmessage.ClassINET,
		}}
		switch {
		case addr.Is4() && question.Type == dnsmessage.TypeA:
			record.Body = &dnsmessage.AResource{A: addr.As4()}
		case addr.Is6() && question.Type == dnsmessage.TypeAAAA:
			record.Body = &dnsmessage.AAAAResource{AAAA: addr.As16()}
		default:
			continue
		}
		message.Answers = append(message.Answers, record)
	}
	return message.Pack()
}
