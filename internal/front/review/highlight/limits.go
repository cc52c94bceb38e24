package highlight

import "time"

const (
	// blockLines is how many lines are coloured at once, when the first of them
	// is shown. The lexer starts afresh in each block, as it must in each hunk.
	blockLines = 400
	// maxLine is the longest line that is lexed or compared by words. A longer
	// one is generated, and some lexers take quadratic time over it.
	maxLine = 2000
	// maxRewrite is the most lines, removed and added together, that are
	// compared as one text when they cannot be compared in pairs.
	maxRewrite = 40
	// maxLexedLines is how far into a printed diff syntax is coloured. By then the
	// diff scrolls past unread, and lexing takes longer than making it.
	maxLexedLines = 2000
	// lexTime is all the time that a [Highlighter] gives to lexers. They
	// backtrack, and the sandbox chose their input.
	lexTime = time.Second
)
