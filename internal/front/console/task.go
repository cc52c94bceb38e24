package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/task"
)

type taskRequest struct {
	Goal      string      `json:"goal"`
	Dir       string      `json:"dir"`
	Inputs    []gate.File `json:"inputs"`
	Allow     []string    `json:"allow"`
	HostPorts []string    `json:"host_ports"`
	ReadOnly  bool        `json:"read_only"`
}

func (s *server) startTask(_ *http.Request, body taskRequest) (any, error) {
	if strings.TrimSpace(body.Goal) == "" {
		return nil, hint.Wrap(refuse(http.StatusBadRequest, "there is no goal"),
			"say what the model should find out or do")
	}
	if err := gate.CheckInputs(body.Inputs); err != nil {
		return nil, invalid(err)
	}
	client, err := s.Model()
	if err != nil {
		return nil, err
	}
	request := task.Request{
		Dir: expandHome(body.Dir), Goal: body.Goal, Inputs: body.Inputs, Policy: s.Policy, Allow: body.Allow,
		HostPorts: body.HostPorts,
		Model:     client, Tier: s.Tier, Limits: s.Limits,
	}
	return s.jobs.start("task", body.Goal, func(ctx context.Context, j *job) (any, error) {
		request.OnStep = func(done step.Step) { j.step(done) }
		if !body.ReadOnly {
			request.Approve = j.ask
		}
		result, err := task.Run(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, file := range result.Files {
			j.keep(file.Name, file.Data)
		}
		return result, nil
	})
}
