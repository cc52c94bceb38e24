package model

import "time"

const (
	// defaultTimeout bounds a server's silence. It covers a local model that is
	// being loaded, and one that thinks without showing it.
	defaultTimeout = 5 * time.Minute
	// maxAnswerTime ends a stream that is kept alive for ever.
	maxAnswerTime = time.Hour
	// askTimeout bounds a question about the model, which needs no thinking.
	askTimeout = 10 * time.Second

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
	// maxStream bounds the events of one answer, each of which wraps a token in some 300 bytes.
	maxStream = 128 << 20
	// maxOpenCalls is how many tool calls a stream may be writing at once.
	maxOpenCalls = 64
	// anthropicMaxTokens is the limit that Anthropic must be given: the least that its models allow.
	anthropicMaxTokens = 32000

	// minWindow is the smallest window that is believed. A server that counts fewer tokens is not counting.
	minWindow = 512
	// cutSlack is how far from a round size a prompt ends that a server has cut.
	cutSlack = 8
	// messageOverhead is what a chat template adds to a message, in bytes.
	messageOverhead = 16

	// maxQuote bounds a server's words in an error, which may be a whole web page.
	maxQuote = 400

	// bytesPerToken gives an estimate when a server reports no usage. It is low
	// for English, so that a budget errs towards stopping.
	bytesPerToken = 3
)
