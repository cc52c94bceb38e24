package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/judge"
)

type judgeRequest struct {
	Patch          string `json:"patch"`
	Dir            string `json:"dir"`
	Checks         string `json:"checks"`
	TestPatch      string `json:"test_patch"`
	TestsFromPatch bool   `json:"tests_from_patch"`
	NoPrepare      bool   `json:"no_prepare"`
}

func (s *server) startJudge(_ *http.Request, body judgeRequest) (any, error) {
	given := func(text string) []byte {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		return []byte(text)
	}
	request := judge.Request{
		Dir: expandHome(body.Dir), Patch: given(body.Patch), Checks: given(body.Checks), ChecksName: "checks",
		Evidence: judge.Evidence{TestPatch: given(body.TestPatch), TestsFromPatch: body.TestsFromPatch},
		Setup:    judge.Setup{NoPrepare: body.NoPrepare}, Tier: s.Tier, Limits: s.Limits,
	}
	if request.Patch == nil || request.Checks == nil && request.TestPatch == nil && !request.TestsFromPatch {
		return nil, invalid(hint.New("judging needs a patch, and checks or tests",
			"send patch, with checks, test_patch or tests_from_patch"))
	}
	if _, err := request.ParseChecks(); err != nil {
		return nil, invalid(err)
	}
	return s.jobs.start("judge", body.Patch, func(ctx context.Context, j *job) (any, error) {
		request.OnStep = func(done step.Step) { j.step(done) }
		return judge.Run(ctx, request)
	})
}
