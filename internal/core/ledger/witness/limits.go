package witness

import "time"

const (
	// patience bounds the wait for one witness. It keeps no action waiting, only
	// the next round; a witness that is up answers in a fraction of it.
	patience = 8 * time.Second

	// pace is the least time between rounds, so that a busy ledger sends a
	// witness one checkpoint a second and not one for each receipt.
	pace = time.Second

	// maxBackoff bounds the time between tries of a witness that is down.
	maxBackoff = 30 * time.Second

	// linger is how long after the last receipt a background sync goes on trying. It is
	// not a daemon: after that, the next receipt starts another.
	linger = 2 * time.Minute

	// maxExchanges allows for a wrong guess of a witness's size, and one race.
	maxExchanges = 3

	// maxAnswer is room for a hundred cosignatures, which is all a note may have.
	maxAnswer = 16 << 10
)
