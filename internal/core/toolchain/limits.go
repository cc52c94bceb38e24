package toolchain

import "time"

const (
	// maxPinFile is far above any manifest, and bounds what a project can make
	// Airlock read.
	maxPinFile = 4 << 20
	// maxRange bounds the text of one version range.
	maxRange = 256
	// maxCovered is how many things that are no programs are covered in a folder
	// on PATH. A folder with more is no bin folder, and only its programs are shown.
	maxCovered = 32
	// maxSingles bounds the programs that are shown one by one from one folder,
	// since each takes a mount.
	maxSingles = 128
	// maxHops is the length of a chain of links that is followed.
	maxHops = 8
	// installPatience is enough for Rust over a slow line.
	installPatience = 30 * time.Minute
)
