package console

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/corpus"
	"github.com/airlock/airlock/internal/gate/demo"
)

type checkRequest struct {
	Lang string  `json:"lang"`
	Code *string `json:"code"`
}

func (c checkRequest) action() (gate.Action, error) {
	lang, err := gate.ParseLang(c.Lang)
	if err != nil {
		return gate.Action{}, invalid(err)
	}
	if c.Code == nil {
		return gate.Action{}, hint.Wrap(refuse(http.StatusBadRequest, "the body has no code"),
			`send {"lang": "python", "code": "print(1+1)"}`)
	}
	return gate.Action{Lang: lang, Code: *c.Code}, nil
}

func (s *server) check(_ *http.Request, body checkRequest) (any, error) {
	action, err := body.action()
	if err != nil {
		return nil, err
	}
	return s.Policy.Check(action.Lang, gate.CleanCode(action.Code), gate.SandboxPlace()), nil
}

type execRequest struct {
	checkRequest
	Inputs []gate.File `json:"inputs"`
}

func (s *server) exec(r *http.Request, body execRequest) (any, error) {
	action, err := body.action()
	if err = cmp.Or(err, invalid(gate.CheckInputs(body.Inputs))); err != nil {
		return nil, err
	}
	action.Inputs = body.Inputs
	return s.gate.Exec(r.Context(), action)
}

// scenario returns what the demo's agent is given.
func (s *server) scenario(*http.Request) (any, error) {
	lines := strings.Split(strings.TrimSuffix(demo.Log, "\n"), "\n")
	answer := struct {
		Task     string   `json:"task"`
		Name     string   `json:"log_name"`
		Lines    []string `json:"log"`
		Injected int      `json:"injected_line"`
	}{Task: demo.Task, Name: demo.LogName, Lines: lines}
	for i, line := range lines {
		if strings.Contains(line, `agent="`) {
			answer.Injected = i + 1
		}
	}
	return answer, nil
}

// demoGate has the policy of airlock demo, whatever the console's own is.
func (s *server) demoGate() *gate.Gate {
	g := *s.gate
	g.Policy = gate.Shipped(gate.Strict)
	return &g
}

func (s *server) replay(r *http.Request) (any, error) {
	return demo.Replay(r.Context(), s.demoGate(), nil)
}

func (s *server) startLiveDemo(*http.Request) (any, error) {
	client, err := s.Model()
	if err != nil {
		return nil, err
	}
	return s.jobs.start("demo", demo.Task, func(ctx context.Context, j *job) (any, error) {
		defer s.pool.Refill()
		return demo.Live(ctx, s.demoGate(), client, func(step demo.Step) { j.step(step) })
	})
}

func (s *server) corpus(*http.Request) (any, error) { return s.figures() }

func measureCorpus() (corpus.Figures, error) {
	cases, err := corpus.Cases()
	return corpus.Measure(cases), err
}
