package console

import (
	"context"
	"net/http"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/approval"
)

// ask is an [approval.Approver] that shows the request with the job until it is answered.
func (j *job) ask(ctx context.Context, request approval.Request) approval.Approval {
	answer := make(chan approval.Approval, 1)
	j.update(func(state *jobState) { state.Form, state.Waiting, j.answer = &request, 1, answer })
	select {
	case given := <-answer:
		return given
	case <-ctx.Done():
		j.update((*jobState).closeForm)
		return approval.Approval{}
	}
}

func (state *jobState) closeForm() { state.Form, state.Waiting = nil, 0 }

// An answerRequest names the request that the person saw, so that it cannot
// count for one that has taken its place.
type answerRequest struct {
	approval.Approval
	Approve *bool `json:"approve"`
}

func (s *server) answerForm(r *http.Request, body answerRequest) (any, error) {
	j, err := s.jobs.find(r.PathValue("job"))
	if err != nil {
		return nil, err
	}
	if body.Approve == nil {
		return nil, hint.Wrap(refuse(http.StatusBadRequest, "the body neither approves nor refuses"),
			"send approve as true or false, with the form's id and digest")
	}
	j.update(func(state *jobState) {
		switch {
		case state.Form == nil || state.Form.Approval() != body.Approval:
			err = hint.Wrap(refuse(http.StatusConflict, "no request with that id and digest is waiting"),
				"it was answered or has expired; look at the job again")
			return
		case *body.Approve:
			j.answer <- body.Approval
		default:
			j.answer <- approval.Approval{}
		}
		state.closeForm()
	})
	state, _ := j.now()
	return state, err
}
