package console

import (
	"net/http"

	"github.com/airlock/airlock/internal/base/release"
	"github.com/airlock/airlock/internal/core/sandbox"
)

type status struct {
	Version string `json:"version"`
	Dir     string `json:"dir"`
	Tier    string `json:"tier"`
	Policy  string `json:"policy"`
	// Limits are those of an exec.
	Limits sandbox.Limits `json:"limits"`
	// Model is the model's name; NoModel says why there is none.
	Model    string   `json:"model,omitempty"`
	NoModel  *problem `json:"no_model,omitempty"`
	Capacity Capacity `json:"capacity"`
	Busy     int      `json:"busy"`
	Ready    int      `json:"ready"`
	// Approvals counts the requests that wait for a person.
	Approvals int `json:"approvals"`
}

func (s *server) status(*http.Request) (any, error) {
	answer := status{
		Version: release.Version(), Dir: s.Dir, Tier: s.Tier.Name(), Policy: s.Policy.Name(),
		Limits:   s.gate.Spec().Limits,
		Capacity: s.Capacity, Busy: len(s.admission.slots), Ready: s.pool.Ready(),
	}
	if client, err := s.Model(); err != nil {
		answer.NoModel = problemOf(err)
	} else {
		answer.Model = client.Name()
	}
	for _, job := range s.jobs.summaries() {
		answer.Approvals += job.Waiting
	}
	return answer, nil
}
