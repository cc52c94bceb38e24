package recon

import "github.com/airlock/airlock/internal/base/archive"

const (
	// MaxFileSize is several times the largest bundled script seen in real
	// packages, so that padding does not put a payload out of reach.
	MaxFileSize = 64 << 20
	// MaxTotalSize bounds memory: every file is held while the stages run.
	MaxTotalSize = 256 << 20
	// MaxFiles leaves room for a server with its node_modules.
	MaxFiles = 20_000
	// MaxDepth is how deep folders may nest. Real trees stay under 15.
	MaxDepth = 40
	// MaxArchiveDepth is how deep archives may nest inside the artifact.
	MaxArchiveDepth = 3

	// maxManifestDepth and maxManifestNodes stop a manifest that nests or, through
	// YAML aliases, multiplies without end.
	maxManifestDepth = 100
	maxManifestNodes = 500_000
	// maxFrontmatter is far above the 1,024 characters that a description may have.
	maxFrontmatter = 256 << 10
	// maxExcerpt is about two terminal lines.
	maxExcerpt = 160
)

// NewBudget returns what one artifact may hold.
func NewBudget() archive.Budget {
	return archive.Budget{Files: MaxFiles, Bytes: MaxTotalSize, Largest: MaxFileSize}
}
