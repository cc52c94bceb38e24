package gitfile

const (
	// maxListSize bounds what is read of an index or of packed refs. An index
	// of half a million files fits.
	maxListSize = 64 << 20

	// maxPathLength bounds a path in an index, as Linux bounds one.
	maxPathLength = 4096

	// maxRules and maxRuleLength bound one ignore file, because each rule is
	// tried on each change. Rules beyond them ignore nothing.
	maxRules      = 2000
	maxRuleLength = 256
)
