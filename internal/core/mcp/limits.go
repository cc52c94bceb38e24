package mcp

const (
	// MaxMessage leaves room for a result that holds a large image.
	MaxMessage = 16 << 20
	// maxBatch is generous: only the revision 2025-03-26 has batches at all.
	maxBatch = 100
	// maxCalls bounds the requests that a server works on at once. More are refused.
	maxCalls = 64
	// maxListed and maxPages end a list that never does. The largest real servers
	// have a few hundred tools.
	maxListed = 2000
	maxPages  = 200
	// maxRounds ends a server that asks back for ever.
	maxRounds = 8
	// maxAnswers bounds the answers that wait for a server which does not read.
	maxAnswers = 64
)
