package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/egress"
)

// shortID is how much of a held request's id a person types. It is 40 random bits.
const shortID = 8

// A Held request waits for the user's approval. All its text is hostile.
type Held struct {
	// Run is the run's id.
	Run string `json:"run"`
	approval.Request
}

// ShortID is enough of the id for [FindHeld].
func (h Held) ShortID() string { return strings.ToLower(h.ID[:shortID]) }

func summarise(request approval.Request) approval.Request {
	if request.Summary == "" {
		request.Summary = request.Method + " " + request.URL
	}
	return request
}

// askUser is the session's [approval.Approver].
func (s *session) askUser(ctx context.Context, request approval.Request) approval.Approval {
	held := Held{s.run.ID, summarise(request)}
	notify := func(format string) {
		if network := s.request.Observer.Network; network != nil {
			text := fmt.Sprintf(format, held.ShortID(), visible.Line(held.Summary))
			s.tell(func() { network(egress.Notice{Kind: egress.Approval, Text: text}) })
		}
	}
	answer := s.inbox.Ask(ctx, held.Request, func() { notify("waits for airlock approve %s: %s") })
	if answer == request.Approval() { // else the gateway tells of the refusal
		notify("approved %s: %s")
	}
	return answer
}

var heldAction = register(action[struct{}, []approval.Request]{
	name: "list what waits", readOnly: true,
	do: func(_ context.Context, c *call, _ struct{}) ([]approval.Request, error) {
		return c.inbox.Pending(), nil
	},
})

// Held lists the run's requests that wait for approval, oldest first.
func (r *Run) Held(ctx context.Context) (held []Held, err error) {
	if len(r.Options.Grants) == 0 || !r.Live() {
		return nil, nil
	}
	requests, err := heldAction.ask(ctx, r, struct{}{})
	if errors.Is(err, ErrNotLive) {
		return nil, nil
	}
	for _, request := range requests {
		held = append(held, Held{r.ID, request})
	}
	return held, err
}

// ListHeld lists what waits in all runs. A run that cannot be asked hides no other's requests.
func ListHeld(ctx context.Context) (all []Held, err error) {
	runs, _, err := List() // a damaged run is not live
	for _, r := range runs {
		held, failure := r.Held(ctx)
		all, err = append(all, held...), errors.Join(err, failure)
	}
	slices.SortStableFunc(all, func(a, b Held) int { return a.Expires.Compare(b.Expires) })
	return all, err
}

var errNotHeld = hint.New("no request with that id is waiting",
	"it was answered or has expired; airlock approve lists what waits")

// FindHeld returns the waiting request whose id starts so, in either case.
func FindHeld(ctx context.Context, id string) (Held, error) {
	all, err := ListHeld(ctx)
	for _, held := range all {
		if len(id) >= shortID && strings.HasPrefix(held.ID, strings.ToUpper(id)) {
			return held, nil
		}
	}
	return Held{}, errors.Join(errNotHeld, err)
}

type answer struct {
	To      approval.Approval
	Approve bool
}

var answerAction = register(action[answer, struct{}]{
	name: "answer",
	admit: func(_ *call, a answer) (map[string]any, error) {
		return map[string]any{"request": a.To.Digest, "approve": a.Approve}, nil
	},
	do: func(_ context.Context, c *call, a answer) (none struct{}, err error) {
		if !c.inbox.Answer(a.To, a.Approve) {
			err = errNotHeld
		}
		return none, err
	},
})

// Answer approves or refuses the run's request that has this id and digest.
func (r *Run) Answer(ctx context.Context, to approval.Approval, approve bool) error {
	_, err := answerAction.ask(ctx, r, answer{to, approve})
	return err
}
