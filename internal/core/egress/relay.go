package egress

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"net/http"
	"time"

	"github.com/airlock/airlock/internal/core/egress/standin"
)

// relay joins the client to a server. What the server says flows from the
// start, since some protocols open with its greeting. In a locked run, what the
// client says is held until it has been checked.
func (c *call) relay(ctx context.Context, server net.Conn) error {
	defer c.meter()()
	client := c.client.Conn
	down := flow(client, server)
	if c.strict() {
		kind, err := c.screen(server)
		if kind == protoHTTP || err != nil {
			down.interrupt()
		}
		if err != nil {
			return err
		}
		if kind == protoHTTP {
			c.forwardHTTP(ctx, c.client, "http", server)
			return nil
		}
	} else if len(c.client.held) > 0 || c.client.fill() == nil {
		c.witness()
	}
	if _, err := server.Write(c.client.unsent()); err != nil {
		reset(client)
		return nil
	}
	join(flow(server, client, c.client.tap), down, c.ended)
	return nil
}

// screen reads until it knows the client's protocol, and checks the name in a
// TLS greeting.
func (c *call) screen(server net.Conn) (protocol, error) {
	if len(c.client.held) == 0 && c.client.fill() != nil {
		return protoOther, nil // it has nothing to say
	}
	switch kind, _ := c.client.sniff(c.patience()); {
	case kind == protoHTTP:
		return kind, nil
	case kind == protoTLS:
		name, err := serverName(c.client.replay())
		if err != nil {
			return kind, refusal("its TLS greeting cannot be read, and the run is locked")
		}
		return kind, c.checkClaim("TLS server name", name)
	// Git's hosts offer SSH on port 443, for networks that block port 22.
	case c.webPort() && (kind == undecided || !bytes.HasPrefix(c.client.held, []byte("SSH-"))):
		return kind, refusal("it speaks neither TLS nor HTTP on a web port, and the run is locked")
	case kind == undecided:
		return protoOther, c.trickle(server)
	}
	return protoOther, nil
}

// trickle serves a client that waits for an answer in the middle of its first
// line, or never ends it. Its words are passed on, but not the end of a line
// that turns out to be HTTP, without which no server will act on it.
func (c *call) trickle(server net.Conn) error {
	for {
		if _, err := server.Write(c.client.unsent()); err != nil {
			return err
		}
		c.client.held = gist(c.client.held)
		c.client.sent = len(c.client.held)
		if c.client.fill() != nil {
			return nil
		}
		switch classify(c.client.held) {
		case protoHTTP:
			return refusal("its request came too slowly, or was too long, to be checked")
		case protoOther:
			return nil
		}
	}
}

// witness records the host that an unlocked client's first bytes name, if it is
// not the one that was connected to. It waits for nothing and stops nothing.
func (c *call) witness() {
	var claim string
	switch first := bytes.NewReader(c.client.held); classify(c.client.held) {
	case protoTLS:
		claim, _ = serverName(first) // empty if the greeting is incomplete
	case protoHTTP:
		if request, err := http.ReadRequest(bufio.NewReader(first)); err == nil {
			claim = request.Host
		}
	}
	if host, _, _ := splitPort(claim); host != "" && c.checkClaim("", claim) != nil {
		c.record(standin.Canonical(host))
	}
}

// refuse tells the client why, in its own protocol where that has a way, and
// ends the connection.
func (c *call) refuse(why string) {
	o, wait := c.client, firstWord
	if c.webPort() {
		wait = refusalTime
	}
	kind, _ := o.sniff(wait) // silence gets a reset
	_ = o.SetWriteDeadline(time.Now().Add(refusalTime))
	switch kind {
	case protoHTTP:
		_ = writeForbidden(o.Conn, why)
	case protoTLS:
		const alert, fatal, accessDenied = 21, 2, 49 // RFC 8446, section 6
		_, _ = o.Write([]byte{alert, 3, 3, 0, 2, fatal, accessDenied})
	default:
		reset(o.Conn)
		return
	}
	// Closing with input unread would send a reset, which can overtake the answer.
	closeWrite(o.Conn)
	_ = o.SetReadDeadline(time.Now().Add(firstWord))
	o.discard()
}
