package model

import "time"

const (
	// defaultTimeout bounds one attempt. Answers are not streamed, so it has to
	// cover a model that thinks before it writes.
	defaultTimeout = 2 * time.Minute

	// maxAttempts and firstBackoff ride out a hiccup, and yet report a server
	// that is down within a few seconds.
	maxAttempts  = 4
	firstBackoff = 400 * time.Millisecond

	// maxTimeouts is lower, because each one has already cost a long wait.
	maxTimeouts = 2

	// maxRetryAfter covers limits by the minute. A server that asks for more is
	// out of its quota, which the user should hear at once.
	maxRetryAfter = 90 * time.Second

	// maxResponse is several times the longest answer that any model can give.
	maxResponse = 8 << 20

	// maxQuote bounds a server's words in an error, which may be a whole web page.
	maxQuote = 400

	// bytesPerToken gives an estimate when a server reports no usage. It is low
	// for English, so that a budget errs towards stopping.
	bytesPerToken = 3
)
