package grant

import "time"

const (
	// maxPeeked bounds a body that is read to judge it. GitHub takes 65,536 characters for an issue.
	maxPeeked = 1 << 20
	// maxUpload bounds a push or a package, which waits in a temporary file. It is GitHub's limit for a push.
	maxUpload = 2 << 30
	// maxUploads bounds how many do so at once, and so the disk and memory that they take.
	maxUploads = 4
	// maxTokens bounds a GraphQL document; gh's longest has under 1,000.
	maxTokens = 15_000
	// maxLookups bounds the ids of one GraphQL request that the server is asked about.
	maxLookups = 20
	// maxSettings is far above any .npmrc or pip.conf.
	maxSettings = 1 << 20
	// maxSigned bounds the refusals that get a receipt, so that a loop cannot fill the ledger.
	maxSigned = 200
	// maxHints bounds the repositories that one run suggests grants for, and maxObserved the hosts that it remembers.
	maxHints, maxObserved = 5, 4096
	// lookupTimeout ends a question to the server, which may send all of a commit's files.
	lookupTimeout = 5 * time.Minute
)
