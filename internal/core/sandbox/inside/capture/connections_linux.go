package capture

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// redirectPort is where all connections arrive. No real server wants it.
const redirectPort = 1

type redirectState int

const (
	untried redirectState = iota
	working
	unavailable
)

// An attempt is a connection that a process is about to make.
type attempt struct {
	by     Process
	holder int // see [Call]
	fd     int
	to     Endpoint
	at     time.Time
}

func (c *Capture) expectConnection(a attempt) {
	for len(c.attempts) == maxAttempts || len(c.attempts) > 0 && a.at.Sub(c.attempts[0].at) > attemptLife {
		c.attempts = c.attempts[1:]
	}
	c.attempts = append(c.attempts, a)
	if a.to.inside() {
		return
	}
	if c.startRedirect(); c.redirect == unavailable {
		c.openDoor(a.to)
	}
}

func (c *Capture) startRedirect() {
	if c.redirect != untried {
		return
	}
	c.redirect = unavailable
	if addRedirect(redirectPort) != nil {
		return
	}
	c.redirect = working
	c.catchLoopback(redirectPort, true)
}

// open makes localhost lead to the host at one port.
func (c *Capture) open(port uint16) {
	c.opened[port] = true
	c.catchLoopback(port, false)
}

func (c *Capture) catchLoopback(port uint16, redirected bool) {
	for _, addr := range [][16]byte{loopback4, loopback6} {
		// Without IPv6 the second fails, and programs there cannot use it either.
		_, _ = c.catch(Endpoint{addr, port}, redirected)
	}
}

// catch hands the host every connection that arrives at an endpoint.
func (c *Capture) catch(at Endpoint, redirected bool) (listener int, err error) {
	if listener, err = listenTCP(at); err != nil {
		return NoSocket, err
	}
	return listener, c.watch(listener, func() { c.accept(listener, at, redirected) })
}

func (c *Capture) accept(listener int, at Endpoint, redirected bool) {
	for range batch {
		socket, peer, err := unix.Accept4(listener, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		if err != nil {
			return
		}
		to, ok := at, true
		if redirected {
			to, ok = originalDestination(socket, at.is4())
		}
		if !ok || redirected && to.inside() { // a program found the listener itself
			unix.Close(socket)
			continue
		}
		from, _ := endpointOf(peer)
		c.link.Send(Message{Kind: Connected, By: c.connector(from, to), To: to}, socket)
	}
}

// connector finds the attempt behind a connection. Almost always just one
// process is connecting to that place; if not, the source port tells.
func (c *Capture) connector(from, to Endpoint) Process {
	matches := func(a attempt) bool { return a.to == to || a.to.Port == to.Port && a.to.inside() && to.inside() }
	found := slices.IndexFunc(c.attempts, matches)
	if found < 0 {
		return Process{}
	}
	by := c.attempts[found].by
	if slices.ContainsFunc(c.attempts, func(a attempt) bool { return matches(a) && a.by.PID != by.PID }) {
		if i := slices.IndexFunc(c.attempts, func(a attempt) bool {
			return matches(a) &&
				a.sourcePort() == from.Port
		}); i >= 0 {
			found, by = i, c.attempts[i].by
		}
	}
	c.attempts = slices.Delete(c.attempts, found, found+1)
	return by
}

// sourcePort is 0 if the process has closed the socket.
func (a attempt) sourcePort() uint16 {
	socket, err := borrow(a.holder, a.fd)
	if err != nil {
		return 0
	}
	defer unix.Close(socket)
	local, _ := localEndpoint(socket)
	return local.Port
}

// A door is what a kernel without nftables gets: a listener at the very address
// and port that a process is about to connect to.
type door struct {
	listener  int
	idleTicks int
}

func (c *Capture) openDoor(at Endpoint) {
	if d := c.doors[at]; d != nil {
		d.idleTicks = 0
		return
	}
	if len(c.doors) == maxDoors {
		var idlest Endpoint
		for other, d := range c.doors {
			if c.doors[idlest] == nil || d.idleTicks > c.doors[idlest].idleTicks {
				idlest = other
			}
		}
		c.closeDoor(idlest)
	}
	// This fails if a server inside listens on all addresses at that port, and
	// then that server gets the connection.
	if listener, err := c.catch(at, false); err == nil {
		c.doors[at] = &door{listener: listener}
		c.keepTime()
	}
}

func (c *Capture) closeDoor(at Endpoint) {
	listener := c.doors[at].listener
	c.accept(listener, at, false)
	c.unwatch(listener)
	unix.Close(listener)
	delete(c.doors, at)
}

func (c *Capture) sweepDoors() {
	for at, d := range c.doors {
		if d.idleTicks++; d.idleTicks > doorTicks {
			c.closeDoor(at)
		}
	}
}
