package javascript

import "errors"

const (
	// maxTokens bounds memory. A 5 MB minified bundle has about 1.5 million.
	maxTokens = 2_000_000
	// maxDepth bounds how deep the tree is, and so the stack of whoever walks it.
	maxDepth = 2000
	// maxTypeArguments is how far to look for the end of <...> before deciding
	// that it is a comparison.
	maxTypeArguments = 64
)

// ErrTooComplex is the only error of [Parse].
var ErrTooComplex = errors.New("it has more than 2,000,000 tokens or nests more than 2,000 deep")
