package loop

import (
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	// MaxResult bounds what one use of a tool tells the model.
	MaxResult = 24 << 10
	// minResult is what is left of the newest result in the smallest window.
	minResult = 512
	// maxHistory bounds what a conversation keeps, whatever the window, since
	// every step pays for it again. It is about 70,000 tokens.
	maxHistory = 200 << 10
	// maxDetail bounds the arguments that a step shows, and maxSummary its one line.
	maxDetail, maxSummary = 8 << 10, 200
	// maxStumbles is how many useless answers in a row end a conversation.
	maxStumbles = 3
)

// DefaultBudget returns what one conversation may use unless the user says otherwise.
func DefaultBudget() Budget {
	return Budget{Steps: 50, Tokens: 2_000_000, Time: sandbox.Duration(30 * time.Minute)}
}
