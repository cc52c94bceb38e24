package image

import "time"

const (
	// maxDocument bounds a manifest, an index or a configuration. Registries
	// need not accept a larger manifest.
	maxDocument = 4 << 20
	// maxIndexDepth is how many indexes may lie above a manifest.
	maxIndexDepth = 4
	// maxLayers is twice what Docker can build.
	maxLayers = 256

	// maxBytes and maxEntries bound all layers together, once decompressed. The
	// largest machine-learning images are half of that.
	maxBytes   = 64 << 30
	maxEntries = 2_000_000
	// maxPath and maxLinks are Linux's own bounds on a path and the links in it.
	maxPath  = 4095
	maxLinks = 40
	// maxDepth keeps the work for one entry small.
	maxDepth = 128
	// maxWindow is the memory that a zstd layer may ask for.
	maxWindow = 128 << 20
	// maxMembers bounds the files of an archive, which are blobs and a few indexes.
	maxMembers = 100_000

	// stallTime ends a request on which nothing arrives.
	stallTime = time.Minute
	// maxTries is how often a registry that is busy is asked, and firstPause the
	// wait before the second try. Each is twice the last.
	maxTries   = 4
	firstPause = 500 * time.Millisecond
	// maxRedirects is enough for a mirror and a content network.
	maxRedirects = 5
)
