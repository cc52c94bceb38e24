package e2b

import "time"

// DefaultSandboxes is more than one machine's cores keep busy, and takes about 2 GB when idle.
const DefaultSandboxes = 256

const (
	// daemonVersion is the release of E2B's daemon whose features are served. The SDKs go by it.
	daemonVersion = "0.6.4"

	// defaultLife and maxLife are E2B's, so that no abandoned sandbox stays for long.
	defaultLife, maxLife = 5 * time.Minute, 24 * time.Hour
	// maxPage is the longest page of a listing, as in E2B.
	maxPage = 100

	// maxMessage is far above any command, cell or piece of input. Files have no such limit.
	maxMessage = 16 << 20
	// maxResult is one line of the interpreter's, which may hold a large picture.
	maxResult = 64 << 20
	// maxEntries bounds the memory of a listing, however deep it was asked to go.
	maxEntries = 200_000
	// maxLinks is how many links Linux follows in one path.
	maxLinks = 40
	// backlog is how many pieces of output, of 32 KiB at most, wait for a client before the command does.
	backlog = 16
	// maxWatches keeps one sandbox from taking all of the user's 128 inotify instances.
	maxWatches = 16
	// maxPolled is how many changes wait for a client that polls: as many as the kernel keeps.
	maxPolled = 16384
	// maxContexts bounds a sandbox's interpreters.
	maxContexts = 32
	// interruptTime is how long a cell that nobody waits for has to heed SIGINT, before its interpreter is killed.
	interruptTime = 5 * time.Second

	// keepAliveTime is well below the five minutes after which Node gives up on a silent body.
	keepAliveTime = 30 * time.Second
	// headerTime keeps a silent peer from holding a connection. idleTime is above the
	// SDKs' own, so that they never send into a connection that is just being closed.
	headerTime, idleTime = 30 * time.Second, 11 * time.Minute
)
