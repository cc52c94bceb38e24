package capture

import (
	"sync"

	"golang.org/x/sys/unix"
)

// A Capture catches one network namespace's traffic. It starts no thread: its
// owner waits until [Capture.FD] is readable and then calls [Capture.Serve].
// It needs CAP_NET_ADMIN, CAP_NET_BIND_SERVICE and CAP_SYS_PTRACE there.
type Capture struct {
	mu       sync.Mutex
	link     Link
	poller   int
	handlers map[int]func() // by descriptor
	ipv6     bool

	ticker  int
	ticking bool

	redirect redirectState
	doors    map[Endpoint]*door
	opened   map[uint16]bool // ports at which localhost leads to the host
	attempts []attempt

	dns     int
	query   [MaxData]byte
	askers  map[uint16]Process // by the port that they ask from
	servers map[uint16][]Endpoint
}

// An Error says which step of the set-up the kernel refused.
type Error struct {
	Step string
	Err  error
}

func (e *Error) Error() string { return "cannot " + e.Step + " in the sandbox: " + e.Err.Error() }

// Unwrap returns the kernel's error.
func (e *Error) Unwrap() error { return e.Err }

// Start does the cheap part of the set-up, and obeys the messages that are
// already waiting. The loopback device must be up. The redirect is left until
// the first connection, so a command that makes none never pays for it.
func Start(link Link) (*Capture, error) {
	c := &Capture{
		link: link, handlers: map[int]func(){}, doors: map[Endpoint]*door{},
		opened: map[uint16]bool{}, askers: map[uint16]Process{}, servers: map[uint16][]Endpoint{},
	}
	var err error
	if c.poller, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, &Error{"make a poller", err}
	}
	if c.ticker, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return nil, &Error{"make a timer", err}
	}
	if c.ipv6, err = addRoutes(); err != nil {
		return nil, &Error{"add routes", err}
	}
	if c.dns, err = listenDNS(c.ipv6); err != nil {
		return nil, &Error{"open the DNS port", err}
	}
	for fd, handler := range map[int]func(){c.dns: c.readQueries, c.ticker: c.sweep, link.FD(): c.readLink} {
		if err := c.watch(fd, handler); err != nil {
			return nil, &Error{"watch a socket", err}
		}
	}
	c.readLink()
	return c, nil
}

// FD is readable while [Capture.Serve] has work.
func (c *Capture) FD() int { return c.poller }

// Serve does a bounded amount of the work that is waiting, and reports whether
// there was any.
func (c *Capture) Serve() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var events [batch]unix.EpollEvent
	n, err := unix.EpollWait(c.poller, events[:], 0)
	for _, event := range events[:max(n, 0)] {
		if event.Events&unix.EPOLLHUP != 0 && int(event.Fd) == c.link.FD() {
			c.unwatch(c.link.FD()) // the host has gone, and the sandbox will follow
		} else if handler := c.handlers[int(event.Fd)]; handler != nil {
			handler()
		}
	}
	return n > 0 || err == unix.EINTR
}

// Flush hands over what the sandbox's processes left behind when they ended.
func (c *Capture) Flush() {
	for round := 0; round <= backlog/batch && c.Serve(); round++ {
		continue
	}
}

func (c *Capture) watch(fd int, handler func()) error {
	c.handlers[fd] = handler
	return unix.EpollCtl(c.poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

func (c *Capture) unwatch(fd int) {
	delete(c.handlers, fd)
	_ = unix.EpollCtl(c.poller, unix.EPOLL_CTL_DEL, fd, nil) // fails only if it was never added
}

func (c *Capture) readLink() {
	for m, ok := c.link.Receive(); ok; m, ok = c.link.Receive() {
		switch m.Kind {
		case Answer:
			c.writeAnswer(m)
		case Dial:
			c.link.Send(Message{Kind: Dialed, ID: m.ID}, c.dial(m.To.Port))
		case Open:
			c.open(m.To.Port)
		}
	}
}

// keepTime runs the timer while there is something to look after.
func (c *Capture) keepTime() {
	needed := len(c.servers)+len(c.doors) > 0
	if needed == c.ticking {
		return
	}
	var period unix.Timespec
	if c.ticking = needed; needed {
		period = unix.NsecToTimespec(tick.Nanoseconds())
	}
	_ = unix.TimerfdSettime(c.ticker, 0, &unix.ItimerSpec{Value: period, Interval: period}, nil) // its arguments are sound
}

func (c *Capture) sweep() {
	var count [8]byte
	_, _ = unix.Read(c.ticker, count[:]) // only to clear it
	c.sweepServers()
	c.sweepDoors()
	c.keepTime()
}
