package kit

import "time"

const (
	// maxFile bounds a kernel, a module or a program, unpacked. Debian's kernel has 63 MiB.
	maxFile = 512 << 20
	// maxManifest is far above what setup writes.
	maxManifest = 64 << 10
	// oldestMajor and oldestMinor are what the sandbox's first process needs.
	oldestMajor, oldestMinor = 5, 19
	// maxHops bounds the way from a meta-package to a kernel.
	maxHops = 4
	// unusedLife is how long another build's initrd is kept.
	unusedLife = 7 * 24 * time.Hour
)
