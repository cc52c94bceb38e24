package guest

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// startCapture sends the sandbox's traffic to the host over link.
func (g *guest) startCapture(link int) {
	var err error
	g.capture, err = capture.Start(capture.SocketLink(link))
	if failure, ok := errors.AsType[*capture.Error](err); ok {
		g.must(failure.Step, failure.Err)
	}
	go func() {
		for ready := []unix.PollFd{{Fd: int32(g.capture.FD()), Events: unix.POLLIN}}; ; g.capture.Serve() {
			_, _ = unix.Poll(ready, -1) // after an interruption there is just nothing to serve
		}
	}()
}

// networkCalls tells capture which process is behind each connection, query
// and server. The events themselves are the host's, which knows the names.
func (g *guest) networkCalls() []watchedCall {
	if !g.setup.Network {
		return nil
	}
	tell := func(number uintptr, verdict seccomp.Verdict) watchedCall {
		return watchedCall{number, verdict, func(c *caller) *wire.Event {
			c.mayWait = number == unix.SYS_CONNECT
			g.notice(c, number)
			return nil
		}}
	}
	const addressLength = 5 // zero in every send(2), which is most of them
	return []watchedCall{
		tell(unix.SYS_CONNECT, nil),
		tell(unix.SYS_LISTEN, nil),
		tell(unix.SYS_SENDTO, seccomp.IfEqual(addressLength, 0, seccomp.Allow(), seccomp.Notify())),
	}
}

func (g *guest) notice(c *caller, number uintptr) {
	if g.capture == nil { // under gVisor it runs outside
		g.hints.leave(c, number)
		return
	}
	call := capture.Call{Holder: c.w.identify(c.thread).pid, Thread: c.thread, Number: int(number), Args: c.args}
	if g.setup.Runtime {
		call.By = g.hints.take(c, number)
	} else {
		call.By = c.announce()
	}
	g.capture.Notice(call)
}

// announce sends the host all that it needs to know who the caller is.
func (c *caller) announce() capture.Process {
	who := c.w.identify(c.thread)
	var strangers []process
	if !c.w.known[who.pid] { // a worker that has done nothing else yet
		strangers = append(c.w.introduce(who), who)
	}
	events := &c.w.g.events
	events.Lock()
	defer events.Unlock()
	for _, p := range strangers {
		events.add(&wire.Event{Kind: "fork", PID: p.pid, PPID: p.ppid})
	}
	events.flush()
	return capture.Process{PID: int32(who.pid), PPID: int32(who.ppid), Batches: events.batches}
}
