package run

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// beforePrompt is called, one at a time, before each new prompt of an agent
// reaches its provider. The agent waits for it. The prompt is hostile text.
func (s *session) beforePrompt(ctx context.Context, prompt string) {
	s.recordAccount(timeline.Event{Kind: timeline.Prompt, Reason: prompt})
	if _, err := s.snapshotBeforePrompt(ctx, prompt); err != nil {
		s.step("no snapshot was taken: %v", err)
	}
}

// recordAccount stores a prompt or a tool call, less the secrets that were pasted into it.
func (s *session) recordAccount(e timeline.Event) {
	e.Time, e.Reason = time.Now(), secrets.Redact(e.Reason, true)
	s.recorder()(e)
}

// watchedProviders returns the agent's providers, with beforePrompt on the way to
// them, and the tool calls recorded on the way back.
func (s *session) watchedProviders() []egress.Provider {
	var mu sync.Mutex
	var prompts agent.Prompts
	providers := slices.Clone(s.agent.Providers)
	for i, provider := range providers {
		providers[i].Watch = func(answer io.ReadCloser) io.ReadCloser {
			return agent.WatchCalls(answer, func(call timeline.ToolCall) { s.recordAccount(call.Event()) })
		}
		providers[i].Admit = func(r *http.Request) error {
			if provider.Admit != nil {
				if err := provider.Admit(r); err != nil {
					return err
				}
			}
			body, err := egress.PeekJSON(r)
			if err != nil {
				return nil //nolint:nilerr // what is not JSON holds no prompt
			}
			mu.Lock()
			defer mu.Unlock()
			if prompt, ok := prompts.Next(r.URL.Path, body); ok {
				s.beforePrompt(context.WithoutCancel(r.Context()), prompt)
			}
			return nil
		}
	}
	return providers
}
