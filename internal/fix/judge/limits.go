package judge

const (
	// maxReasons bounds the reasons of a verdict, and maxNamed the files or
	// tests that one reason names.
	maxReasons, maxNamed = 20, 8
	// maxName keeps a list of tests readable.
	maxName = 300
	// maxBorrowedFiles is how many other test files get canaries when the changed ones can hold none.
	maxBorrowedFiles = 3
	// maxSaid bounds what is kept of a case's output before the patch.
	maxSaid = 16 << 10
)
