package workspace

import "time"

const (
	// maxDepth bounds the nesting of folders that is copied and compared. Each
	// level holds descriptors, and no real project comes near it.
	maxDepth = 200

	// maxWalkers bounds the folders that are worked on at once. Beyond it the
	// file system's journal is the bottleneck.
	maxWalkers = 8

	// maxPacks bounds the packs that one copy refers to: each is a link to
	// make on every start. Beyond it the smallest are stored afresh.
	maxPacks = 6

	// A copy is parked only if it has minParkedEntries, below which copying anew
	// costs less than the syncs; if at most one entry in parkedShare has changed;
	// and if the changes hold at most maxParkedSize, which the user waits for.
	minParkedEntries = 1000
	parkedShare      = 4
	maxParkedSize    = 64 << 20

	// From largeEntries or largeBytes on, a project's runs share a base. Below,
	// a plain copy is as quick, and is small.
	largeEntries = 2000
	largeBytes   = 16 << 20
	// maxLayers bounds a base's stack, each layer of which a look-up may have to try.
	maxLayers = 8
	// smallLayer is the size below which a layer is copied into the next one, and not kept.
	smallLayer = 8 << 20
	// fileCost is what a file counts for in a layer's size, beside its content.
	fileCost = 4096
	// idleBaseBudget bounds the bases that no run stands on, of all projects together.
	idleBaseBudget = 10 << 30
	// maxCaptured bounds what is stored unasked, for a review or before a prompt, while a person waits.
	maxCaptured = 1 << 30

	// maxTextSize bounds a file that is compared or merged line by line, which
	// takes several times its size in memory. A larger one counts as binary.
	maxTextSize = 4 << 20

	// maxTextLines does the same for a file of very short lines.
	maxTextLines = 150_000

	// maxPatchedSize bounds a file in a patch. Git refuses a patch of 1 GiB.
	maxPatchedSize = 512 << 20

	// maxControlSize bounds a file that is parsed to learn about the others:
	// .gitignore, a git config, package.json.
	maxControlSize = 1 << 20

	// maxDigestSize bounds a file that is read only to name it in a run's
	// receipt. A sparse file of terabytes costs a sandbox nothing to make.
	maxDigestSize = 256 << 20

	// maxSimilarPairs and maxSimilarSize bound the search for files that were both
	// moved and edited: with more pairs only files of one name are compared, and
	// no more bytes are read.
	maxSimilarPairs = 10_000
	maxSimilarSize  = 32 << 20

	// maxBranches bounds the refs of one repository that come home at once.
	maxBranches = 100
	// maxDetails bounds the commits and files that are listed for one branch,
	// and maxNamed the files that one message names.
	maxDetails, maxNamed = 200, 8
	// maxReportSize bounds an answer of git's. A history of 500,000 changed files fits.
	maxReportSize = 64 << 20
	// maxPackSize bounds the commits that come home at once.
	maxPackSize = 2 << 30
	// maxBorrowedFiles is when the packs of borrowed objects are made into one again.
	maxBorrowedFiles = 100
	// minSecret is the length from which a secret's value is looked for in commits.
	minSecret = 12
	// blobsAtOnce bounds the files of a history that are in memory together.
	blobsAtOnce = 100
	// gitTimeout stops a git that a hostile repository keeps busy.
	gitTimeout = 10 * time.Minute
	// gitGrace is ample for git to remove its lock files once it is told to stop.
	gitGrace = 5 * time.Second
	// The sandbox in which git reads a copy gets room for a large repository, and no more.
	gitMemory = 4 << 30
	gitPIDs   = 512
	gitDisk   = 1 << 30
	// maxGitMessage bounds what is kept of git's complaints.
	maxGitMessage = 2000

	// looseIgnoredListed is how many ignored files of one folder are listed by
	// name before they become one line.
	looseIgnoredListed = 3

	// stagers is how many files are written and synced at once during apply.
	// The file system folds their syncs into one commit.
	stagers = 16

	// progressInterval spaces the calls of a progress callback.
	progressInterval = 100 * time.Millisecond
)
