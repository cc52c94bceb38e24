package target

import "time"

const (
	// maxDownload bounds an archive, a package or a git pack, before unpacking.
	maxDownload = 256 << 20
	// maxFetchTime is enough for maxDownload on a slow line.
	maxFetchTime = 5 * time.Minute
	// maxRemoteTime and maxRemoteItems end a talk with a server that never does. The
	// largest real ones list a few hundred tools within seconds.
	maxRemoteTime  = time.Minute
	maxRemoteItems = 2000
	// maxMetadata bounds a registry's answer and an agent's settings file, which
	// for Claude Code holds some history.
	maxMetadata = 64 << 20
	// maxDeclaredScripts is far more scripts than one settings file starts.
	maxDeclaredScripts = 200
	// maxSearchDepth is how far below a folder of skills a skill may be.
	maxSearchDepth = 6
)
