package egress

import "time"

const (
	// maxConnections keeps a sandbox from using up Airlock's file descriptors.
	// It is several times what a package manager or a browser opens.
	maxConnections = 4096
	// maxServers bounds the host's ports that one sandbox can occupy.
	maxServers = 64
	// maxNotices bounds the distinct things that a sandbox can make the user read.
	maxNotices = 50
	// maxCached bounds the remembered look-ups; the cache starts over beyond it.
	maxCached = 4096
	// maxOpening bounds what is held while a connection's protocol is unknown.
	// It fits the largest ClientHello that crypto/tls takes.
	maxOpening = 80 << 10
	// maxHeader bounds the head of one HTTP request, or of a proxy's answer.
	maxHeader = 256 << 10
	// maxBody bounds a request or an answer that is read whole. Anthropic takes
	// requests of up to 32 MB, and OpenAI of 50.
	maxBody = 64 << 20
	// maxBundle bounds a file of CA certificates; Mozilla's whole set is 220 KB.
	maxBundle = 8 << 20
	// maxCertificates bounds what an Authority keeps; it starts over beyond it.
	maxCertificates = 1024
	// maxSplices bounds the pipes in use. Each is 1 MiB, and a user who holds
	// 64 MiB of them gets only tiny pipes in every program (see pipe(7)).
	maxSplices = 8
	// minSecret is the shortest credential that is masked in responses. A
	// shorter one is a dummy such as "ollama", and an ordinary word in answers.
	minSecret = 12
	// minPassword is the same for a grant, which is never a dummy. A shorter one
	// would occur by chance in a download, and masking would damage that.
	minPassword = 6
	// maxMetered bounds the hosts whose bytes are counted apart between two events.
	maxMetered = 4096
	// sentStep is how many bytes go to a host before the timeline hears of them
	// at a connection's end, and not only at the sandbox's.
	sentStep = 64 << 10

	// copyBuffer is the size of one read. spliceBatch is how much one
	// connection moves through a pipe before another may have it.
	copyBuffer  = 64 << 10
	spliceBatch = 8 << 20

	// dialTimeout covers the look-up, the connection and any proxy's answer.
	dialTimeout = 30 * time.Second
	// dialStagger is the head start of one address over the next (RFC 8305).
	dialStagger = 250 * time.Millisecond
	// proxiedLookupTimeout is short because behind a proxy the resolver often
	// never answers for outside names.
	proxiedLookupTimeout = 2 * time.Second
	// cacheLife is how long a look-up, or the list of local networks, is reused.
	cacheLife = 10 * time.Second
	// firstWord is how long a silent client is given before it is taken to be
	// waiting for the server. Clients that speak first do so at once.
	firstWord = 200 * time.Millisecond
	// refusalTime is how long a refused client has to take its answer, and before
	// that to ask for it on a web port. It is bound to, but a busy machine is slow.
	refusalTime = 5 * time.Second
	// linger lets out what a program sent just before its sandbox ended.
	linger = time.Second
	// idleTimeout closes an unused connection to a provider.
	idleTimeout = 90 * time.Second
)
