package egress

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/airlock/airlock/internal/base/hint"
)

// proxies picks the host's upstream proxy for a URL. It is nil if there is none.
type proxies func(*url.URL) (*url.URL, error)

func readProxies(getenv func(string) string) (proxies, error) {
	value := func(name string) string { return cmp.Or(getenv(strings.ToLower(name)), getenv(name)) }
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		// httpproxy would ignore a bad value, and traffic would go round the proxy.
		// The value is not quoted back, because it may hold a password.
		if text := value(name); text != "" && !validProxy(text) {
			return nil, hint.Wrap(fmt.Errorf("%s is not the address of an http, https or socks5 proxy", name),
				"set it like %s=http://proxy.example.com:3128", name)
		}
	}
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(value("HTTP_PROXY"), value("ALL_PROXY")),
		HTTPSProxy: cmp.Or(value("HTTPS_PROXY"), value("ALL_PROXY")),
		NoProxy:    value("NO_PROXY"),
	}
	if config.HTTPProxy == "" && config.HTTPSProxy == "" {
		return nil, nil
	}
	return config.ProxyFunc(), nil
}

func validProxy(text string) bool {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	return err == nil && address.Hostname() != "" && endpointOf(address).port != 0
}

// endpointOf returns port 0 for an unknown scheme or an impossible port.
func endpointOf(address *url.URL) endpoint {
	usual := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[address.Scheme]
	port, err := strconv.ParseUint(cmp.Or(address.Port(), usual), 10, 16)
	if err != nil || usual == "" {
		port = 0
	}
	return endpoint{strings.ToLower(address.Hostname()), uint16(port)}
}

// choose returns the proxy for plain HTTP and the one for everything else.
func (p proxies) choose(to endpoint) (web, tunnel *url.URL) {
	if p == nil || to.host == hostMachine {
		return nil, nil
	}
	// The function fails only in a CGI program.
	web, _ = p(&url.URL{Scheme: "http", Host: to.String()})
	tunnel, _ = p(&url.URL{Scheme: "https", Host: to.String()})
	if to.port == 80 && web == nil {
		tunnel = nil // HTTPS_PROXY alone leaves plain HTTP direct, as in curl
	}
	return web, tunnel
}

// tunnel asks a proxy for a byte stream. It gives the name and not an address,
// because that is what a company's proxy filters by.
func (g *Gateway) tunnel(ctx context.Context, via *url.URL, to endpoint) (net.Conn, error) {
	conn, err := g.dialTrusted(ctx, endpointOf(via))
	if err != nil {
		return nil, fmt.Errorf("the proxy %s: %w", via.Host, err)
	}
	stream := conn
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	switch via.Scheme {
	case "socks5", "socks5h":
		err = socksConnect(conn, via, to)
	case "https":
		stream = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), RootCAs: g.roots()})
		fallthrough
	default:
		err = httpConnect(stream, via, to)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the proxy %s: %w", via.Host, err)
	}
	return stream, nil
}

func httpConnect(conn net.Conn, via *url.URL, to endpoint) error {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{},
	}
	if via.User != nil {
		password, _ := via.User.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// One byte at a time, so that a server's greeting stays in the connection.
	var head []byte
	for !bytes.HasSuffix(head, []byte("\n\r\n")) && !bytes.HasSuffix(head, []byte("\n\n")) && len(head) < maxHeader {
		var next [1]byte
		if _, err := io.ReadFull(conn, next[:]); err != nil {
			return err
		}
		head = append(head, next[0])
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head)), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusProxyAuthRequired:
		return hint.Wrap(errors.New("it wants a login"),
			"set HTTPS_PROXY=%s://USER:PASSWORD@%s", via.Scheme, via.Host)
	case response.StatusCode/100 != 2:
		return fmt.Errorf("it answered %q", response.Status)
	}
	return nil
}

// socksConnect does the handshake on conn. The library's own wrapper around
// conn is dropped, because it cannot half-close or splice.
func socksConnect(conn net.Conn, via *url.URL, to endpoint) error {
	dialer, err := proxy.FromURL(via, dialed{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", to.String())
	}
	return err
}

// dialed is a proxy.Dialer whose connection has been made already.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
