package agent

import "time"

const (
	// maxConfig allows for a ~/.claude.json that has gathered years of history.
	maxConfig = 32 << 20
	// maxAnswer bounds what is held of a model's answer; its longest is under 1 MiB.
	maxAnswer = 16 << 20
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
	// checkoutDepth reaches the top of a checkout from build/src/index.js or .venv/bin/server.
	checkoutDepth = 3
	// maxNamed keeps a note on settings that are left out to a few lines.
	maxNamed = 30
	// minPathToken is the length from which a part of a URL's path may be a token.
	minPathToken = 20

	// renewMargin is how long before its end a token is renewed. Claude Code and
	// Codex both renew one that has less than five minutes left.
	renewMargin = 4 * time.Minute
	// renewPause parts two tries, and renewTries of them are made for a token that
	// has expired, so that a fault of the network does not end a run.
	renewPause = 2 * time.Second
	renewTries = 3
)
