package gitfile

// maxRules and maxRuleLength bound one ignore file, because each rule is tried
// on each change. Rules beyond them ignore nothing.
const (
	maxRules      = 2000
	maxRuleLength = 256
)
