package egress

import (
	"fmt"
	"net/netip"
)

// CheckPublic refuses an address that no sandbox may reach unless it is opened to it.
// It is for the host's own requests to a place that hostile text has named.
func CheckPublic(addr netip.Addr) error {
	if g, guarded := guardFor(addr); guarded {
		return fmt.Errorf("%s is %s", addr, g.what)
	}
	return nil
}
