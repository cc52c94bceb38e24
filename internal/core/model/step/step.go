// Package step is how judging, fixing and tasks say what they are doing.
package step

import (
	"fmt"
	"time"
)

// A Stage is a part of the work.
type Stage string

// The stages. A Note is no stage of its own: it is something to know.
const (
	Prepare   Stage = "prepare"
	Reproduce Stage = "reproduce"
	Fix       Stage = "fix"
	Judge     Stage = "judge"
	Task      Stage = "task"
	Note      Stage = "note"
)

// A Step is one thing that was done. A model or a sandbox chose its text.
type Step struct {
	Time  time.Time `json:"time"`
	Stage Stage     `json:"stage"`
	// Tool is set if the step is a model's use of one.
	Tool    string `json:"tool,omitempty"`
	Summary string `json:"summary"`
	// Detail holds the tool's arguments.
	Detail string `json:"detail,omitempty"`
	// Receipt is the step's index in the ledger, if it has a receipt.
	Receipt *int64 `json:"receipt,omitempty"`
}

// A Listener hears of steps, one at a time. It may be nil.
type Listener func(Step)

// Say reports a step that is only text.
func (l Listener) Say(stage Stage, format string, args ...any) {
	if l != nil {
		l(Step{Time: time.Now().UTC(), Stage: stage, Summary: fmt.Sprintf(format, args...)})
	}
}
