package suite

const (
	// MaxOutput bounds each of a suite's streams, and its reports together. A
	// line for each of 100,000 tests fits.
	MaxOutput = 64 << 20
	// maxSource bounds a test file that is looked into.
	maxSource = 4 << 20
	// maxSampled is how many test files are read to tell one runner from another.
	maxSampled = 200
	// maxScriptCalls ends scripts of package.json that call each other in a ring.
	maxScriptCalls = 32
	// maxCanaries bounds the tests that are slipped into one file.
	maxCanaries = 32
	// maxAliases bounds the words of a title that is looked up.
	maxAliases = 200
)
