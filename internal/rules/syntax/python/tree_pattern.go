package python

// MatchValue matches a literal or a dotted name by equality.
type MatchValue struct {
	pattern
	Value Expr
}

// MatchSingleton matches None, True or False.
type MatchSingleton struct {
	pattern
	Kind ConstantKind
}

// MatchSequence matches a sequence.
type MatchSequence struct {
	pattern
	Patterns []Pattern
}

// MatchMapping matches a mapping. Rest is the name after **, if any.
type MatchMapping struct {
	pattern
	Keys     []Expr
	Patterns []Pattern
	Rest     string
}

// MatchClass matches an instance, and reads the attributes named in KwdAttrs.
type MatchClass struct {
	pattern
	Cls         Expr
	Patterns    []Pattern
	KwdAttrs    []string
	KwdPatterns []Pattern
}

// MatchStar is *name in a sequence. Name is empty for *_.
type MatchStar struct {
	pattern
	Name string
}

// MatchAs binds Name to what Pattern, if any, matches. With neither it is _.
type MatchAs struct {
	pattern
	Pattern Pattern
	Name    string
}

// MatchOr is a choice of patterns.
type MatchOr struct {
	pattern
	Patterns []Pattern
}
