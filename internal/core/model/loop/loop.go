// Package loop is the agent loop of fixes and tasks: a model asks for tools
// until it is done or its budget is spent.
//
// The model is untrusted. Each use of a tool has its receipt before it starts,
// and the tools, not the prompt, bound what can happen.
package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/model/step"
)

// A Conversation is a job for a model.
type Conversation struct {
	Model   *model.Client
	Budget  Budget
	Journal *Journal
	Stage   step.Stage

	System, Prompt string
	Tools          []Tool
	// Said takes an answer that uses no tool.
	Said func(ctx context.Context, text string) (Result, error)
}

// Spent counts what conversations have used.
type Spent struct {
	Steps int         `json:"steps"`
	Usage model.Usage `json:"usage"`
}

// Add counts other into s.
func (s *Spent) Add(other Spent) {
	s.Steps += other.Steps
	s.Usage.Add(other.Usage)
}

// An End says how a conversation ended.
type End struct {
	Spent
	// Cut says why it ended before it was done, or is empty.
	Cut string
	// Failure is set if the model's server cut it short.
	Failure error
}

type talk struct {
	Conversation
	messages []model.Message
	stumbles int
	end      End
}

// Run holds the conversation. An error means that ctx ended or Airlock failed.
func (c Conversation) Run(ctx context.Context) (End, error) {
	c.Budget = c.Budget.OrDefault()
	t := &talk{Conversation: c, messages: []model.Message{model.System(c.System), model.User(c.Prompt)}}
	timed, cancel := context.WithTimeout(ctx, time.Duration(c.Budget.Time))
	defer cancel()
	for {
		done, err := t.turn(timed)
		switch {
		case ctx.Err() != nil:
			return t.end, ctx.Err()
		case done && err == nil:
			return t.end, nil
		case timed.Err() != nil:
			t.end.Cut = c.Budget.OutOfTime()
		case err != nil:
			return t.end, err
		case t.end.Cut != "":
		case t.end.Steps >= c.Budget.Steps:
			t.end.Cut = c.Budget.OutOfSteps()
		case t.end.Usage.Total() >= c.Budget.Tokens:
			t.end.Cut = c.Budget.outOfTokens()
		case t.stumbles >= maxStumbles:
			t.end.Cut = fmt.Sprintf("the model gave %d answers in a row that were of no use", maxStumbles)
		default:
			continue
		}
		return t.end, nil
	}
}

// turn gets one answer, and does what it asks.
func (t *talk) turn(ctx context.Context) (done bool, err error) {
	t.fit()
	reply, err := t.Model.Chat(ctx, t.request())
	t.end.Usage.Add(reply.Usage)
	switch {
	case errors.Is(err, model.ErrOverflow) && t.halve():
		t.Journal.Say(step.Note, "the conversation has outgrown the model's window, so its oldest results are dropped")
		return false, nil
	case errors.Is(err, model.ErrEmpty), errors.Is(err, model.ErrCutOff):
		t.stumble("Your last answer was empty or too long, and was dropped. Go on in smaller steps.")
		return false, nil
	case errors.Is(err, model.ErrRefused):
		t.end.Cut = err.Error()
		return false, nil
	case err != nil && ctx.Err() == nil:
		t.end.Cut, t.end.Failure = "the model failed: "+hint.Text(err), err
		return false, nil
	case err != nil:
		return false, err
	}
	t.messages = append(t.messages, reply.Message)
	if len(reply.Message.ToolCalls) == 0 {
		result, err := t.Said(ctx, reply.Message.Content)
		t.stumble(result.Text)
		return result.Done, err
	}
	t.stumbles = 0
	for _, call := range reply.Message.ToolCalls[:min(len(reply.Message.ToolCalls), t.Budget.Steps-t.end.Steps)] {
		t.end.Steps++
		result, err := t.use(ctx, call)
		if err != nil || result.Done {
			return result.Done, err
		}
		t.messages = append(t.messages,
			model.ToolResult(call, strings.ToValidUTF8(clip(result.Text, MaxResult), "\ufffd")))
	}
	return false, nil
}

func (t *talk) request() model.Request {
	request := model.Request{Messages: t.messages, Retrying: func(cause error, wait time.Duration) {
		t.Journal.Say(step.Note, "asking the model again in %s: %v", wait.Round(time.Second), cause)
	}}
	for _, tool := range t.Tools {
		request.Tools = append(request.Tools, tool.Tool)
	}
	return request
}

// stumble counts an answer that used no tool, and replies to it.
func (t *talk) stumble(reply string) {
	t.end.Steps++
	t.stumbles++
	t.messages = append(t.messages, model.User(clip(reply, MaxResult)))
}

func (t *talk) use(ctx context.Context, call model.ToolCall) (Result, error) {
	i := slices.IndexFunc(t.Tools, func(tool Tool) bool { return tool.Name == call.Name })
	if i < 0 {
		return Tell(fmt.Sprintf("There is no tool named %.80q.", call.Name))
	}
	summary, work, err := t.Tools[i].read(call)
	if err != nil {
		return Tell(err.Error())
	}
	if err := t.Journal.Begin(t.Stage, call.Name, summary, call.Arguments); err != nil {
		return Result{}, err
	}
	return work(ctx)
}
