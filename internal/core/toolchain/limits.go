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
	// maxScript is far above any script or settings file that a person edits. A
	// larger file is not searched for secrets.
	maxScript = 256 << 10
	// maxSearched bounds the entries of an installation that are looked at for
	// credentials, at about a millisecond for each start.
	maxSearched = 1000
	// maxWalked bounds the search of a project for what it names outside itself,
	// at about a second.
	maxWalked = 200_000
	// maxLockFile is above the lock files of the largest projects.
	maxLockFile = 32 << 20
	// maxLayers fit in the 255 bytes of a mount's option. Newer ones are used
	// once no run is live and all can be merged.
	maxLayers = 48
	// maxCacheDepth is far below any package's deepest folder.
	maxCacheDepth = 128
	// maxHops is the length of a chain of links that is followed.
	maxHops = 8
	// installPatience is enough for Rust over a slow line.
	installPatience = 30 * time.Minute
)
