package reproduce

const (
	// maxCases bounds a model's cases, each of which costs several sandboxes.
	maxCases = 30
	// maxOutdated bounds the old tests that a report can talk a model out of.
	maxOutdated = 10
	// maxQuoted bounds the output that an objection quotes.
	maxQuoted = 600
)
