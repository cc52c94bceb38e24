package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/run"
)

// A shownRun is a run's record without its options, which may hold the values of variables.
type shownRun struct {
	ID       string        `json:"id"`
	Name     string        `json:"name,omitempty"`
	Status   run.Status    `json:"status"`
	Project  string        `json:"project"`
	Argv     []string      `json:"argv"`
	Agent    string        `json:"agent,omitempty"`
	Sessions []run.Session `json:"sessions"`
}

func showRun(r *run.Run) shownRun {
	status := r.Status()
	return shownRun{r.ID, r.Name, status, r.Project, orEmpty(r.Argv), r.Agent, orEmpty(r.Sessions)}
}

func (s *server) listRuns(r *http.Request) (any, error) {
	runs, damaged, err := run.List()
	answer := struct {
		Runs    []shownRun `json:"runs"`
		Total   int        `json:"total"`
		Damaged []*problem `json:"damaged"`
	}{[]shownRun{}, len(runs), []*problem{}}
	for _, listed := range window(runs, number(r, "offset"), pageOfList) {
		answer.Runs = append(answer.Runs, showRun(listed))
	}
	for _, d := range damaged {
		answer.Damaged = append(answer.Damaged, problemOf(d))
	}
	return answer, err
}

func window[T any](list []T, offset, size int) []T {
	list = list[min(offset, len(list)):]
	return orEmpty(list[:min(size, len(list))])
}

func findRun(r *http.Request) (*run.Run, error) {
	found, err := run.Find(r.PathValue("run"))
	if err != nil && statusOf(err) == http.StatusInternalServerError {
		return nil, refusal{err, http.StatusConflict} // it is damaged, or the prefix fits several
	}
	return found, err
}

func (s *server) getRun(r *http.Request) (any, error) {
	found, err := findRun(r)
	if err != nil {
		return nil, err
	}
	return showRun(found), nil
}

func (s *server) tree(r *http.Request) (any, error) {
	found, err := findRun(r)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Events int              `json:"events"`
		Branch *timeline.Branch `json:"branch"`
	}
	answer.Branch, answer.Events, err = s.views.of(found).outline.Branch(r.URL.Query().Get("branch"),
		number(r, "offset"))
	return answer, err
}

func (s *server) events(r *http.Request) (any, error) {
	found, err := findRun(r)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	filter := timeline.Filter{Text: query.Get("q"), PID: number(r, "pid"), Flagged: query.Get("flagged") == "true"}
	if flagged := query.Get("flagged"); query.Has("flagged") && flagged != "true" && flagged != "false" {
		return nil, refuse(http.StatusBadRequest, "the parameter flagged is %.80q, and must be true or false", flagged)
	}
	for kind := range strings.FieldsFuncSeq(query.Get("kind"), func(r rune) bool { return r == ',' }) {
		if !slices.Contains(timeline.Kinds(), timeline.Kind(kind)) {
			return nil, hint.Wrap(refuse(http.StatusBadRequest, "%.80q is not a kind of event", kind),
				"the kinds are %s", timeline.Kinds())
		}
		filter.Kinds = append(filter.Kinds, timeline.Kind(kind))
	}
	return s.views.of(found).index.Page(filter, number(r, "offset"), number(r, "limit"))
}
