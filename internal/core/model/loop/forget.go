package loop

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/model"
)

// opening counts the messages that are never dropped: the instructions and the goal.
const opening = 2

// history returns the size of all that follows the opening.
func (t *talk) history() int { return model.Request{Messages: t.messages[opening:]}.Size() }

// fit keeps the conversation within the model's window. It drops half at a
// time, since each change costs the provider's cache of the prompt.
func (t *talk) fit() {
	limit := maxHistory
	if room := t.Model.Room(); room > 0 {
		limit = min(limit, room-(t.request().Size()-t.history()))
	}
	if t.history() > limit {
		t.forget(limit / 2)
	}
}

// halve reports whether there was anything left to drop.
func (t *talk) halve() bool {
	before := t.history()
	t.forget(before / 2)
	return t.history() < before
}

// forget shrinks the history towards a size. Old results give way first, then
// old turns, and last the middle of the newest results.
func (t *talk) forget(target int) {
	const forgotten = "[an old result, left out]"
	excess, turns := t.history()-target, t.turns()
	if len(turns) == 0 {
		return
	}
	for i := opening; i < turns[len(turns)-1] && excess > 0; i++ {
		if m := &t.messages[i]; m.ToolCallID != "" && len(m.Content) > len(forgotten) {
			excess -= len(m.Content) - len(forgotten)
			m.Content = forgotten
		}
	}
	for ; len(turns) > 1 && t.history() > target; turns = t.turns() {
		t.messages = slices.Delete(t.messages, opening, turns[1])
	}
	if newest := t.messages[turns[0]+1:]; t.history() > target {
		for i := range newest {
			short := clip(newest[i].Content, max(minResult, target/len(newest)))
			newest[i].Content = strings.ToValidUTF8(short, "")
		}
	}
}

// turns returns where the model's own messages are.
func (t *talk) turns() (at []int) {
	for i, m := range t.messages {
		if m.Role == "assistant" {
			at = append(at, i)
		}
	}
	return at
}
