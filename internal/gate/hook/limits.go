package hook

import "time"

const (
	// maxEvent holds the longest command that the gate reads, escaped, and the
	// whole file that an agent's other tools may carry.
	maxEvent = 16 << 20
	// maxSettings is far above any agent's settings.
	maxSettings = 16 << 20
	// maxSecretFile is how much of a file is searched for a key or a password.
	maxSecretFile = 1 << 20
	// maxFiles is more than one patch changes, and each costs some look-ups.
	maxFiles = 1000
	// maxPath is Linux's own limit on a path.
	maxPath = 4096
	// maxLinks is Linux's own limit on a chain of links.
	maxLinks = 40
	// Deadline is when a hook should give up and block. An agent that tires of
	// waiting for a hook runs the command, and both wait longer than this.
	Deadline = 20 * time.Second
)
