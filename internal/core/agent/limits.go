package agent

const (
	// maxConfig allows for a ~/.claude.json that has gathered years of history.
	maxConfig = 32 << 20
	// minSecret is the length below which a login's value is not searched for
	// in settings, where it would match by chance.
	minSecret = 8
	// maxInstructions is far more than a model would read of one file.
	maxInstructions = 1 << 20
	// linkDepth reaches skills/NAME/SKILL.md, without a walk of every plugin.
	linkDepth = 2
	// maxFollowed bounds the links and imports that are brought, since each
	// file of the copy is compared with all of them.
	maxFollowed = 1000
)
