package flow

const (
	// stepsPerByte and baseSteps make the budget, which keeps time linear in the
	// size of the code. Real scripts use less than one step a byte.
	stepsPerByte = 8
	baseSteps    = 200_000
	// bytesPerRepeat is how much code earns one step of reading a function again.
	bytesPerRepeat = 8
	// maxCallDepth is how far calls are followed into one another.
	maxCallDepth = 24
	// maxNesting is how far code inside strings and imported files is followed.
	maxNesting = 32
	// maxTexts and maxItems bound the alternatives that one value remembers.
	maxTexts = 24
	maxItems = 128
	// maxJoined is the longest string that is built; longer ones become unknown.
	maxJoined = 64 << 10
	// maxAlternativeBytes is how much a join builds before it drops further alternatives.
	maxAlternativeBytes = 2 << 10
	// maxMarks bounds a value's marks; one of each kind is always kept.
	maxMarks = 16
	// maxGuesses is several times what thieving code needs between a secret and a
	// request. The others are lower: loaders and shells run what they get almost
	// at once, and honest code decodes and assembles text all the time.
	maxCodeGuesses      = 5
	maxGuesses          = 10
	maxAssembledGuesses = 2
	// freeEntries and stepsPerFunction say how often a function is read again for
	// arguments that are not sensitive: a few times, and a short one more often.
	freeEntries      = 3
	stepsPerFunction = 2000
	// sensitiveFactor is how much more is spent on arguments that are sensitive.
	sensitiveFactor = 8
	// maxBundleDistance is several times the bytes from source to sink in code that was slipped into a bundle.
	maxBundleDistance = 2 << 10
	// maxRef stops a chain of calls from growing a name without end.
	maxRef = 80
)
