package report

const (
	// maxPerKind is far more than anyone reads, and bounds what a sandbox can make a report hold.
	maxPerKind = 200
	// maxNamed tests or dependencies, each of maxQuoted characters, still fit a few lines.
	maxNamed, maxQuoted = 8, 120
	// maxHosts bounds the hosts whose traffic is summed up.
	maxHosts = 10_000
)
