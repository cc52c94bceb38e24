package llm

import "time"

const (
	// maxPart is about 25,000 tokens, which small local models still hold.
	maxPart = 96 << 10
	// maxParts bounds what one audit can cost.
	maxParts = 4
	// maxWait covers the client's retries.
	maxWait = 2 * time.Minute
	// minQuote keeps a word that is in every file from passing as a quotation.
	minQuote = 8
)
