package timeline

// The kinds of event that say what went over a connection to Host and Port.
const (
	// Request was made under a grant. Path is its method and path, as in "GET /v1/issues",
	// and Reason what it does. If it is Flagged and not Refused, a person approved it.
	Request Kind = "request"
	// Sent counts, in Count, the bytes that have left since the last such event.
	Sent Kind = "sent"
	// Placeholder says that a secret's placeholder went to a host that it is not for.
	Placeholder Kind = "placeholder"
)
