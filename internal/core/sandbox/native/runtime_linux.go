package native

import (
	"context"
	"strconv"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
)

// A Runtime is a sandbox for a trusted program that builds walls of its own,
// such as runsc. It has the file system, the namespaces and the limits of any
// other, and dies with Airlock. But its command is root in a user namespace,
// may mount and make namespaces, has no Landlock, and makes no events.
type Runtime struct {
	sandbox.Sandbox
	// Mechanisms is as in [sandbox.Result].
	Mechanisms map[sandbox.Limit]string
	pid        int
}

// A Tenant is the sandbox that a [Runtime] builds. Its processes, and not the
// runtime's, are the ones that a [sandbox.Network] is told of.
type Tenant struct {
	// Order follows the tenant's events.
	Order *uplink.Order
	// Hints is a datagram socket on which the tenant's guest says who is about
	// to use the network. It stays the caller's.
	Hints int
}

// PrepareRuntime builds a [Runtime]. The caller must close it.
func PrepareRuntime(ctx context.Context, spec sandbox.Spec, tenant Tenant) (*Runtime, error) {
	b, err := prepare(ctx, spec, &tenant)
	if err != nil {
		return nil, err
	}
	return &Runtime{b, b.mechanisms(), b.guest.pid}, nil
}

// Path returns the host's way to an absolute path inside. It holds until the
// command ends, and no link may lie on it.
func (r *Runtime) Path(inside string) string {
	return "/proc/" + strconv.Itoa(r.pid) + "/root" + inside
}
