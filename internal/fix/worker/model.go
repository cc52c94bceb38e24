package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/model/loop"
)

// A Model works through Airlock's own loop. It runs outside, and its sandbox
// has no network at all.
type Model struct {
	Client  *model.Client
	Budget  loop.Budget
	Journal *loop.Journal
}

// Name implements [Worker].
func (m Model) Name() string { return m.Client.Name() }

type submission struct{ json.RawMessage }

func (submission) Summary() string { return "" }

// Work implements [Worker].
func (m Model) Work(ctx context.Context, job Job) (end End, err error) {
	tools := &toolbox{copy: job.Copy, journal: m.Journal}
	defer func() { err = errors.Join(err, tools.close()) }()
	review := func(ctx context.Context, answer json.RawMessage) (loop.Result, error) {
		if err := tools.close(); err != nil {
			return loop.Result{}, err
		}
		objection, err := job.Review(ctx, answer)
		return loop.Result{Text: objection, Done: objection == "" && err == nil}, err
	}
	c := loop.Conversation{
		Model: m.Client, Budget: m.Budget, Journal: m.Journal, Stage: job.Stage,
		Prompt: job.Prompt, Tools: tools.tools(),
	}
	finish := "When you are finished, say in a few lines what you did, and call no tool."
	c.Said = func(ctx context.Context, text string) (loop.Result, error) {
		if end.Claim = text[:min(len(text), maxClaim)]; job.Schema != "" {
			return loop.Tell(finish)
		}
		return review(ctx, nil)
	}
	if job.Schema != "" {
		finish = "Hand in your answer by calling submit."
		c.Tools = append(c.Tools,
			loop.NewTool("submit", "Hand in the answer. You are told if it is not accepted.", job.Schema,
				func(ctx context.Context, answer submission) (loop.Result, error) {
					return review(ctx, answer.RawMessage)
				}))
	}
	c.System = fmt.Sprintf("%s\n\nYou have %d steps, one for each call of a tool. %s", job.Instructions,
		m.Budget.OrDefault().Steps, finish)
	end.End, err = c.Run(ctx)
	return end, err
}
