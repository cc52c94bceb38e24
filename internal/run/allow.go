package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// An Allowance is more that a live run may reach, written as for [Options].
type Allowance struct {
	Hosts     []string `json:"hosts,omitempty"`
	HostPorts []string `json:"host_ports,omitempty"`
}

// Allow widens a live run's network, at once and for its resumes. It returns what
// was added, which has no hosts if the user had locked the run to none.
func (r *Run) Allow(ctx context.Context, more Allowance) (Allowance, error) {
	if len(more.Hosts)+len(more.HostPorts) == 0 {
		return more, hint.Wrap(errors.New("there is nothing to allow"),
			"write airlock allow %s HOST, or airlock allow %[1]s --host-port PORT", r.Ref())
	}
	added, err := allowAction.ask(ctx, r, more)
	if errors.Is(err, ErrNotLive) {
		err = hint.Wrap(fmt.Errorf("run %s is %w", r.Ref(), ErrNotLive), "%s", r.resumeWith(more))
	}
	return added, err
}

func (r *Run) resumeWith(more Allowance) string {
	cure := "go on with airlock resume " + r.Ref()
	for _, host := range more.Hosts {
		cure += " --allow " + host
	}
	for _, port := range more.HostPorts {
		cure += " --host-port " + port
	}
	return cure
}

var allowAction = register(action[Allowance, Allowance]{
	name: "allow",
	admit: func(c *call, more Allowance) (map[string]any, error) {
		gateway := c.sandbox.Gateway()
		switch {
		case c.projectOffline:
			return nil, hint.New("the project's "+projectFileName+" gives its runs no network",
				"change that file, then stop the run and resume it")
		case gateway == nil:
			return nil, hint.Wrap(fmt.Errorf("run %s started with no network, so it has no way out to widen",
				c.run.Ref()),
				"stop it, and %s", c.run.resumeWith(more))
		}
		_, err := gateway.Widening(more.Hosts, more.HostPorts)
		return map[string]any{"allow": more.Hosts, "host_ports": more.HostPorts}, err
	},
	do: func(_ context.Context, c *call, more Allowance) (Allowance, error) {
		gateway := c.sandbox.Gateway()
		widening, err := gateway.Widening(more.Hosts, more.HostPorts)
		if err != nil {
			return more, err
		}
		if !c.offline && len(c.policy.Allow) == 0 { // in the options they would lock the next resume
			more.Hosts = nil
		}
		if err := c.keepAllowance(more); err != nil {
			return more, err
		}
		if added := slices.Concat(more.Hosts, more.HostPorts); len(added) > 0 {
			c.step("allowed %s", strings.Join(added, ", "))
		}
		return more, gateway.Widen(widening)
	},
})

func (s *session) keepAllowance(more Allowance) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.Options = s.run.Options.over(Options{Allow: more.Hosts, HostPorts: more.HostPorts})
	if entry := &s.run.Sessions[len(s.run.Sessions)-1]; entry.Network == netNone && len(more.Hosts) > 0 {
		entry.Network = netLocked
	}
	return s.run.save()
}

// instructions tells an agent where it is, so that it asks for what it lacks and does not work around it.
func (s *session) instructions(ref string) string {
	network := "Public hosts can be reached; the user's machine and local network cannot."
	switch s.network() {
	case netNone:
		network = "There is no network."
	case netLocked:
		hosts := s.policy.Allow
		if len(hosts) == 0 {
			hosts = s.policy.Within
		}
		network = "The network is locked to: " + joinSome(hosts, maxNamed) + "."
	}
	return fmt.Sprintf(`# Airlock
You run in an Airlock sandbox, on a copy of the project. The user's other files and logins are not here.
Your changes reach the real project when the user types "airlock apply %s".
%s You cannot change that, and the airlock command is not for you.
If you need a host that is refused, ask the user to type "airlock allow %[1]s HOST" in another terminal,
or "airlock allow %[1]s --host-port PORT" for a port of their machine. It takes effect at once.
`, ref, network)
}
