package client

import "time"

const (
	// killGrace is how long a guest has to report the end of what it was told to kill.
	killGrace = 3 * time.Second
	// filePiece keeps the guest's heap small, however large a file is.
	filePiece = 256 << 10
	// maxPath is Linux's own limit.
	maxPath = 4095
	// maxListing holds a folder of a million files.
	maxListing = 64 << 20
)
