package python

const (
	// MaxSource is the largest program in bytes. The biggest file of the
	// standard library has about a third of it.
	MaxSource = 2 << 20
	// MaxDepth is the height of the tallest tree, so that callers may recurse
	// over one. Each elif and each operator of a chain is a level.
	MaxDepth = 1000
)

// CPython's own limits, kept so that both refuse the same programs.
const (
	maxBrackets     = 200  // open brackets
	maxIndents      = 99   // open blocks
	maxFStrings     = 149  // f-strings inside f-strings
	maxFieldNesting = 3    // replacement fields inside format specifications
	maxDigits       = 4300 // of a decimal integer
)
