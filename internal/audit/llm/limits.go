package llm

const (
	// maxPart is about 25,000 tokens. A model with a smaller window gets smaller
	// parts, down to minPart.
	maxPart, minPart = 96 << 10, 1 << 10
	// maxParts of the largest size bound what one audit can cost, and
	// maxRequests the smaller ones that take their place.
	maxParts, maxRequests = 4, 64
	// maxAtOnce keeps requests from waiting in a local server's queue until they time out.
	maxAtOnce = 4
	// minQuote keeps a word that is in every file from passing as a quotation.
	minQuote = 8
)
