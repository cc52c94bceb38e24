package run

import (
	"context"
	"net"
	"path"
	"sync"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
)

// agentPorts keeps the servers that an agent runs for its own use off the
// host's loopback, where any local program could drive the agent through them.
// Servers of the programs that it starts are shown as usual.
type agentPorts struct {
	*egress.Gateway
	program string // the agent's base name
	record  func(timeline.Event)
	pids    sync.Map // of the processes that are running it
}

// keepAgentPorts puts agentPorts before a session's gateway.
func keepAgentPorts(spec *live.Spec, program string) {
	ports := &agentPorts{program: program, record: spec.Events}
	spec.Front = func(gateway *egress.Gateway) sandbox.Network {
		ports.Gateway = gateway
		return ports
	}
	spec.Events = func(e timeline.Event) {
		ports.observe(e)
		ports.record(e)
	}
}

// observe takes every event of the sandbox.
func (a *agentPorts) observe(e timeline.Event) {
	switch {
	case e.Kind == timeline.Exec && len(e.Argv) > 0 && path.Base(e.Argv[0]) == a.program:
		a.pids.Store(e.PID, true)
	case e.Kind == timeline.Exec:
		a.pids.Delete(e.PID)
	}
}

func (a *agentPorts) Listen(
	ctx context.Context, by sandbox.Process, port int, dial func(context.Context) (net.Conn, error),
) {
	if _, own := a.pids.Load(by.PID); !own {
		a.Gateway.Listen(ctx, by, port, dial)
		return
	}
	a.record(timeline.Event{
		Kind: timeline.Listen, PID: by.PID, PPID: by.PPID, Port: port,
		Reason: "the agent's own, so not shown on the host",
	})
}
