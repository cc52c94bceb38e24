package console

import (
	"net/http"

	"github.com/airlock/airlock/internal/front/console/drill"
)

type drillRequest struct {
	Command string `json:"command"`
}

func (s *server) drill(r *http.Request, body drillRequest) (any, error) {
	if err := drill.Check(body.Command); err != nil {
		return nil, invalid(err)
	}
	ground := drill.Ground{Tier: s.Tier, Limits: s.Limits, Ledger: s.Ledger, State: s.State}
	return ground.Run(r.Context(), body.Command)
}
