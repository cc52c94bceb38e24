package loop

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/core/model/modeltest"
)

type none struct{}

func (none) Summary() string { return "" }

// endless returns a conversation whose model uses one tool for ever.
func endless(t *testing.T, state string, do func() string) (Conversation, *modeltest.Server) {
	server := modeltest.NewFunc(t, func(modeltest.Request) modeltest.Turn { return modeltest.Use("work", nil) })
	client, err := model.FromEnv(server.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	book, err := ledger.Open(state)
	if err != nil {
		t.Fatal(err)
	}
	tool := NewTool("work", "", `{"type":"object"}`, func(context.Context, none) (Result, error) { return Tell(do()) })
	return Conversation{Model: client, Budget: Budget{Steps: 25}, Journal: &Journal{Ledger: book}, Prompt: "the goal", Tools: []Tool{tool}}, server
}

func TestLongConversationStaysBounded(t *testing.T) {
	c, server := endless(t, t.TempDir(), func() string { return strings.Repeat("é", MaxResult) + "the end" })
	if end, err := c.Run(t.Context()); err != nil || end.Steps != 25 || end.Cut != c.Budget.OutOfSteps() {
		t.Fatalf("%+v, %v", end, err)
	}
	for i, request := range server.Asked()[1:] {
		if len(request.Text) > maxHistory+4<<10 || !strings.HasSuffix(request.ToolResults[i], "the end") ||
			!strings.Contains(request.Text, "the goal") {
			t.Errorf("request %d has %d bytes, or has lost its goal or its newest result", i+2, len(request.Text))
		}
	}
}

func TestNoToolIsUsedWithoutItsReceipt(t *testing.T) {
	state := t.TempDir()
	c, _ := endless(t, state, func() string {
		t.Error("the tool was used")
		return ""
	})
	if err := os.RemoveAll(state); err != nil || os.WriteFile(state, nil, 0o600) != nil {
		t.Fatal(err)
	}
	if _, err := c.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "without a receipt") {
		t.Errorf("the error is %v", err)
	}
}

func TestAnOverflowDropsOldResultsAndTheJobGoesOn(t *testing.T) {
	for _, refusal := range []string{"This model's maximum context length is 2048 tokens.",
		"Your input exceeds the context window"} {
		c, _ := endless(t, t.TempDir(), func() string { return strings.Repeat("word ", 2000) + "the end" })
		server := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Turn {
			if len(r.Text) > 6000 {
				return modeltest.Fail(400, refusal)
			}
			if !strings.Contains(r.Text, "the goal") || len(r.ToolResults) > 0 &&
				!strings.HasSuffix(r.Text, "the end") {
				t.Errorf("the goal or the newest result is lost: %.200s", r.Text)
			}
			return modeltest.Use("work", nil)
		})
		c.Model, _ = model.FromEnv(server.Getenv)
		if end, err := c.Run(t.Context()); err != nil || end.Steps != 25 || end.Failure != nil {
			t.Errorf("%+v, %v", end, err)
		}
		c.Prompt += strings.Repeat(" that is too long by itself", 400)
		if end, err := c.Run(t.Context()); err != nil || !errors.Is(end.Failure, model.ErrOverflow) {
			t.Errorf("%+v, %v", end, err)
		}
	}
}
