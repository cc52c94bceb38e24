package bash

const (
	// MaxSize holds a large file written through a here-document. It is twice
	// what Linux lets one argument of bash -c carry.
	MaxSize = 256 << 10
	// MaxDepth counts blocks, substitutions, wrappers and inner shells together.
	MaxDepth = 64

	// maxSteps bounds the time of a walk, whatever loops and functions multiply.
	// One step is a statement, a command, or about bytesPerStep of text.
	maxSteps     = 100_000
	bytesPerStep = 128
	// maxParserFrames stops the parser, which has no limit of its own, well
	// after MaxDepth would deny what it is reading.
	maxParserFrames = 2000

	// maxChoices is how many values one variable, word or command is followed through.
	maxChoices = 256
	// maxSequence is the longest {1..n} that is spelt out; a longer one is "some numbers".
	maxSequence = 16
	// maxVariables keeps the copy that each assignment makes small.
	maxVariables = 512
	// maxFolders is how many working folders are followed at once.
	maxFolders = 16
	// exactRounds is how often a loop is walked before what still changes is given up on.
	exactRounds = 2
	// maxEdited is the longest text to which ${name%pattern} and its kin are applied.
	maxEdited = 256
	// maxPath is Linux's own limit on a path.
	maxPath = 4096

	// maxGlimpse is how much of a key may be printed to see which one it is.
	maxGlimpse = 20
	// maxQuoted is how much of a word a message shows.
	maxQuoted = 80
)
