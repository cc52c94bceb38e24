package client

import "time"

const (
	// KillGrace is how long a guest has to send its last events before it is killed too.
	KillGrace = 3 * time.Second
	// filePiece keeps the guest's heap small, however large a file is.
	filePiece = 256 << 10
)
