package queue

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/gate"
)

// An execJob has the parts "code", "input/NAME" and, for a policy that is not
// shipped, "policy".
type execJob struct {
	Lang   string `json:"lang"`
	Policy string `json:"policy"`
}

const inputPrefix = "input/"

// An execAnswer holds the streams as bytes, which JSON's strings cannot.
type execAnswer struct {
	Outcome gate.Outcome   `json:"outcome"`
	Stdout  []byte         `json:"stdout"`
	Stderr  []byte         `json:"stderr"`
	Limits  sandbox.Limits `json:"limits"`
}

// Exec is [gate.Gate.Exec] on a worker. It also returns the limits that held there.
func (s *Submitter) Exec(
	ctx context.Context, policy *gate.Policy, action gate.Action,
) (_ gate.Outcome, _ sandbox.Limits, err error) {
	p := payload{parts: map[string][]byte{"code": []byte(action.Code)}}
	for _, input := range action.Inputs {
		if _, ok := p.parts[inputPrefix+input.Name]; ok {
			return gate.Outcome{}, sandbox.Limits{}, hint.Wrap(fmt.Errorf("two inputs are named %q", input.Name),
				"rename one, or give the folders that hold them")
		}
		p.parts[inputPrefix+input.Name] = input.Data
	}
	if policy != gate.Shipped(policy.Name()) {
		if p.parts["policy"], err = policy.TOML(); err != nil {
			return gate.Outcome{}, sandbox.Limits{}, err
		}
	}
	answer, err := submit[execAnswer](ctx, s, job{Exec: &execJob{string(action.Lang), policy.Name()}}, p,
		len(action.Inputs) > 0)
	answer.Outcome.Stdout, answer.Outcome.Stderr = string(answer.Stdout), string(answer.Stderr)
	return answer.Outcome, answer.Limits, err
}

func (j *execJob) run(ctx context.Context, w *Worker, s jobEnv) (answer execAnswer, err error) {
	g := &gate.Gate{
		Policy: gate.Shipped(j.Policy), Tier: s.tier, Limits: s.choice.Limits,
		Ledger: func() (*ledger.Ledger, error) { return w.Ledger, nil },
	}
	if text, ok := s.parts["policy"]; ok || g.Policy == nil {
		if g.Policy, err = gate.ParseStandalone(j.Policy, text); err != nil {
			return answer, err
		}
	}
	action := gate.Action{Code: string(s.parts["code"])}
	if action.Lang, err = gate.ParseLang(j.Lang); err != nil {
		return answer, err
	}
	for _, part := range slices.Sorted(maps.Keys(s.parts)) {
		if name, ok := strings.CutPrefix(part, inputPrefix); ok {
			action.Inputs = append(action.Inputs, gate.File{Name: name, Data: s.parts[part]})
		}
	}
	outcome, err := g.Exec(ctx, action)
	answer = execAnswer{outcome, []byte(outcome.Stdout), []byte(outcome.Stderr), g.Spec().Limits}
	answer.Outcome.Stdout, answer.Outcome.Stderr = "", ""
	return answer, err
}
