package capture

import "time"

const (
	// backlog is the kernel's own usual ceiling, so a burst of connections waits
	// instead of being retried a second later.
	backlog = 4096
	// maxAttempts bounds the connections that were announced and have not
	// arrived. Beyond it the oldest loses its process id, and nothing else.
	maxAttempts = backlog
	// attemptLife ends an attempt that failed, so that it is not taken for
	// another process's. On the loopback, one that works arrives at once.
	attemptLife = 2 * time.Second
	// maxServers bounds the listening ports that are reported at one time.
	maxServers = 1024
	// maxDoors bounds the listeners that stand in for nftables.
	maxDoors = 256
	// batch is how much one socket is served before the others have their turn.
	batch = 64

	// tick is how often closed servers and idle doors are looked for, while
	// there are any servers or doors. A look takes some tens of microseconds.
	tick = 100 * time.Millisecond
	// doorTicks is how long a door stays open. It is short because a server
	// inside cannot listen on all addresses at that port meanwhile.
	doorTicks = 10
)
