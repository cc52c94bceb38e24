package loop

import (
	"cmp"
	"fmt"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Budget bounds one conversation. A zero field means that of [DefaultBudget].
type Budget struct {
	// Steps counts uses of tools, and answers that use none.
	Steps int `json:"steps"`
	// Tokens counts input and output. The answer that passes it is the last.
	Tokens int64            `json:"tokens"`
	Time   sandbox.Duration `json:"time"`
}

// Check reports a budget that makes no sense.
func (b Budget) Check() error {
	if b.Steps < 0 || b.Tokens < 0 || b.Time < 0 {
		return hint.New("a budget cannot be below zero",
			"give --max-steps, --max-tokens and --max-time a positive value, or leave them out")
	}
	return nil
}

// OrDefault fills b's zero fields.
func (b Budget) OrDefault() Budget {
	usual := DefaultBudget()
	return Budget{cmp.Or(b.Steps, usual.Steps), cmp.Or(b.Tokens, usual.Tokens), cmp.Or(b.Time, usual.Time)}
}

// OutOfSteps says that the steps are spent, and how to get more.
func (b Budget) OutOfSteps() string {
	return fmt.Sprintf("its budget of %d steps ran out; --max-steps raises it", b.Steps)
}

// OutOfTime says that the time is spent, and how to get more.
func (b Budget) OutOfTime() string {
	return fmt.Sprintf("its budget of %s ran out; --max-time raises it", b.Time)
}

func (b Budget) outOfTokens() string {
	return fmt.Sprintf("its budget of %d tokens ran out; --max-tokens raises it", b.Tokens)
}
