package console

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// A route is one operation of openapi.yaml. A test holds the two together.
type route struct {
	pattern string
	endpoint
	// texts and numbers name its query parameters.
	texts, numbers []string
	// sandboxed routes wait their turn for one of [Capacity.Parallel].
	sandboxed bool
}

// An endpoint returns a value for JSON, a [download], or a [started] job.
type endpoint struct {
	body   reflect.Type // nil if it takes none
	answer func(r *http.Request, body []byte) (any, error)
}

func plain(answer func(*http.Request) (any, error)) endpoint {
	return endpoint{answer: func(r *http.Request, body []byte) (any, error) {
		if err := decode(body, &struct{}{}); err != nil {
			return nil, err
		}
		return answer(r)
	}}
}

func withBody[T any](answer func(*http.Request, T) (any, error)) endpoint {
	return endpoint{reflect.TypeFor[T](), func(r *http.Request, body []byte) (any, error) {
		var decoded T
		if err := decode(body, &decoded); err != nil {
			return nil, err
		}
		return answer(r, decoded)
	}}
}

func (s *server) routes() []route {
	names := strings.Fields
	return []route{
		{pattern: "GET /v1/status", endpoint: plain(s.status)},

		{pattern: "POST /v1/check", endpoint: withBody(s.check)},
		{pattern: "POST /v1/exec", endpoint: withBody(s.exec), sandboxed: true},
		{pattern: "GET /v1/demo", endpoint: plain(s.scenario)},
		{pattern: "POST /v1/demo/replay", endpoint: plain(s.replay), sandboxed: true},
		{pattern: "POST /v1/demo/live", endpoint: plain(s.startLiveDemo)},
		{pattern: "GET /v1/corpus", endpoint: plain(s.corpus)},

		{pattern: "GET /v1/runs", endpoint: plain(s.listRuns), numbers: names("offset")},
		{pattern: "GET /v1/runs/{run}", endpoint: plain(s.getRun)},
		{pattern: "GET /v1/runs/{run}/tree", endpoint: plain(s.tree), texts: names("branch"), numbers: names("offset")},
		{pattern: "GET /v1/runs/{run}/events", endpoint: plain(s.events), texts: names("q kind flagged"),
			numbers: names("pid offset limit")},
		{pattern: "GET /v1/runs/{run}/diff", endpoint: plain(s.diff)},
		{pattern: "GET /v1/runs/{run}/lines", endpoint: plain(s.lines), texts: names("path digest"),
			numbers: names("offset")},
		{pattern: "GET /v1/runs/{run}/patch", endpoint: plain(s.runPatch)},
		{pattern: "POST /v1/runs/{run}/apply", endpoint: withBody(s.apply), sandboxed: true},
		{pattern: "POST /v1/runs/{run}/undo", endpoint: withBody(s.undo)},

		{pattern: "POST /v1/audits", endpoint: withBody(s.startAudit)},
		{pattern: "GET /v1/audits", endpoint: plain(s.listAudits), numbers: names("offset")},
		{pattern: "GET /v1/audits/{index}", endpoint: plain(s.getAudit)},

		{pattern: "POST /v1/judgements", endpoint: withBody(s.startJudge)},
		{pattern: "POST /v1/fixes", endpoint: withBody(s.startFix)},
		{pattern: "POST /v1/tasks", endpoint: withBody(s.startTask)},
		{pattern: "POST /v1/drills", endpoint: withBody(s.drill), sandboxed: true},

		{pattern: "GET /v1/jobs", endpoint: plain(s.listJobs)},
		{pattern: "GET /v1/jobs/{job}", endpoint: plain(s.getJob), numbers: names("seen from")},
		{pattern: "GET /v1/jobs/{job}/file", endpoint: plain(s.jobFile), texts: names("name")},
		{pattern: "POST /v1/jobs/{job}/answer", endpoint: withBody(s.answerForm)},
		{pattern: "POST /v1/jobs/{job}/stop", endpoint: plain(s.stopJob)},

		{pattern: "GET /v1/ledger", endpoint: plain(s.ledgerState)},
		{pattern: "GET /v1/ledger/export", endpoint: plain(s.export)},
		{pattern: "POST /v1/ledger/verify", endpoint: plain(s.verifyLedger)},
		{pattern: "GET /v1/receipts", endpoint: plain(s.searchReceipts), texts: names("q kind decision"),
			numbers: names("before limit")},
		{pattern: "GET /v1/receipts/{index}", endpoint: plain(s.getReceipt)},
		{pattern: "GET /v1/receipts/{index}/proof", endpoint: plain(s.prove)},
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range s.routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := s.serve(w, r, route); err != nil {
				writeError(w, err)
			}
		})
		method, path, _ := strings.Cut(route.pattern, " ")
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			refuseMethod(w, strings.Join(allowed, ", "))
		})
	}
	mux.HandleFunc("/", serveAsset)
	return guarded(mux)
}

func refuseMethod(w http.ResponseWriter, allowed string) {
	w.Header().Set("Allow", allowed)
	writeError(w, hint.Wrap(refuse(http.StatusMethodNotAllowed, "this route takes only %s", allowed), seeDescription))
}

// serve has written nothing if it returns an error.
func (s *server) serve(w http.ResponseWriter, r *http.Request, route route) error {
	if err := s.checkToken(r); err != nil {
		return err
	}
	if err := s.admission.allow(); err != nil {
		return err
	}
	if err := checkQuery(r.URL.RawQuery, route.texts, route.numbers); err != nil {
		return err
	}
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	answer, err := s.answer(r, route, body)
	if route.sandboxed {
		defer s.pool.Refill()
	}
	if err != nil {
		return err
	}
	switch answer := answer.(type) {
	case download:
		answer.send(w)
	case started:
		w.Header().Set("Location", "/v1/jobs/"+answer.ID)
		writeJSON(w, http.StatusAccepted, answer)
	default:
		writeJSON(w, http.StatusOK, answer)
		_ = http.NewResponseController(w).Flush() // ahead of the refill; the client may have gone
	}
	return nil
}

// answer holds a slot only while the door works, and not while a client reads.
func (s *server) answer(r *http.Request, route route, body []byte) (any, error) {
	if route.sandboxed {
		if err := s.admission.enter(r.Context()); err != nil {
			return nil, err
		}
		defer s.admission.leave()
	}
	return route.answer(r, body)
}
