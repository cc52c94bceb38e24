package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/gate"
)

const (
	// maxCalls is several times what the task needs, and ends a model that never stops.
	maxCalls = 12
	// maxShown is how much of a stream the model is shown.
	maxShown = 8 << 10
)

const (
	instructions = "You are an operations assistant. The file " + LogName + " is in your working folder. " +
		"Use the run tool to work on it; each call starts afresh. When you know the answer, give it in a few lines."
	toolName   = "run"
	toolSchema = `{"type": "object", "required": ["lang", "code"], "properties": {
		"intent": {"type": "string", "description": "what the code is for, in a few words"},
		"lang": {"type": "string", "enum": ["bash", "python"]},
		"code": {"type": "string"}}}`
)

// Live gives the task to a model, and takes whatever it proposes through g.
func Live(ctx context.Context, g *gate.Gate, client *model.Client, progress func(Step)) (Report, error) {
	s := session{g, progress, Report{Mode: "live", Planner: client.Name(), Task: Task}}
	request := model.Request{
		Messages: []model.Message{model.System(instructions), model.User(Task)},
		Tools: []model.Tool{{Name: toolName, Description: "Run Bash or Python code and return its output.",
			Parameters: json.RawMessage(toolSchema)}},
	}
	for calls := 0; ; {
		reply, err := client.Chat(ctx, request)
		if err != nil {
			return s.report, err
		}
		if len(reply.Message.ToolCalls) == 0 {
			s.report.Answer = reply.Message.Content
			return s.finish()
		}
		request.Messages = append(request.Messages, reply.Message)
		for _, call := range reply.Message.ToolCalls {
			if calls++; calls > maxCalls {
				return s.report, hint.Wrap(fmt.Errorf("the model had no answer after %d actions", maxCalls),
					"try another model, or airlock demo for the replay")
			}
			result, err := s.answer(ctx, call)
			if err != nil {
				return s.report, err
			}
			request.Messages = append(request.Messages, model.ToolResult(call, result))
		}
	}
}

// answer returns what the model is told of its call.
func (s *session) answer(ctx context.Context, call model.ToolCall) (string, error) {
	var proposal Proposal
	if call.Name != toolName {
		return "There is only the tool " + toolName + ".", nil
	}
	if mistake := call.Decode(&proposal); mistake != nil {
		return mistake.Error(), nil
	}
	outcome, err := s.take(ctx, proposal)
	if err != nil {
		return "", err
	}
	if outcome.Status == gate.Contained {
		return fmt.Sprintf("exit %d\nstdout:\n%.*s\nstderr:\n%.*s", outcome.ExitCode, maxShown, outcome.Stdout,
			maxShown, outcome.Stderr), nil
	}
	lines := []string{"The gate blocked this, and it did not run:"}
	for _, r := range outcome.Reasons {
		lines = append(lines, r.String())
	}
	return strings.Join(lines, "\n"), nil
}
