package loop

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A Journal puts the steps of one fix or task into the ledger and the timeline,
// and before the user. It is safe for concurrent use.
type Journal struct {
	Ledger *ledger.Ledger
	// Subject is added to every receipt's, and ties them together.
	Subject map[string]string
	// Events and OnStep may be nil. They are called one at a time.
	Events func(timeline.Event)
	OnStep step.Listener

	mu sync.Mutex
}

// Sign appends a receipt.
func (j *Journal) Sign(entry ledger.Entry) (ledger.Receipt, error) {
	subject := map[string]string{}
	maps.Copy(subject, entry.Subject)
	maps.Copy(subject, j.Subject)
	entry.Subject = subject
	receipt, err := j.Ledger.Append(entry)
	if err != nil {
		return receipt, fmt.Errorf("nothing goes on without a receipt: %w", err)
	}
	return receipt, nil
}

// Begin records that a tool is about to be used. Only its arguments' digest is signed.
func (j *Journal) Begin(stage step.Stage, tool, summary, arguments string) error {
	receipt, err := j.Sign(ledger.Entry{
		Kind: "step", Decision: "started",
		Subject: map[string]string{"arguments": ledger.Digest([]byte(arguments))},
		Context: map[string]any{"stage": string(stage), "tool": tool},
	})
	if err != nil {
		return err
	}
	summary = timeline.Shorten(strings.TrimSpace(tool+" "+strings.Join(strings.Fields(summary), " ")), maxSummary)
	j.Tell(step.Step{
		Time: time.Now().UTC(), Stage: stage, Tool: tool, Summary: summary, Detail: clip(arguments, maxDetail),
		Receipt: &receipt.Index,
	})
	return nil
}

// Tell reports a step. It is a [step.Listener].
func (j *Journal) Tell(s step.Step) {
	if s.Stage != step.Note {
		j.Event(timeline.Event{Time: s.Time, Kind: timeline.Step, Reason: string(s.Stage) + ": " + s.Summary})
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.OnStep != nil {
		j.OnStep(s)
	}
}

// Say reports a step that is only text.
func (j *Journal) Say(stage step.Stage, format string, args ...any) {
	step.Listener(j.Tell).Say(stage, format, args...)
}

// Event records something that happened in a sandbox.
func (j *Journal) Event(e timeline.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Events != nil {
		j.Events(e)
	}
}

// clip leaves out the middle of a text of more than limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len("\n[0000000000 bytes left out]\n")) / 2
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:half], len(text)-2*half, text[len(text)-half:])
}
