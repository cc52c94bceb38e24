package loop

import (
	"context"
	"encoding/json"

	"github.com/airlock/airlock/internal/core/model"
)

// A Tool is something that the model may have done.
type Tool struct {
	model.Tool
	// read checks a call, and returns its one-line summary and its work.
	read func(model.ToolCall) (string, func(context.Context) (Result, error), error)
}

// A Result is what a tool tells the model. What the model did wrong belongs
// here; an error beside it means that Airlock failed, and ends everything.
type Result struct {
	Text string
	// Done ends the conversation.
	Done bool
}

// Arguments are a call's, decoded.
type Arguments interface {
	// Summary says on one line what is asked for.
	Summary() string
}

// NewTool returns a tool whose arguments, described by a JSON Schema, decode into an A.
func NewTool[A Arguments](name, description, schema string, do func(context.Context, A) (Result, error)) Tool {
	return Tool{
		Tool: model.Tool{Name: name, Description: description, Parameters: json.RawMessage(schema)},
		read: func(call model.ToolCall) (string, func(context.Context) (Result, error), error) {
			var arguments A
			if err := call.Decode(&arguments); err != nil {
				return "", nil, err
			}
			return arguments.Summary(), func(ctx context.Context) (Result, error) { return do(ctx, arguments) }, nil
		},
	}
}

// Tell returns a result that lets the conversation go on.
func Tell(text string) (Result, error) { return Result{Text: text}, nil }
